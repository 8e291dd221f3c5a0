"""A council's members assess, answer and rank. Then the memo is written."""

import re
from dataclasses import asdict, replace

from folkmoot.core.events import Message, Pass, Tally
from folkmoot.engine.floor import Floor
from folkmoot.memo.council import Findings, Statement, write_council
from folkmoot.memo.draft import Draft
from folkmoot.memo.markdown import memo_as_markdown
from folkmoot.memo.vote_claims import without_counts
from folkmoot.protocols.anonymity import replacer, unsigned, without_labels
from folkmoot.protocols.council.framing import Framing, roles_in
from folkmoot.text.refusals import is_refusal
from folkmoot.voting.ballots import Poll, VoteRules

Ballots = dict[str, list[str] | None]

_LENGTHS = {"assess": 200, "answer": 130, "case": 120, "reasons": 160, "statement": 100}
_BRIEF = 100
"""Words, as the lengths are."""
_LONGEST_REFUSAL = 200
_INTRODUCTION = (
    r"\b(?:(?:speaking |in my (?:role|capacity) )?as|I am|I['’]m) "
    r"(?:(?:the|this) council['’]s |the |an? |your )?|(?:作为|身为|我是)(?:一[名位])?"
)


class Sitting:
    def __init__(self, floor: Floor, chair: str, framing: Framing) -> None:
        self._floor, self._chair, self._framing = floor, chair, framing
        self._roles = roles_in(floor)
        # Asked to rank two, a small model often puts first the one that its reason rejects.
        self._pair = len(framing.options) == 2
        self._rules = VoteRules(
            method="plurality" if self._pair else "condorcet", secret=True, tie="first"
        )

    async def hold(self) -> None:
        floor, options = self._floor, self._framing.options
        floor.set_result("")
        await self._hear("assess", required=True)
        await self._hear("answer", required=False)
        ballots = await self._ballots()
        tally = await self._count(ballots)
        winner = tally.winner or ""
        floor.set_result(outcome := floor.prompt("council.outcome", option=winner))
        first = {seat: ranking[0] for seat, ranking in ballots.items() if ranking}
        found = Findings(
            chair=self._chair,
            viewpoints=self._framing.viewpoints,
            first_choices={option: list(first.values()).count(option) for option in options},
            # The chair has not been told the outcome yet, and so cannot slight the losers.
            cases={option: await self._write("case", option) for option in options},
            reasons=await self._write("reasons", winner),
            would_change=await self._write("would_change", winner),
            missing=await self._write("missing", winner),
            statements=await self._statements(first, winner),
        )
        await floor.tell(outcome, metadata={"recommendation": winner})
        await floor.note("The memo was written.", {"findings": asdict(found)})
        sources = {seat: floor.sources(seat) for seat in floor.seats}
        draft = Draft(floor.topic, floor.language, floor.messages, sources)
        draft.byline("", "council", floor.messages)
        write_council(draft, found, tally)
        floor.set_result(memo_as_markdown(draft.finish()), reason=f'The vote went to "{winner}".')

    async def _hear(self, stage: str, *, required: bool) -> None:
        floor, limit = self._floor, self._limit(stage)
        cues = {
            seat: floor.prompt(f"council.{stage}", name=seat, role=role)
            for seat, role in self._roles.items()
        }
        await floor.ask_all(cues, cues, max_words=limit, required=required and "majority")

    async def _ballots(self) -> Ballots:
        """Gathered here and not by `floor.vote`, since the losers are asked for their dissent."""
        floor, members = self._floor, list(self._roles)
        poll = Poll(self._rules, self._framing.options, "")
        orders = poll.orders(members, {}, floor.random)
        answers = await floor.ask_all(
            members,
            {seat: self._paper(seat, order) for seat, order in orders.items()},
            schema=lambda seat: poll.schema(orders[seat], reason=True),
            remember=False,
            purpose="vote",
            required="majority",
        )
        marks = (mark and ([mark] if self._pair else mark) for mark in map(poll.marks, answers))
        return dict(zip(members, marks, strict=True))

    def _paper(self, seat: str, order: list[str]) -> str:
        words, how = self._floor.prompt, "vote.choice" if self._pair else "vote.ranking"
        return words(
            "vote.paper",
            question=words("council.ballot", role=self._roles[seat]),
            options="\n".join(f"- {option}" for option in order),
            how=f"{words('vote.reason')}\n{words(how)}",
            abstain="",
        )

    async def _count(self, ballots: Ballots) -> Tally:
        """A tie goes to the chair's casting vote, since a lot would be no advice."""
        floor, options, rules = self._floor, self._framing.options, self._rules
        trial = Poll(rules, options, "").count(ballots, {}, floor.random)
        if trial.tied:
            tied = floor.random.sample(trial.tied, len(trial.tied))
            cue = floor.prompt("council.casting")
            cast = await floor.choose(self._chair, tied, cue, required=True)
            options = sorted(options, key=lambda option: option != cast)
            await floor.note(f"The vote was tied, and the chair's casting vote went to: {cast}")
        return await floor.count(
            ballots, options, floor.prompt("council.question"), **asdict(rules)
        )

    async def _write(self, part: str, option: str) -> str:
        floor = self._floor
        written = await floor.ask(
            self._chair,
            floor.prompt(f"council.{part}", writing=floor.prompt("council.writing"), option=option),
            remember=False,
            purpose="memo",
            edit=_unless_refused,
            max_words=self._limit(part),
            required=True,
            tools=False,
        )
        await self._note_if_cut(written, self._chair)
        return without_counts(without_labels(written.content, [self._chair]))

    async def _statements(self, first: dict[str, str], winner: str) -> list[Statement]:
        """Every voter writes one, or the calls alone would show who dissented."""
        floor = self._floor
        cues = {
            seat: floor.prompt(
                "council.reservation" if own == winner else "council.dissent",
                winner=winner,
                option=own,
            )
            for seat, own in first.items()
        }
        answers = await floor.ask_all(
            cues,
            cues,
            remember=False,
            purpose="statement",
            edit=_unless_refused,
            max_words=self._limit("statement"),
            tools=False,
            unsigned=True,
        )
        statements = []
        for said in (answer for answer in answers if answer):
            await self._note_if_cut(said, floor.prompt("someone"))
            if text := without_counts(self._unsigned(said)):
                statements.append(Statement(first[said.speaker], text, said.speaker))
        return floor.random.sample(statements, len(statements))

    def _unsigned(self, said: Message) -> str:
        floor, seat = self._floor, said.speaker
        title = re.split(r" ?[(（]", self._framing.viewpoints[seat])[0]
        bare = replace(said, content=without_labels(said.content, [seat, title]))
        text = unsigned(floor, bare, str)
        if title:
            # A seat with a viewpoint has a number for a name, which cannot be the matter itself.
            text = replacer({seat: floor.prompt("someone")})(text)
            own = rf"(?i)(?:{_INTRODUCTION}){re.escape(title)}(?: ?[(（][^)）]*[)）])?[,，.。]? ?"
            text = re.sub(own, "", text)
        return text[:1].upper() + text[1:]

    async def _note_if_cut(self, said: Message | Pass, seat: str) -> None:
        if said and "truncated" in said.flags:
            await self._floor.note("A part of the memo was cut short.", gap=(seat, "truncated"))

    def _limit(self, part: str) -> int:
        """A Chinese character counts as a word, and says less than one."""
        return _LENGTHS.get(part, _BRIEF) * (2 if self._floor.language == "zh" else 1)


def _unless_refused(said: Message) -> Message | Pass:
    if len(said.content) < _LONGEST_REFUSAL and is_refusal(said.content):
        return Pass(seat=said.speaker, cause="refused", reason="Its model declined to write it.")
    return said
