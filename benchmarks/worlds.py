"""How the CPU time of a sequential world grows with its seats.

    python benchmarks/worlds.py [--agents 300 3000] [--worlds NAME ...] [--repeats N]

Each seat has two turns, one seat at a time, and is heard by about ten others at most. So ten times
the seats is ten times the work. Each run is a process of its own, with the store on and a scripted
model. The time is for making the conversation and running it, without starting Python.
"""

import argparse
import multiprocessing
import statistics
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from folkmoot import Action, Agent, Conversation, Scene
from folkmoot.testing import ScriptedModel

ROUNDS = 2
SPEECH = {"action": "speak", "text": "Good morning."}
World = tuple[dict[str, Any], Callable[[int], Any]]
"""A protocol's keys, and what the seat with a given number answers."""


def scores(names: Sequence[str]) -> World:
    """A referee that changes the state in place, and a template as the describer."""

    def referee(scene: Scene, actions: Sequence[Action]) -> None:
        for action in actions:
            scene.state["lake"] -= action.arguments["nets"]
            scene.state["scores"][action.seat] += action.arguments["nets"]
            scene.tell("You made a catch.", to=[action.seat])

    return {
        "actions": [{"name": "fish", "parameters": {"nets": [1, 2]}, "private": True}],
        "world": {"lake": 10**6, "scores": {}},
        "describer": "The lake holds {lake} fish. You have caught {scores}.",
        "referee": referee,
    }, lambda number: {"action": "fish", "nets": 2}


def items(names: Sequence[str]) -> World:
    """Seats hand goods to one another, in groups that the state holds."""
    groups = [names[at : at + 10] for at in range(0, len(names), 10)]
    return {
        "actions": ["speak", "give"],
        "visibility": "groups",
        "world": {"items": {"*": {"egg": 5, "coin": 5}}, "scores": {}, "groups": groups},
    }, lambda number: {"action": "give", "to": names[number ^ 1], "item": "egg", "count": 1}


def rooms(names: Sequence[str]) -> World:
    """A room for every ten seats, and half of the seats move."""
    places = [f"Room {number}" for number in range(len(names) // 10)]
    at = {name: places[number // 10] for number, name in enumerate(names)}
    return {
        "actions": ["speak", "move"],
        "visibility": "rooms",
        "world": {"places": places, "at": at, "items": {"*": {"egg": 1}}},
    }, lambda n: {"action": "move", "place": places[n // 10 - 1]} if n % 2 else SPEECH


def network(names: Sequence[str]) -> World:
    """Plain speech on a small world, with a describer that reads the state and the messages."""

    def describer(scene: Scene, seat: str) -> str:
        said = len(scene.messages)
        return f"You are {scene.state['moods'][seat]['level']} of 5, after {said} remarks."

    def referee(scene: Scene, actions: Sequence[Action]) -> None:
        for action in actions:
            scene.state["moods"][action.seat]["level"] += 1
            scene.state["moods"][action.seat]["remarks"].append(action.text)

    return {
        "visibility": "small-world",
        "world": {"moods": {name: {"level": 0, "remarks": []} for name in names}},
        "describer": describer,
        "referee": referee,
    }, lambda number: f"Remark {number}."


def rewired(names: Sequence[str]) -> World:
    """Each seat picks a neighbour to drop, and the referee links it to another seat."""

    def referee(scene: Scene, actions: Sequence[Action]) -> None:
        for action in actions:
            if action.name == "drop":
                scene.unlink(action.seat, action.arguments["friend"])
            scene.link(action.seat, scene.random.choice(scene.seats))

    drop = {"name": "drop", "choices": {"friend": lambda scene, seat: scene.hearers(seat)}}
    return {
        "actions": ["speak", drop],
        "visibility": "ring",
        "world": {"living": list(names)},
        "acting": "living",
        "referee": referee,
    }, lambda number: SPEECH


WORLDS = {world.__name__: world for world in (scores, items, rooms, network, rewired)}


def seconds(world: str, agents: int) -> float:
    names = [f"Seat {number}" for number in range(agents)]
    keys, answer = WORLDS[world](names)

    def reply(request: Any) -> Any:
        model.requests.clear()
        if friends := (request.schema or {}).get("properties", {}).get("friend"):
            return {"action": "drop", "friend": friends["enum"][0]}
        return answer(int(request.seat.split()[1]))

    model, protocol = ScriptedModel(reply), {"rounds": ROUNDS, "stall": "off"} | keys
    with tempfile.TemporaryDirectory() as home:
        began = time.process_time()
        seats = [Agent(name, "You live here.") for name in names]
        store = Path(home) / "runs.db"
        with Conversation(seats, "A day.", model=model, protocol=protocol, store=store) as talk:
            result = talk.run()
            used = time.process_time() - began
    turns = sum(message.origin == "seat" for message in result.messages)
    if (result.status, turns, result.usage.calls) != ("finished", agents * ROUNDS, turns):
        raise RuntimeError(f"{world} is {result.status} after {turns:,} turns: {result.reason}")
    return used


def warmed(world: str, agents: int) -> float:
    """After a small run, so that imports on first use do not flatter the ratio."""
    seconds(world, 20)
    return seconds(world, agents)


def main() -> None:
    parser = argparse.ArgumentParser(description="How a sequential world's CPU time grows.")
    parser.add_argument("--agents", type=int, nargs=2, default=[300, 3000])
    parser.add_argument("--worlds", nargs="+", choices=WORLDS, default=list(WORLDS))
    parser.add_argument("--repeats", type=int, default=3, help="report the median of this many")
    options = parser.parse_args()
    if any(agents < 20 or agents % 10 for agents in options.agents):
        sys.exit("Give numbers of agents that are multiples of 10, from 20.")
    few, many = options.agents
    print(f"world    {few:>7,} seats {many:>7,} seats  times")
    with multiprocessing.get_context("spawn").Pool(1, maxtasksperchild=1) as pool:
        for world in options.worlds:
            runs = [
                [pool.apply(warmed, (world, agents)) for agents in options.agents]
                for _ in range(options.repeats)
            ]
            small, large = map(statistics.median, zip(*runs, strict=True))
            print(f"{world:8} {small:11.2f} s {large:11.2f} s {large / small:6.1f}", flush=True)


if __name__ == "__main__":
    main()
