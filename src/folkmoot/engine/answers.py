"""Gets a usable answer from a seat's model, asking again a bounded number of times."""

from dataclasses import replace
from typing import TYPE_CHECKING, Any

from folkmoot.core.errors import RunError
from folkmoot.core.events import Message, PassCause
from folkmoot.core.model import ModelFault
from folkmoot.engine.caller import Caller
from folkmoot.engine.draft import Draft
from folkmoot.engine.speech import clean
from folkmoot.engine.stage import Ask
from folkmoot.engine.typed import Unreadable

if TYPE_CHECKING:
    from folkmoot.engine.turn import SeatTurn

TYPED_ATTEMPTS = 3
BREACH = "breach"


class NoAnswer(RunError):
    """A seat's model gave nothing usable. Unless an agent catches this, the seat passes."""

    def __init__(
        self, cause: PassCause, reason: str, *, prose: str = "", unreachable: bool = False
    ) -> None:
        super().__init__(reason)
        self.cause = cause
        self.prose = prose
        self.unreachable = unreachable


class _Rejected(NoAnswer):
    """Worth asking again, in the words of `correction`."""

    def __init__(self, cause: PassCause, reason: str, correction: str, prose: str = "") -> None:
        super().__init__(cause, reason, prose=prose)
        self.correction = correction


def interpret(
    turn: "SeatTurn", ask: Ask, raw: str, metadata: dict[str, Any], *flags: str
) -> Message:
    """The message that a raw reply amounts to. Raises NoAnswer."""
    cast, data = turn.run.cast, None
    if turn.agent.human:
        text, trimmed = raw.strip(), False
    else:
        text, trimmed = clean(raw, ask.seat, cast.labels, verbatim=turn.verbatim or bool(ask.shape))
    if ask.shape:
        try:
            data = ask.shape.read(text, cast.aliases)
        except Unreadable as problem:
            again = cast.wording("typed.again", problem=problem)
            reason = f"Its answer could not be read: {problem}."
            raise _Rejected("unreadable", reason, again, text) from None
    elif trimmed and not text:
        again = cast.wording("seat.impersonated", name=ask.seat)
        raise _Rejected("empty", "It spoke only for other seats.", again)
    elif not text:
        hint = " It ran out of tokens before speaking: raise max_tokens." * ("truncated" in flags)
        raise NoAnswer("empty", f"Its reply was empty.{hint}")
    return Message(
        key=turn.key,
        op=ask.op,
        audience=ask.audience,
        speaker=ask.seat,
        content=text,
        metadata=metadata,
        data=data,
        flags=("trimmed",) if trimmed else flags,
    )


def checked(ask: Ask, message: Message) -> tuple[Message, str | None]:
    """The message, flagged if it breaks the protocol's rule, and the complaint."""
    if ask.check and (complaint := ask.check(message)):
        return replace(message, flags=(*message.flags, BREACH)), complaint
    return message, None


async def from_model(turn: "SeatTurn", caller: Caller, draft: Draft) -> Message:
    """Raises NoAnswer."""
    ask, flawed, prose = draft.ask, None, ""
    for left in reversed(range(TYPED_ATTEMPTS if ask.shape else 2)):
        try:
            raw, flags = await _reply(caller, draft)
            message, complaint = checked(ask, interpret(turn, ask, raw, {}, *flags))
        except NoAnswer as failure:
            if flawed:
                return flawed
            # The first try says most: later ones answer the complaint instead of the question.
            prose = prose or failure.prose
            if not left or not isinstance(failure, _Rejected):
                failure.prose = prose
                raise
            draft.correct(failure.prose, failure.correction)
            continue
        if not complaint or flawed or not left:
            break
        flawed = message
        draft.correct(message.content, complaint)
    return message


async def _reply(caller: Caller, draft: Draft) -> tuple[str, tuple[str, ...]]:
    try:
        call = await caller.call(draft)
    except ModelFault as fault:
        cause: PassCause = "refused" if fault.kind in ("refused", "overflow") else "outage"
        raise NoAnswer(cause, str(fault), unreachable=fault.kind == "unreachable") from None
    if call.finish == "filtered":
        raise NoAnswer("refused", f"{call.model} withheld its reply under a content filter.")
    return call.text, ("truncated",) if call.finish == "length" else ()
