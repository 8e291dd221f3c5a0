"""The sections of a memo on a debate, a meeting or a parliament, from what the run recorded."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple, TypeVar

from folkmoot.core.events import Call, End, Event, Message, Note, Start, Tally
from folkmoot.memo.draft import Draft

_E = TypeVar("_E", bound=Event)


class RunRecord(NamedTuple):
    """A run's log up to its end."""

    events: Sequence[Event]
    end: End

    def all(self, kind: type[_E]) -> list[_E]:
        return [event for event in self.events if isinstance(event, kind)]

    def told(self, key: str) -> list[dict[str, Any]]:
        """The metadata of the protocol's own messages that have this key."""
        own = (said.metadata for said in self.all(Message) if said.origin == "protocol")
        return [each for each in own if key in each]

    def speeches(self) -> dict[str, list[Message]]:
        found: dict[str, list[Message]] = {}
        for said in self.all(Message):
            if said.origin == "seat":
                found.setdefault(said.speaker, []).append(said)
        return found

    def with_stance(self, draft: Draft, side: str) -> str:
        stances = self.all(Start)[0].stances
        stance = stances.get(side) or stances.get(side.split(" & ")[0])
        return (
            draft.words("debate.stance", name=side, stance=stance.rstrip(".。")) if stance else side
        )

    def write_votes(self, draft: Draft) -> None:
        if tallies := self.all(Tally):
            draft.section("vote")
        for tally in tallies:
            if tally.question:
                draft.says("", tally.question)
            draft.tally(tally)


def write_debate(draft: Draft, outcome: RunRecord) -> None:
    speeches, verdict = outcome.speeches(), (outcome.told("judges") or [{}])[-1]
    draft.section("verdict")
    if verdict:
        _verdict(draft, outcome, verdict)
    else:
        draft.sentence("debate.unjudged")
    sides = outcome.all(Tally)[-1].counts if verdict else ()
    debaters = {seat for side in sides for seat in (side, *side.split(" & "))}
    turns = [said for said in outcome.all(Message) if said.origin == "seat"]
    # A chair speaks first and last, and at no other time.
    chair = turns[0].speaker if len(turns) > 3 and turns[0].speaker == turns[-1].speaker else ""
    if chair and chair not in debaters and len(speeches[chair]) == 2:
        draft.section("summing_up")
        draft.says(chair, speeches.pop(chair)[-1].content)
    draft.section("sides")
    for seat, said in speeches.items():
        if seat in debaters or not verdict:
            draft.subsection(outcome.with_stance(draft, seat))
            draft.says(seat, said[0].content, quoted=True)
            if len(said) > 1:
                draft.sentence("debate.last")
                draft.says(seat, said[-1].content, quoted=True)
    if verdict.get("winner") and len(verdict["judges"]) > 1:
        against = [j for j, side in verdict["judges"].items() if side != verdict["winner"]]
        draft.section("dissent")
        _opinions(draft, outcome, against)
        if not against:
            draft.sentence("dissent.nobody")


def _verdict(draft: Draft, outcome: RunRecord, verdict: dict[str, Any]) -> None:
    winner, scores = verdict["winner"], verdict["scores"]
    named = winner and outcome.with_stance(draft, winner)
    draft.sentence("debate.won" if winner else "debate.undecided", "lead", winner=named)
    _opinions(
        draft, outcome, [j for j, side in verdict["judges"].items() if winner in (None, side)]
    )
    draft.section("vote")
    # A judge who found the sides level has not failed to vote.
    draft.tally(replace(outcome.all(Tally)[-1], abstained=0), with_outcome=False)
    if scores:
        draft.sentence("debate.scores")
        header = [draft.words("vote.side"), *next(iter(scores.values()))]
        draft.table([header, *([side, *marks.values()] for side, marks in scores.items())])


def _opinions(draft: Draft, outcome: RunRecord, judges: Sequence[str]) -> None:
    """The verdict ends with a line for each judge."""
    verdict = next(said for said in reversed(outcome.all(Message)) if said.origin == "protocol")
    jury = list(verdict.metadata["judges"])
    lines = dict(zip(jury[::-1], verdict.content.splitlines()[::-1], strict=False))
    for judge in judges:
        draft.says(judge, lines.get(judge, ""))


def write_meeting(draft: Draft, outcome: RunRecord) -> None:
    chair, minutes = outcome.end.author or "", [each["minute"] for each in outcome.told("minute")]
    draft.section("result")
    draft.says(chair, str(outcome.end.result), headings=True)
    draft.section("minutes")
    for minute in minutes:
        draft.subsection(minute["item"])
        for part in ("decision", "agreement"):
            if minute.get(part):
                draft.says(chair, draft.words(f"minute.{part}", text=minute[part]))
    outcome.write_votes(draft)
    draft.section("dissent")
    disputed = [minute for minute in minutes if minute.get("disagreement")]
    for minute in disputed:
        draft.subsection(minute["item"])
        draft.says(chair, minute["disagreement"])
    if not disputed:
        draft.sentence("dissent.nobody")


def write_parliament(draft: Draft, outcome: RunRecord) -> None:
    notes = (note.data for note in outcome.all(Note) if isinstance(note.data, dict))
    authors: dict[str, str] = next((each["authors"] for each in notes if "authors" in each), {})
    tally = next(reversed(outcome.all(Tally)), None)
    winner = tally.winner if tally else None
    draft.section("adopted" if outcome.end.author else "result")
    if winner in authors:
        draft.sentence("parliament.by", "lead", label=winner, name=authors[winner])
    draft.says(outcome.end.author or "", str(outcome.end.result), headings=True)
    if tally is None:
        return
    draft.section("vote")
    draft.tally(tally)
    draft.section("proposals")
    proposals = _proposals(outcome)
    for label, author in authors.items():
        if label != winner and author in proposals:
            draft.subsection(draft.words("parliament.by", label=label, name=author))
            draft.says(author, proposals[author], quoted=True)
    if winner and tally.ballots is not None:
        _dissenting_voters(draft, tally, authors.get(winner))


def _proposals(outcome: RunRecord) -> dict[str, str]:
    """Each author's last. An amended one is its last speech, and any other its first."""
    keys = {call.key for call in outcome.all(Call) if call.purpose == "proposal"}
    return {
        seat: [said[0], *(each for each in said if each.key in keys)][-1].content
        for seat, said in outcome.speeches().items()
    }


def _dissenting_voters(draft: Draft, tally: Tally, author: str | None) -> None:
    draft.section("dissent")
    # An author may be barred from voting for its own proposal.
    ballots = {v: marks for v, marks in (tally.ballots or {}).items() if marks and v != author}
    against = [v for v, marks in ballots.items() if tally.winner not in _favoured(marks, tally)]
    for voter in against:
        draft.sentence("dissent.voter", name=voter, option=_favoured(ballots[voter], tally)[0])
        draft.says(voter, tally.reasons.get(voter, ""), quoted=True)
    if not against:
        draft.sentence("dissent.nobody")


def _favoured(marks: Any, tally: Tally) -> list[str]:
    if isinstance(marks, dict):
        return [option for option, score in marks.items() if score == max(marks.values())]
    return [marks] if isinstance(marks, str) else marks if tally.method == "approval" else marks[:1]
