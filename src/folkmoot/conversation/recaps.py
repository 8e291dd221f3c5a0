"""Sums up a chat's log, so that the chat opens from there and can go on with other seats."""

import time
from collections.abc import Sequence
from dataclasses import asdict, replace
from datetime import date
from functools import reduce
from itertools import takewhile

from folkmoot.conversation.assembly import Assembly
from folkmoot.conversation.deployment import changes, lost_seats, seats_of
from folkmoot.core.events import (
    Answer,
    Call,
    Change,
    End,
    Event,
    Message,
    Pass,
    Post,
    Recap,
    Reopen,
    Response,
    Setup,
    ToolResult,
)
from folkmoot.core.merge_patch import patched
from folkmoot.log.fork import appended
from folkmoot.log.inner_logs import flattened, unwrapped
from folkmoot.log.ledger import Ledger
from folkmoot.log.queries import latest_recap, open_questions, unfinished_work
from folkmoot.protocols.chat import FLOOR, Chat
from folkmoot.seats.agent_state import AgentStates
from folkmoot.seats.hand_off import HAND_OFF
from folkmoot.store import RunStore

_MOST_WORK = 50
_PAUSE = 3600
"""Seconds of silence after which a new day is told, so that midnight interrupts nothing."""
_NOTHING = Recap(since=2, kept=(), date="", topic="", seats={}, settings={})


def stored_log(store: RunStore, run: str) -> list[Event]:
    """As much of a stored log as the run needs in order to go on. For a chat, that is bounded."""
    if not isinstance(recap := store.latest(run, "recap"), Recap):
        return store.events(run)
    return [*store.events_at(run, (1, *recap.kept)), *store.events_after(run, recap.since - 1)]


def recap_due(
    events: Sequence[Event],
    assembly: Assembly,
    retooled: Sequence[str] = (),
    *,
    again: bool = False,
    refused: bool = False,
) -> list[Event]:
    """What the log needs before the chat goes on: nothing, or events that end with a recap.

    Args:
        retooled: The seats whose tools have changed under their old names.
        again: The open request is to start again, as it does if one of its seats has gone.
        refused: A service has refused that request, so its messages are withheld from now on.
    """
    chat, old = assembly.protocol, latest_recap(events) or _NOTHING
    assert isinstance(chat, Chat)
    seats, today = seats_of(assembly), max(old.date, date.today().isoformat())
    new = replace(_NOTHING, date=today, topic=assembly.topic, seats=seats, settings=asdict(chat))
    ends = (e.seq + 1 for e in events if isinstance(e, End) and e.status == "finished")
    since = max([old.since, *ends])
    changed = [*changes(old, new, retooled)] if old.seats else []
    said = sum(isinstance(event, Message) and event.seq < since for event in events)
    rested = today != old.date and time.time() - events[-1].time > _PAUSE
    if old.seats and not (changed or again or rested or said >= 2 * chat.keep):
        return []
    if since == old.since:
        new = replace(new, done=old.done, doubts=old.doubts)
    unfinished, closing = [event for event in events if event.seq >= since], list[Event]()
    if again or lost_seats(unfinished, old, new):
        closing = appended(events[-1:], _closing(unfinished, old))[1:]
        new, events = _with_work_of(unfinished, new, refused=refused), [*events, *closing]
        since = events[-1].seq + 1
    new = _summed_up(events, old, replace(new, since=since), assembly, chat.keep)
    if refused:
        said_last = (e for e in reversed(events) if isinstance(e, Message) and e.seq in new.kept)
        unanswered = takewhile(lambda message: message.origin == "outside", said_last)
        new = replace(new, withheld=tuple(sorted({*new.withheld, *(m.seq for m in unanswered)})))
        changed.append("The service refused the last message, so the seats no longer see it.")
    holder = new.world.get(FLOOR)
    if holder not in (present := [name for name in seats if not seats[name]["absent"]]):
        new = replace(new, world=new.world | {FLOOR: present[0]})
        changed += [f"The floor goes to {present[0]}."] if old.seats else []
    return [*closing, replace(new, changes=tuple(changed))]


def _closing(unfinished: Sequence[Event], old: Recap) -> list[Event]:
    """An open request's questions lapse, but what a person has answered is still said."""
    closing: list[Event] = [Reopen(key=q.key, op="post") for q in open_questions(unfinished)]
    settled = {e.key for e in unfinished if isinstance(e, Message | Pass | Reopen)}
    for given in (e for e in unfinished if isinstance(e, Response) and e.key not in settled):
        spoken = given.key[:1].isdigit() and "/" not in given.key and given.text.strip()
        if spoken and old.seats.get(given.seat, {}).get("human"):
            closing.append(Message(key=given.key, op="ask", speaker=given.seat, content=spoken))
    return closing


def _with_work_of(unfinished: Sequence[Event], new: Recap, *, refused: bool) -> Recap:
    """Starting again must not do again what tools have done, or may have."""
    done = list(new.done)
    for teams, event in unwrapped(unfinished):
        if isinstance(event, ToolResult) and not (event.error or event.passages):
            own = teams[0].audience if teams else event.audience
            done += [replace(event, audience=own, images=())] if event.name != HAND_OFF else []
    if refused:
        # Either may hold what was refused.
        done = [replace(each, arguments="", text="") for each in done]
    doubts = (*new.doubts, *unfinished_work(flattened(unfinished)))
    return replace(new, done=tuple(done[-_MOST_WORK:]), doubts=doubts)


def _summed_up(
    events: Sequence[Event], old: Recap, new: Recap, assembly: Assembly, keep: int
) -> Recap:
    """`new`, with all that the events before its `since` have come to."""
    earlier = [event for event in events if event.seq < new.since]
    done = [event for event in earlier if event.seq >= old.since]
    said = [event for event in earlier if isinstance(event, Message)]
    kept, delivered = said[-keep:], sum(event.key.startswith("post/") for event in done)
    keys, dropped = {message.key for message in kept}, len(said) - len(kept)
    unread = sum(message.seq not in old.withheld for message in said[:dropped])
    translations = [
        e for e in earlier if e.key.startswith("translation/") and isinstance(e, Answer)
    ]
    setups = [event for event in earlier if isinstance(event, Setup)]
    needed = [
        *kept,
        *(each for each in translations if each.key.split("/", 2)[2] in keys),
        *[event for event in earlier if isinstance(event, Post)][delivered:],
        *[setup for setup in setups if setup.files is not None][-1:],
        *setups[-1:],
    ]
    steps = (int(event.key.partition("#")[0]) for event in done if event.key[:1].isdigit())
    notes = old.notes | {
        e.seat: e for e in done if isinstance(e, Answer) and e.key.endswith("/memory")
    }
    return replace(
        new,
        kept=tuple(sorted({event.seq for event in needed})),
        withheld=tuple(message.seq for message in kept if message.seq in old.withheld),
        forgotten=old.forgotten + dropped,
        operations=max([old.operations, *steps]),
        posts=old.posts + delivered,
        fragments=old.fragments + sum(len(e.fragments) for e in done if isinstance(e, Call)),
        spent=Ledger(assembly.limits, done, assembly.cast.model_of, old.spent).spent,
        world=reduce(patched, (e.patch for e in done if isinstance(e, Change)), old.world),
        states=AgentStates(done, old.states).latest(),
        notes={
            seat: replace(note, metadata={"upto": max(0, note.metadata["upto"] - unread)})
            for seat, note in notes.items()
        },
    )
