"""Work, the state that a team's stages share."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

from folkmoot.citations.labels import qualified, qualified_text
from folkmoot.core.events import Message
from folkmoot.engine.floor import Floor
from folkmoot.protocols.team.options import TeamOptions
from folkmoot.text.schemas import object_schema

# The review comes first, so that a model has thought before it decides.
_REVIEW = {"review": {"type": "string"}, "agree": {"type": "boolean"}}


class Verdict(NamedTuple):
    passed: bool | None
    """None where nothing was judged."""
    text: str = ""
    """For the seats to read."""
    why: str = ""
    """For the log. A seat's failure is told here, and never in `text`."""


class Roster(NamedTuple):
    members: list[str]
    solver: str
    recruiter: str
    executor: str
    evaluator: str


@dataclass
class Work:
    """The state of a team's task. Each stage is a function that takes it as its one argument."""

    floor: Floor
    """The Floor, through which a stage asks seats and records its work."""
    team: TeamOptions
    roster: Roster
    round: int = 0
    """The number of the current round, from 1."""
    roles: dict[str, str] = field(default_factory=dict)
    """The expert that each recruited seat plays."""
    answer: Message | None = None
    """The team's answer so far."""
    execution: Verdict = field(default=Verdict(None))
    """This round's outcome of `execute`: `passed` (None if nothing was judged) and `text`."""
    advice: str = ""
    """Why the last round's answer was not accepted."""
    reviews: dict[str, tuple[bool, str]] = field(default_factory=dict)
    """Of the present answer: whether each critic agreed, and its words."""
    files: list[str] = field(default_factory=list)
    """What has been written to the workspace."""
    kept: dict[str, Any] = field(default_factory=dict)
    """Whatever a stage wants to find again in the next round."""

    @property
    def members(self) -> list[str]:
        """The names of the solver and its critics."""
        return self.roster.members

    @property
    def solver(self) -> str:
        """The name of the seat that writes the answer."""
        return self.roster.solver

    @property
    def critics(self) -> list[str]:
        """The names of the members other than the solver."""
        return [seat for seat in self.members if seat != self.solver]

    @property
    def text(self) -> str:
        """The answer so far as text. It is empty if there is none."""
        return self.answer.content if self.answer else ""

    def cue(self, seat: str, words: str) -> str:
        """Add a seat's recruited role, if it has one, to a request. Its own `role` cannot change.

        Args:
            seat: The seat that is to be asked.
            words: The request.
        """
        role = self.roles.get(seat)
        return self.floor.prompt("team.playing", role=role, cue=words) if role else words

    def propose(self, answer: Message) -> None:
        """Make this the team's answer, and the run's result so far."""
        self.answer, self.reviews = replace(answer, data=None), {}
        self.floor.set_result(self.answer)

    async def solve(self, words: str | None = None) -> Message | None:
        """Ask the solver for the whole answer, and make that the team's.

        Args:
            words: The request. By default, to draft an answer or to revise the last.

        Returns:
            The answer, or None if the solver gave none.
        """
        floor = self.floor
        words = words or floor.prompt("team.revise" if self.answer else "team.solve")
        if self.team.execute == "tests":
            words = floor.prompt("team.as_code", cue=words)
        said = await floor.ask(
            self.solver, self.cue(self.solver, words), verbatim=True, required=True
        )
        if said:
            self.propose(said)
        return said or None

    async def review(self) -> list[str]:
        """Ask the critics that have not yet reviewed this answer, all at once.

        Returns:
            The names of those who object.
        """
        floor, words = self.floor, self.floor.prompt("team.review")
        asked = [seat for seat in self.critics if seat not in self.reviews]
        people = {agent.name for agent in floor.agents if agent.human}
        answers = await floor.ask_all(
            asked,
            {seat: self.cue(seat, words) for seat in asked},
            # A person may simply type yes or no.
            schema=lambda seat: (
                object_schema(_REVIEW, "agree") if seat in people else object_schema(_REVIEW)
            ),
            remember=False,
            exhibits=self.exhibits(),
            purpose="review",
        )
        for seat, said in zip(asked, answers, strict=True):
            # To agree with a part of the answer is not to agree with it.
            if said and not (said.data["agree"] and "shortened" in said.flags):
                agree, review = said.data["agree"], said.data.get("review", "").strip()
                review = qualified_text(review, seat, {name: name for name in floor.seats})
                text = floor.prompt("team.agree" if agree else "team.object", review=review)
                self.reviews[seat] = agree, text
                await floor.tell(text, speaker=seat, metadata={"agree": agree})
        return [seat for seat, (agree, _) in self.reviews.items() if not agree]

    def exhibits(self) -> Sequence[str]:
        """The answer, and what came of it, for a seat whose memory may hold neither."""
        shown = [self.floor.exhibit("team.answer", qualified(self.answer) if self.answer else "")]
        if self.execution.text:
            shown.append(self.floor.exhibit("team.outcome", self.execution.text))
        return shown
