"""The logs of teams' own talks, which lie within a run's log as `inner` events."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from folkmoot.core.codec import as_json, decode_event, encode
from folkmoot.core.errors import InputError
from folkmoot.core.events import Call, Event, Inner
from folkmoot.core.usage import Spent


def wrapped(event: Event, like: Inner, spent: Spent | None = None) -> Inner:
    """An inner event, for the place in the outer log that `like` has."""
    return replace(like, event=as_json(event), spent=spent)


def event_in(inner: Inner) -> Event:
    """Its run's id is the outer one's and its place there, so that it follows a fork."""
    return decode_event(inner.event["type"], encode(inner.event | {"run": id_within(inner)}))


def id_within(inner: Inner) -> str:
    return f"{inner.run}/{inner.key}"


def inner_logs(events: Iterable[Event]) -> list[tuple[Inner, list[Event]]]:
    """Each talk that a team held, in order: the event that began it, and its whole log."""
    talks: dict[str, tuple[Inner, list[Event]]] = {}
    for event in events:
        if isinstance(event, Inner):
            talks.setdefault(event.key, (event, []))[1].append(event_in(event))
    return list(talks.values())


def log_behind(events: Sequence[Event], seq: int) -> list[Event]:
    """The log of the team's talk that this event is the answer of, or a part of."""
    key = events[seq - 1].key if 0 < seq <= len(events) else ""
    own = (e for e in events if isinstance(e, Inner) and e.key in (key, f"{key}/team"))
    if not (log := [event_in(event) for event in own]):
        raise InputError(f"No team's talk lies behind event {seq}. Give a team's message.")
    return log


def unwrapped(
    events: Iterable[Event], teams: tuple[Inner, ...] = ()
) -> Iterator[tuple[tuple[Inner, ...], Event]]:
    """Every event at any depth, with those that it lies within, outermost first."""
    for event in events:
        if isinstance(event, Inner):
            yield from unwrapped([event_in(event)], (*teams, event))
        else:
            yield teams, event


def flattened(events: Iterable[Event]) -> list[Event]:
    """The log with teams' events in the open, under its numbers and with keys that are unique."""
    flat = []
    for teams, event in unwrapped(events):
        key = "/".join(each.key for each in (*teams, event))
        flat.append(replace(event, seq=teams[0].seq, key=key) if teams else event)
    return flat


def calls_in(events: Iterable[Event]) -> Iterator[Call]:
    """Every model call. One within a team has its seat as `Team/Ada`."""
    paid = (e for e in events if isinstance(e, Call) or (isinstance(e, Inner) and e.spent))
    for teams, call in unwrapped(paid):
        if isinstance(call, Call):
            path = [*(team.seat for team in teams), call.seat]
            yield replace(call, seat="/".join(path)) if teams else call
