"""A turn taken by a team, whose own talk comes to the seat's answer."""

from folkmoot.core.events import Message
from folkmoot.seats.context import TurnContext
from folkmoot.seats.model_call import ModelCaller
from folkmoot.seats.model_seat import answer_to
from folkmoot.seats.replies import interpret
from folkmoot.text.authorship import quoted
from folkmoot.text.schemas import Unreadable


async def answer(turn: TurnContext) -> Message:
    """Raises NoAnswer. A result that lacks the shape which was asked for is put into it."""
    result = await turn.convene(turn)
    try:
        if turn.ask.shape:
            turn.ask.shape.read(result, turn.cast.aliases)
    except Unreadable:
        turn.draft.instruction = turn.words("nested.conclude", text=quoted(result))
        async with turn.ledger.slots:
            return await answer_to(turn, ModelCaller(turn), turn.draft)
    return interpret(turn, turn.ask, result, {}, truncated=False)[0]
