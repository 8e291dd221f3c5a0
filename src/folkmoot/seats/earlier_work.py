"""What a chat's seats are told of the tools that ran for a request which has started again."""

from folkmoot.core.events import Intent, Response
from folkmoot.log.effects import doubt_about, means_retry
from folkmoot.seats.context import TurnContext
from folkmoot.text.authorship import quoted


def settle_doubts(turn: TurnContext) -> None:
    """Raises Suspension until a person has said how each tool that was cut off went."""
    for intent in turn.journal.recap.doubts if turn.journal.recap else ():
        turn.effects.ask_operator(_key_of(intent), "doubt", "doubt", doubt_about(intent))


def earlier_work(turn: TurnContext) -> list[str]:
    """A result is only for the seat whose tool gave it."""
    if not (recap := turn.journal.recap):
        return []
    own = (turn.ask.seat,)
    work = [(e.name, e.arguments, e.text if e.audience == own else "") for e in recap.done]
    for intent in recap.doubts:
        told = turn.journal.find(_key_of(intent), Response)
        if told and not means_retry(told.text):
            work.append((intent.name, intent.arguments, told.text))
    return [
        turn.words("chat.done", text=quoted(f"{name}({arguments})\n{result}".strip()))
        for name, arguments, result in work
    ]


def _key_of(intent: Intent) -> str:
    return f"doubt/{intent.seq}"
