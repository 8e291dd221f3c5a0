"""How a turn comes out, a message or a pass, and how that is kept in the log."""

from folkmoot.core.codec import valid_text
from folkmoot.core.errors import RunError
from folkmoot.core.events import Answer, Message, Pass, PassCause
from folkmoot.seats.context import TurnContext

_SAID = ("content", "metadata", "data", "flags")


class NoAnswer(RunError):
    """A seat's model gave nothing usable. Unless an agent catches this, the seat passes."""

    def __init__(
        self,
        cause: PassCause,
        reason: str,
        *,
        prose: str = "",
        correction: str = "",
        unreachable: bool = False,
        to: str = "",
    ) -> None:
        super().__init__(reason)
        self.cause = cause
        self.prose = prose
        self.correction = correction
        """What to say in asking again, where that is worth it."""
        self.unreachable, self.to = unreachable, to

    def as_pass(self, turn: TurnContext) -> Pass:
        reason = valid_text(str(self))
        alias = turn.words("someone") if turn.ask.unsigned else ""
        return Pass(
            **turn.stamp, cause=self.cause, reason=reason, prose=self.prose, to=self.to, alias=alias
        )


def handed_to(seat: str) -> NoAnswer:
    return NoAnswer("handed_off", f"It handed off to {seat}.", to=seat)


def recorded_outcome(turn: TurnContext) -> Message | Pass | None:
    """What the log holds for this turn."""
    outcome = None
    for event in turn.journal.at(turn.key):
        if isinstance(event, Message | Pass | Answer):
            outcome = _as_message(event) if isinstance(event, Answer) else event
    return outcome


def add_off_the_record(turn: TurnContext, said: Message) -> Message:
    """Put in the log an answer that no other seat hears."""
    fields = {name: getattr(said, name) for name in _SAID}
    return _as_message(turn.journal.add(Answer(**turn.stamp, **fields)))


def _as_message(answer: Answer) -> Message:
    carried = ("run", "seq", "time", "key", "op", "audience", *_SAID)
    return Message(speaker=answer.seat, **{name: getattr(answer, name) for name in carried})
