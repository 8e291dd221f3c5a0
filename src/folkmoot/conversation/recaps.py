"""Sums up a chat's log, so that the chat opens from there and can go on with other seats."""

import time
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, replace
from datetime import date
from functools import reduce
from typing import Any

from folkmoot.conversation.assembly import Assembly
from folkmoot.core.events import Answer, Call, Change, End, Event, Message, Post, Recap, Setup
from folkmoot.core.merge_patch import patched
from folkmoot.log.ledger import Ledger
from folkmoot.log.queries import latest_recap, unfinished_work
from folkmoot.protocols.chat import FLOOR, Chat
from folkmoot.seats.agent import Agent
from folkmoot.seats.agent_state import AgentStates
from folkmoot.store import RunStore

_PAUSE = 3600
"""Seconds of silence after which a new day is told, so that midnight interrupts nothing."""
_NOTHING = Recap(since=2, kept=(), date="", topic="", seats={}, settings={})


def stored_log(store: RunStore, run: str) -> list[Event]:
    """As much of a stored log as the run needs in order to go on. For a chat, that is bounded."""
    if not isinstance(recap := store.latest(run, "recap"), Recap):
        return store.events(run)
    return [*store.events_at(run, (1, *recap.kept)), *store.events_after(run, recap.since - 1)]


def recap_due(
    events: Sequence[Event], assembly: Assembly, retooled: Sequence[str] = ()
) -> Recap | None:
    """The recap that the chat needs before it goes on, if any. `retooled` have other tools."""
    chat, old = assembly.protocol, latest_recap(events) or _NOTHING
    assert isinstance(chat, Chat)
    seats = {name: _described(agent) for name, agent in assembly.cast.agents.items()}
    today = max(old.date, date.today().isoformat())
    new = replace(_NOTHING, date=today, topic=assembly.topic, seats=seats, settings=asdict(chat))
    ends = (e.seq + 1 for e in events if isinstance(e, End) and e.status == "finished")
    since = max([old.since, *ends])
    changes = [*_changes(old, new, retooled)] if old.seats else []
    said = sum(isinstance(event, Message) and event.seq < since for event in events)
    rested = today != old.date and time.time() - events[-1].time > _PAUSE
    if old.seats and not (changes or rested or said >= 2 * chat.keep):
        return None
    if _needs_a_lost_seat([event for event in events if event.seq >= since], old, new):
        # The open request starts again, with the seats that there are now.
        since = events[-1].seq + 1
        changes += [
            f"{work.name} was running, and may or may not have taken effect."
            for work in unfinished_work(events)
        ]
    new = _summed_up(events, old, replace(new, since=since), assembly, chat.keep)
    holder = new.world.get(FLOOR)
    if holder not in (present := [name for name in seats if not seats[name]["absent"]]):
        new = replace(new, world=new.world | {FLOOR: present[0]})
        changes += [f"The floor goes to {present[0]}."] if old.seats else []
    return replace(new, changes=tuple(changes))


def _described(agent: Agent) -> dict[str, Any]:
    tools = agent.tools if isinstance(agent.tools, list | tuple) else [agent.tools]
    return {
        "role": agent.role,
        "tools": [_name_of(tool) for tool in tools if tool],
        "handoffs": list(agent.handoffs),
        "human": agent.human,
        "absent": agent.absent,
    }


def _name_of(tool: Any) -> str:
    """Never its settings, which may hold a key."""
    used = tool.get("use") if isinstance(tool, Mapping) else getattr(tool, "use", tool)
    used = getattr(used, "func", used)
    return used if isinstance(used, str) else getattr(used, "__name__", type(used).__name__)


def _changes(old: Recap, new: Recap, retooled: Sequence[str]) -> Iterator[str]:
    if old.topic != new.topic:
        yield "The topic has changed."
    if old.settings != new.settings:
        yield "The chat's settings have changed."
    yield from (f"{seat} has left." for seat in old.seats if seat not in new.seats)
    for seat, now in new.seats.items():
        if (then := old.seats.get(seat)) is None:
            yield f"{seat} has joined."
        elif keys := [
            k for k in now if now[k] != then.get(k) or (k == "tools" and seat in retooled)
        ]:
            yield f"{seat} has changed: {', '.join(keys)}."


def _needs_a_lost_seat(unfinished: Sequence[Event], old: Recap, new: Recap) -> bool:
    def filled(recap: Recap, seat: str) -> object:
        return (held := recap.seats.get(seat)) and (held["human"], held["absent"])

    turns = [event for event in unfinished if event.key[:1].isdigit()]
    named = {getattr(event, key, "") for event in turns for key in ("seat", "speaker", "to")}
    return any(filled(old, seat) != filled(new, seat) for seat in named & old.seats.keys())


def _summed_up(
    events: Sequence[Event], old: Recap, new: Recap, assembly: Assembly, keep: int
) -> Recap:
    """`new`, with all that the events before its `since` have come to."""
    earlier = [event for event in events if event.seq < new.since]
    done = [event for event in earlier if event.seq >= old.since]
    said = [event for event in earlier if isinstance(event, Message)]
    kept, delivered = said[-keep:], sum(event.key.startswith("post/") for event in done)
    keys, dropped = {message.key for message in kept}, len(said) - len(kept)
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
        forgotten=old.forgotten + dropped,
        operations=max([old.operations, *steps]),
        posts=old.posts + delivered,
        fragments=old.fragments + sum(len(e.fragments) for e in done if isinstance(e, Call)),
        spent=Ledger(assembly.limits, done, assembly.cast.model_of, old.spent).spent,
        world=reduce(patched, (e.patch for e in done if isinstance(e, Change)), old.world),
        states=AgentStates(done, old.states).latest(),
        notes={
            seat: replace(note, metadata={"upto": max(0, note.metadata["upto"] - dropped)})
            for seat, note in notes.items()
        },
    )
