"""Asks seats through their own parsers, and gives each answer the audience that a rule chooses."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from folkmoot.agentverse.protocols.labels import ParsedReply, ParserContext, ParserError
from folkmoot.agentverse.protocols.memories import SeatHistory
from folkmoot.agentverse.protocols.parts import Part, language_in
from folkmoot.agentverse.protocols.wording import Words
from folkmoot.core.events import Message, Pass
from folkmoot.engine.floor import Floor

SILENCE = "[Silence]"


@dataclass(frozen=True, slots=True)
class Delivery:
    text: str
    receivers: Sequence[str] | None
    """The seats that remember it. None is everyone."""
    metadata: Mapping[str, Any] = field(default_factory=dict)
    shown: Sequence[str] = ()
    """Seats that get it in a placeholder, and not in their history."""


Rule = Callable[[Message, ParsedReply], Delivery | str]
"""Text is the reason why nothing is said. It may raise ParserError, and must change nothing."""


class Troupe:
    def __init__(self, floor: Floor, parts: Mapping[str, Part]) -> None:
        self.floor, self.parts = floor, parts
        self.words = Words(language_in(parts))
        self.memories = {
            seat: SeatHistory(floor, seat, part.memory, self.words) for seat, part in parts.items()
        }
        self._heard = 0
        """How many messages the memories have taken in."""
        self.roles = {a.name: a.role if isinstance(a.role, str) else "" for a in floor.agents}
        self.names = {seat: seat for seat in floor.seats}
        """What each seat is called in prompts, which a role assigner may change."""
        self.step = self.steps = 0
        """Of a simulation."""
        self._lost: set[str] = set()
        """Seats whose last reply was unreadable. Asking twice has not helped them."""

    async def ready(self) -> None:
        """Bring the memories up to date, with any message from outside too."""
        await self.floor.ready()
        self.catch_up()

    def catch_up(self) -> None:
        """Give each seat's memory the new messages that it was an audience of."""
        for message in self.floor.messages_since(self._heard):
            self._heard += 1
            for seat in self.memories if message.audience is None else message.audience:
                self.memories[seat].hear(message)

    def read(self, seat: str, text: str) -> ParsedReply:
        return self.parts[seat].read(text, ParserContext(seat, self.step, self.steps))

    async def ask(
        self,
        prompts: Mapping[str, str],
        rule: Rule,
        *,
        wanting: Callable[[ParsedReply], str | None] = lambda reading: None,
        unread: bool = False,
        required: bool = False,
    ) -> dict[str, Message | Pass]:
        """`wanting` complains of a reply that would do at a pinch. `unread` skips the parsers."""

        def read(said: Message) -> ParsedReply:
            return ParsedReply(said.content) if unread else self.read(said.speaker, said.content)

        def check(said: Message) -> str | None:
            if not self.parts[said.speaker].ask_again or said.speaker in self._lost:
                return None
            try:
                rule(said, reading := read(said))
            except ParserError as problem:
                return self.words(f"again.{problem.form}", **problem.values)
            return self.words(f"again.{reading.doubt}") if reading.doubt else wanting(reading)

        def edit(said: Message) -> Message | Pass:
            try:
                given = rule(said, reading := read(said))
            except ParserError as problem:
                why = f" ({problem.values['problem']})" if problem.form == "own" else ""
                reason = f"Its reply is not in the form that its prompt asks for{why}."
                return Pass(seat=said.speaker, cause="unreadable", reason=reason)
            if isinstance(given, str):
                return Pass(seat=said.speaker, cause="declined", reason=given)
            audience, metadata = self._addressed(said.speaker, given)
            metadata = {**reading.metadata, **metadata}
            return replace(said, content=given.text, audience=audience, metadata=metadata)

        seats = list(prompts)
        answers = await self.floor.ask_all(
            seats, prompts, verbatim=True, check=check, edit=edit, required=required
        )
        self._lost -= set(seats)
        self._lost |= {a.seat for a in answers if isinstance(a, Pass) and a.cause == "unreadable"}
        return dict(zip(seats, answers, strict=True))

    async def tell(self, speaker: str | None, given: Delivery) -> Message:
        audience, metadata = self._addressed(speaker or "", given)
        return await self.floor.tell(
            given.text, speaker=speaker, audience=audience, metadata=metadata
        )

    def _addressed(
        self, speaker: str, given: Delivery
    ) -> tuple[tuple[str, ...] | None, dict[str, Any]]:
        label = self.names.get(speaker, speaker)
        metadata = {**({} if label == speaker != "" else {"label": label}), **given.metadata}
        if given.receivers is None:
            return None, metadata
        known = {*given.receivers, *given.shown, speaker}
        audience = tuple(seat for seat in self.floor.seats if seat in known)
        if forgetting := [seat for seat in audience if seat not in given.receivers]:
            metadata["forgotten_by"] = forgetting
        return (None if len(audience) == len(self.names) else audience), metadata
