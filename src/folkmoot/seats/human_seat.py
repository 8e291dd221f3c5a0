"""A turn taken by a person, who may answer a day later and from another process."""

from folkmoot.core.events import Message, Question, Response
from folkmoot.core.suspension import Suspension
from folkmoot.log.queries import briefing_of
from folkmoot.seats.context import TurnContext
from folkmoot.seats.outcomes import NoAnswer
from folkmoot.seats.replies import TYPED_ATTEMPTS, interpret


def answer(turn: TurnContext) -> Message:
    """Raises NoAnswer if they pass, and Suspension until they have answered."""
    journal, ask, step, complaint = turn.journal, turn.ask, 0, ""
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
    if not journal.find(turn.key, Question, step):
        turn.go_live()
        # On the page this question takes the place of the last, so it has the material again.
        parts = filter(None, [complaint, *turn.draft.company(), *ask.material, ask.cue])
        question = Question(
            **turn.stamp,
            step=step,
            cue="\n\n".join(parts),
            schema=ask.shape.schema if ask.shape else None,
            briefing=_new_briefing(turn),
            actions=tuple(ask.actions),
        )
        journal.add(question)
    raise Suspension("waiting", f"Waiting for {ask.seat} to answer.")


def _new_briefing(turn: TurnContext) -> str:
    """A model's system message and own template, unless the person has been told just that."""
    history, state = turn.draft.history, turn.seats[turn.ask.seat]
    earlier = state.briefing = state.briefing or briefing_of(turn.journal.events, turn.ask.seat)
    # A fresh view only leaves things out.
    if turn.ask.fresh and earlier:
        return ""
    own = history.template.fill((), ()) if history.template else ()
    state.briefing = "\n\n".join([*history.turns[0].parts, *own])
    return "" if state.briefing == earlier else state.briefing
