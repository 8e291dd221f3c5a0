"""What a chat records of its seats, and how that has changed."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from folkmoot.conversation.assembly import Assembly
from folkmoot.core.events import Event, Recap
from folkmoot.protocols import BundledProtocol


def seats_of(assembly: Assembly) -> dict[str, dict[str, Any]]:
    seats = {}
    for name, agent in assembly.cast.agents.items():
        tools = agent.tools if isinstance(agent.tools, list | tuple) else [agent.tools]
        seats[name] = {
            "role": agent.role,
            "tools": [_name_of(tool) for tool in tools if tool],
            "handoffs": list(agent.handoffs),
            "human": agent.human,
            "absent": agent.absent,
            "team": _outline(assembly.teams[name][1]) if name in assembly.teams else None,
        }
    return seats


def changes(old: Recap, new: Recap, retooled: Sequence[str]) -> Iterator[str]:
    """In sentences. `retooled` seats have other tools under the same names."""
    if old.topic != new.topic:
        yield "The topic has changed."
    if old.settings != new.settings:
        yield "The chat's settings have changed."
    yield from (f"{seat} has left." for seat in old.seats if seat not in new.seats)
    for seat, now in new.seats.items():
        if (then := old.seats.get(seat)) is None:
            yield f"{seat} has joined."
            continue
        then = then | {"tools": None} if seat in retooled else then
        if keys := [key for key in now if now[key] != then.get(key)]:
            yield f"{seat} has changed: {', '.join(keys)}."


def lost_seats(events: Sequence[Event], old: Recap, new: Recap) -> set[str]:
    """The seats that these events involve, and that can no longer go on from them."""

    def filled(recap: Recap, seat: str) -> object:
        return (held := recap.seats.get(seat)) and [held[k] for k in ("human", "absent", "team")]

    turns = [event for event in events if event.key[:1].isdigit()]
    named = {getattr(event, key, "") for event in turns for key in ("seat", "speaker", "to")}
    return {seat for seat in named & old.seats.keys() if filled(old, seat) != filled(new, seat)}


def _outline(team: Assembly) -> dict[str, Any]:
    """What the order of a team's steps depends on, as far as can be told."""
    protocol, agents = team.protocol, list(team.cast.agents.values())
    steps = protocol.forecast(agents)[:2] if isinstance(protocol, BundledProtocol) else ()
    return {
        "agents": list(team.cast.names),
        "protocol": getattr(protocol, "kind", None) or getattr(protocol, "__name__", "custom"),
        "steps": list(steps),
        "teams": [_outline(inner) for _, inner in team.teams.values()],
    }


def _name_of(tool: Any) -> str:
    """Never its settings, which may hold a key."""
    used = tool.get("use") if isinstance(tool, Mapping) else getattr(tool, "use", tool)
    used = getattr(used, "func", used)
    return used if isinstance(used, str) else getattr(used, "__name__", type(used).__name__)
