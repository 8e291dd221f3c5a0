"""The questions that a run has put to people."""

from folkmoot.core.errors import InputError
from folkmoot.core.events import Question, Response
from folkmoot.log.journal import Journal


def open_questions(journal: Journal) -> list[Question]:
    return [
        event
        for event in journal.events
        if isinstance(event, Question)
        and any(kept is event for kept in journal.at(event.key))
        and not journal.find(event.key, Response, event.step)
    ]


def question_for(journal: Journal, seat: str | None, seq: int | None) -> Question | None:
    """The open question that an answer is meant for. None if number `seq` is already answered."""
    waiting = open_questions(journal)
    fitting = [q for q in waiting if seat in (None, q.seat) and seq in (None, q.seq)]
    if len(fitting) == 1:
        return fitting[0]
    answered = (e for e in journal.events if isinstance(e, Question) and e not in waiting)
    if any(question.seq == seq for question in answered):
        return None
    if not waiting:
        raise InputError(f"Run {journal.run} is not waiting for anyone's answer.")
    listed = ", ".join(f"{question.seat} (question {question.seq})" for question in waiting)
    raise InputError(f"Say which question this answers. The run is waiting for: {listed}.")
