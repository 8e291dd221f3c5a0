"""Jobs that a model does for a seat and not as it: summaries, translations and ratings."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from folkmoot.core.codec import valid_text
from folkmoot.core.events import Message, Speaking
from folkmoot.seats import model_seat
from folkmoot.seats.ask import Ask
from folkmoot.seats.context import TurnContext
from folkmoot.seats.outcomes import NoAnswer, add_off_the_record, recorded_outcome
from folkmoot.seats.prompt import PromptDraft
from folkmoot.seats.system_prompt import new_history
from folkmoot.text.schemas import Shape


async def side_job(
    turn: TurnContext,
    key: str,
    cue: str,
    exhibits: Sequence[str],
    *,
    purpose: str,
    shape: Shape | None = None,
    metadata: dict[str, Any] | None = None,
    seat: str = "",
) -> Message | None:
    """The job's answer, recorded under `key`. None if there is none, and the turn can go on."""
    seat = seat or turn.ask.seat
    ask = Ask(seat, cue, shape, (seat,), False, exhibits, fresh=True, verbatim=True)
    ask = replace(ask, purpose=purpose, lenient=True, side_job_of=turn.ask.op)
    job = turn.context_for(turn.views, key, ask)
    if (recorded := recorded_outcome(job)) is not None:
        return recorded or None
    job.attempt.begin(PromptDraft(job.cast, job.words, ask, new_history(job)))
    job.journal.announce(Speaking(**job.stamp, purpose=purpose))
    try:
        said = await model_seat.answer(job)
    except NoAnswer as failure:
        if failure.cause == "outage" and job.stops_in_outage:
            raise
        reason = f"The {purpose} could not be made, and its turn goes on. {failure}"
        job.journal.add(replace(failure.as_pass(job), reason=valid_text(reason)))
        return None
    return add_off_the_record(job, replace(said, metadata=metadata or {}))
