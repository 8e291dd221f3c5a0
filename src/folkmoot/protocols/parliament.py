"""A parliament: blind proposals, made anonymous, and a vote."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields
from typing import Annotated

from annotated_types import Ge

from folkmoot.core.errors import InputError
from folkmoot.core.events import Message, Tally
from folkmoot.core.marks import Safe
from folkmoot.engine.floor import Floor
from folkmoot.protocols.anonymity import letter, numbered, unsigned
from folkmoot.protocols.follow_up import FollowUp
from folkmoot.protocols.interface import BundledProtocol, Forecast
from folkmoot.protocols.vote_outcome import outcome_of
from folkmoot.seats.agent import Agent
from folkmoot.voting.ballots import VoteRules

Proposals = dict[str, Message]
"""By the label that hides the author."""

_MOST_MEMBERS = 100


@dataclass(frozen=True, kw_only=True)
class Parliament(VoteRules, BundledProtocol):
    """A protocol in which every seat makes a proposal, and all vote on them with the names hidden.

    The result is the text of the winning proposal.
    """

    kind = "parliament"

    quorum: Safe[Annotated[float, Ge(0)] | None] = 0
    """Ballots needed: a share of the voters up to 1, or a number above 1."""
    discussion: Safe[Annotated[int, Ge(0)]] = 0
    """Rounds of anonymous comment on the proposals."""
    amend: Safe[bool] = False
    """Before the vote, each author may rewrite its proposal, having seen the others."""
    self_vote: Safe[bool | None] = None
    """Whether a member may vote for its own. By default, only with fewer than three proposals."""

    async def __call__(self, floor: Floor) -> None:
        answers = await floor.ask_all(
            floor.seats,
            floor.prompt("parliament.propose"),
            audience=(),
            purpose="proposal",
            required="majority",
        )
        made = [answer for answer in answers if answer]
        absent = ", ".join(answer.seat for answer in answers if not answer)
        left_out = f" Left out, having made no proposal: {absent}." if absent else ""
        if not made:
            return
        if absent:
            await floor.note(left_out.strip(), warning=True)
        if len(made) == 1:
            reason = f"Only {made[0].speaker} made a proposal, so there was no vote.{left_out}"
            floor.set_result(made[0], reason=reason)
            return
        proposals = {
            floor.prompt("parliament.label", letter=letter(number)): proposal
            for number, proposal in enumerate(floor.random.sample(made, len(made)))
        }
        members = [proposal.speaker for proposal in made]
        comments = await self._discuss(floor, members, proposals)
        if self.amend:
            proposals = await self._amend(floor, members, proposals, comments)
        tally = await self._vote(floor, members, proposals, comments)
        authors = {label: proposal.speaker for label, proposal in proposals.items()}
        revealed = "; ".join(f"{label}: {author}" for label, author in authors.items())
        floor.set_result(
            proposals[tally.winner] if tally.winner else outcome_of(floor, tally),
            reason=_reason(tally, authors) + left_out,
        )
        await floor.note(f"The authors were: {revealed}.", {"authors": authors})

    async def _discuss(self, floor: Floor, members: list[str], proposals: Proposals) -> list[str]:
        comments = list[str]()
        for _ in range(self.discussion):
            answers = await floor.ask_all(
                members,
                floor.prompt("parliament.discuss"),
                audience=(),
                exhibits=[*_papers(floor, proposals), *comments],
                verbatim=True,
            )
            said = [_unsigned(floor, answer, proposals) for answer in answers if answer]
            for text in floor.random.sample(said, len(said)):
                comments.append(floor.exhibit("parliament.comment", text))
        return comments

    async def _amend(
        self, floor: Floor, members: list[str], proposals: Proposals, comments: list[str]
    ) -> Proposals:
        labels = {proposal.speaker: label for label, proposal in proposals.items()}
        answers = await floor.ask_all(
            members,
            {member: floor.prompt("parliament.amend", label=labels[member]) for member in members},
            audience=(),
            # After a discussion the members have the proposals before them already.
            exhibits=comments[-len(members) :] or _papers(floor, proposals),
            purpose="proposal",
        )
        return proposals | {labels[answer.speaker]: answer for answer in answers if answer}

    async def _vote(
        self, floor: Floor, members: list[str], proposals: Proposals, comments: list[str]
    ) -> Tally:
        self_vote = len(proposals) < 3 if self.self_vote is None else self.self_vote
        return await floor.vote(
            {label: _unsigned(floor, proposal, proposals) for label, proposal in proposals.items()},
            floor.prompt("parliament.vote"),
            voters=members,
            exclude={} if self_vote else {p.speaker: [label] for label, p in proposals.items()},
            exhibits=comments,
            fresh=True,
            reasons=True,
            required=None if self.quorum else sum(not a.absent for a in floor.agents) // 2 + 1,
            **{rule.name: getattr(self, rule.name) for rule in fields(VoteRules)},
        )

    def follow_up(self, floor: Floor) -> FollowUp:
        return FollowUp(public=True, shows_result=True)

    def check(self, agents: Sequence[Agent]) -> None:
        if len(agents) > _MOST_MEMBERS:
            raise InputError(
                f"every member reads every proposal, so a parliament has at most {_MOST_MEMBERS} "
                f"members, not {len(agents):,}."
            )

    def forecast(self, agents: Sequence[Agent]) -> Forecast:
        return Forecast(len(agents) * (1 + self.discussion + self.amend), len(agents))


def _unsigned(floor: Floor, said: Message, proposals: Proposals) -> str:
    """The owners of its citations are numbered in the order of the proposals, which is shuffled."""
    if not said.citations:
        return unsigned(floor, said, str)
    return unsigned(floor, said, numbered(floor, [each.speaker for each in proposals.values()]))


def _papers(floor: Floor, proposals: Proposals) -> list[str]:
    return [
        floor.exhibit("vote.option", _unsigned(floor, p, proposals), name=k)
        for k, p in proposals.items()
    ]


def _reason(tally: Tally, authors: Mapping[str, str]) -> str:
    if tally.winner is None:
        return f"No proposal was adopted: {tally.outcome}."
    winner = f"{tally.winner}, by {authors[tally.winner]},"
    if tally.abstained == tally.voters:
        return f"No ballot could be counted, so {winner} was picked by the tie rule alone."
    return f"{winner} won" + (f" a tie ({tally.tie_rule})." if tally.tied else " the vote.")
