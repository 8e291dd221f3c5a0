"""The council's keys and seats, and the order of its business."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated

from annotated_types import Ge, MaxLen

from folkmoot.core.errors import InputError
from folkmoot.core.marks import Safe
from folkmoot.core.options import Text
from folkmoot.engine.floor import Floor
from folkmoot.protocols.council.framing import MOST_OPTIONS, distinct, frame, roles_in
from folkmoot.protocols.council.sitting import Sitting
from folkmoot.protocols.follow_up import FollowUp
from folkmoot.protocols.interface import (
    BundledProtocol,
    Forecast,
    others,
    require_present,
    require_seats,
)
from folkmoot.seats.agent import Agent
from folkmoot.text.templates import LANGUAGES, Wording, templates

_MOST_MEMBERS = 12
_MOST_GIVEN = 2 * MOST_OPTIONS

_ANSWER_WORDS = 80


@dataclass(frozen=True, kw_only=True)
class Council(BundledProtocol):
    """A protocol in which members weigh the options of a decision, and rank them in secret.

    The chair frames the options, and gives a viewpoint to each member that has no role. The result
    is a memo, in Markdown.
    """

    kind = "council"
    dated = True
    added_seats_read = True

    chair: Safe[Text | None] = None
    """The seat that frames the question and writes the memo. By default one is added."""
    options: Safe[Annotated[Sequence[Text], MaxLen(_MOST_GIVEN)]] = ()
    """What there is to choose between. By default the chair draws up two to five."""
    fewest: Safe[Annotated[int, Ge(2)] | None] = None
    """Lets the chair leave the last seats that have no role empty, down to this many members."""

    async def __call__(self, floor: Floor) -> None:
        chair = self._chair(floor.agents)
        framing = await frame(floor, chair, distinct(self.options), self.fewest)
        await Sitting(floor, chair, framing).hold()

    def follow_up(self, floor: Floor) -> FollowUp:
        roles, chair = roles_in(floor), self._chair(floor.agents)
        words = _ANSWER_WORDS * (2 if floor.language == "zh" else 1)
        return FollowUp(list(roles), chair, True, shows_result=True, roles=roles, max_words=words)

    def added_seats(self, agents: Sequence[Agent], wording: Wording) -> list[Agent]:
        if self._chair(agents):
            return []
        return [Agent(templates(wording.language)["council.chair"], wording("council.chair_role"))]

    def check(self, agents: Sequence[Agent]) -> None:
        require_seats(agents, [self.chair], "chair")
        members = others(agents, chair := self._chair(agents))
        if not 2 <= len(members) <= _MOST_MEMBERS:
            raise InputError(
                f"a council has 2 to {_MOST_MEMBERS} members besides its chair, not "
                f"{len(members):,}. Add or remove agents."
            )
        if self.options and not 2 <= len(distinct(self.options)) == len(self.options):
            raise InputError("a council needs two options or more, each given once.", "options")
        require_present(agents, [chair], "a chair")
        require_present(agents, members[: self.fewest], "a member")

    def forecast(self, agents: Sequence[Agent]) -> Forecast:
        most = len(agents) - 1
        members = (most + min(self.fewest or most, most)) // 2
        memo = (len(self.options) or 3) + 3 + members
        return Forecast(2 * members, 2 + members + memo, words=130)

    def _chair(self, agents: Sequence[Agent]) -> str:
        titles = {templates(language)["council.chair"].casefold() for language in LANGUAGES}
        return self.chair or next((a.name for a in agents if a.name.casefold() in titles), "")
