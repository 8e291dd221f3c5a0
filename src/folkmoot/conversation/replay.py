"""Reruns a protocol against its log with no request, to find where the two part."""

from collections.abc import Iterator, Sequence

from folkmoot.core.events import End, Event, Message, Recap
from folkmoot.core.suspension import Mismatch
from folkmoot.core.tracebacks import describe
from folkmoot.engine.driver import Driver
from folkmoot.engine.log_matcher import require_same
from folkmoot.log.queries import from_recap, has_finished, last_end


def replayable(log: Sequence[Event]) -> Iterator[Sequence[Event]]:
    """The log, or a chat's parts from one recap to the next since its seats last changed."""
    recaps = [event for event in log if isinstance(event, Recap)]
    first = max((at for at, recap in enumerate(recaps) if recap.changes), default=0)
    for following in recaps[first + 1 :]:
        yield from_recap(log[: following.seq - 1])
    yield from_recap(log)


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
    later = driver.run.journal.after(end.seq)
    more = any(e.key[:1].isdigit() and e.type in ("change", "tally", "message") for e in later)
    if more or not (now := driver.protocol.end) or now.status != "finished":
        raise Mismatch(f"the run finished at event {end.seq}, and the protocol now goes on")
    require_same(f"the result at event {end.seq}", end.result, now.result)
