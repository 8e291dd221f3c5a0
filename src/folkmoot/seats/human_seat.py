"""A turn taken by a person, who may answer a day later and from another process."""

from folkmoot.core.events import Message, Question, Response
from folkmoot.core.suspension import Suspension
from folkmoot.seats.context import TurnContext
from folkmoot.seats.outcomes import NoAnswer
from folkmoot.seats.replies import TYPED_ATTEMPTS, interpret


def answer(turn: TurnContext) -> Message:
    """Raises NoAnswer if they pass, and Suspension until they have answered."""
    journal, ask, step = turn.journal, turn.ask, 0
    parts = [*ask.material, ask.cue]
    while response := journal.find(turn.key, Response, step):
        if not response.text.strip():
            raise NoAnswer("declined", "They chose to pass.")
        step += 1
        try:
            message, (complaint, _) = interpret(turn, ask, response.text, {}, truncated=False)
        except NoAnswer as failure:
            if step == TYPED_ATTEMPTS:
                raise
            complaint = str(failure)
        else:
            if not complaint or step == TYPED_ATTEMPTS:
                return message
        parts = [complaint, ask.cue]
    if not journal.find(turn.key, Question, step):
        turn.go_live()
        schema = ask.shape.schema if ask.shape else None
        journal.add(Question(**turn.stamp, step=step, cue="\n\n".join(parts), schema=schema))
    raise Suspension("waiting", f"Waiting for {ask.seat} to answer.")
