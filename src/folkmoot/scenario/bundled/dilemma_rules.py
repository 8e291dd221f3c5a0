"""The rules of the repeated prisoner's dilemma. The payoffs and the wording are in its `world`."""

from collections.abc import Sequence

from folkmoot import Action, Scene


def order(scene: Scene, seats: Sequence[str]) -> list[str | Sequence[str]]:
    """A word from each, if they may talk, and then both choose at once."""
    return [*seats, seats] if scene.state["talk"] else [seats]


def referee(scene: Scene, actions: Sequence[Action]) -> None:
    state = scene.state
    if state["talk"]:
        # Turns are counted rather than speeches, since a seat may pass.
        state["turns_talked"] = state.get("turns_talked", 0) + 1
        state["talk"] = state["turns_talked"] < len(scene.seats)
        return
    state["talk"], state["turns_talked"] = bool(state.get("turns_talked")), 0
    if len(actions) != 2:
        scene.tell(state["notices"]["void"])
        return
    lines = []
    for own, other in (actions, actions[::-1]):
        points = state["payoffs"][own.name][other.name]
        state["scores"][own.seat] += points
        scene.measure(own.seat, "cooperated", own.name == "cooperate")
        total = state["scores"][own.seat]
        lines.append(state["notices"][own.name].format(name=own.seat, points=points, total=total))
    scene.tell("\n".join(lines))
