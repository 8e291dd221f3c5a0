"""Reruns a protocol against its log with no request, to find where the two part."""

from collections.abc import Sequence

from folkmoot.core.events import End, Event, Message
from folkmoot.core.suspension import Mismatch
from folkmoot.core.tracebacks import describe
from folkmoot.engine.driver import Driver
from folkmoot.engine.log_matcher import require_same
from folkmoot.log.queries import has_finished, last_end


async def first_difference(driver: Driver, *, endless: bool) -> str | None:
    """An `endless` protocol goes on for as long as it is asked to, so its log may end anywhere."""
    recorded, end = driver.said(), _finish_of(driver.run.journal.events)
    try:
        await driver.drive(None, None)
        # A message from outside may have arrived after the last operation that the log reaches.
        then, now = ([m for m in s if m.op != "post"] for s in (recorded, driver.run.messages))
        _compare_messages(then, now)
        if end and not endless:
            _compare_endings(end, driver)
    except Mismatch as difference:
        return f"{str(difference)[0].upper()}{str(difference)[1:]}."
    finally:
        driver.abandon()
    return None


async def misfit(driver: Driver) -> str | None:
    """Why a changed scenario cannot go on from the log. As in a resume, prompts may differ."""
    try:
        await driver.drive(None, None)
    except Mismatch as mismatch:
        return (
            f"the run has gone too far for this change: {mismatch}. Fork it at an earlier "
            "event, or start a new run."
        )
    except Exception as error:
        return f"the protocol raised {describe(error)}"
    finally:
        driver.abandon()
    return None


def _compare_messages(recorded: Sequence[Message], rebuilt: Sequence[Message]) -> None:
    for message, again in zip(recorded, [*rebuilt, *[None] * len(recorded)], strict=False):
        then, now = (f"{m.speaker}: {m.content}" if m else "" for m in (message, again))
        require_same(f"the message at event {message.seq}", then, now)


def _finish_of(events: Sequence[Event]) -> End | None:
    return last_end(events) if has_finished(events) else None


def _compare_endings(end: End, driver: Driver) -> None:
    later = driver.run.journal.events[end.seq :]
    more = any(e.key[:1].isdigit() and e.type in ("change", "tally", "message") for e in later)
    if more or not (driver.protocol.finished and driver.protocol.end):
        raise Mismatch(f"the run finished at event {end.seq}, and the protocol now goes on")
    require_same(f"the result at event {end.seq}", end.result, driver.protocol.end.result)
