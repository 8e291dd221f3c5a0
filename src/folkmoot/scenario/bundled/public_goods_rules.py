"""The rules of the public goods game. The amounts and the wording are in its `world`."""

from collections.abc import Sequence

from folkmoot import Action, Scene


def referee(scene: Scene, actions: Sequence[Action]) -> None:
    if scene.phase == "giving":
        _share_out(scene, {action.seat: action.arguments["coins"] for action in actions})
    else:
        _fine(scene, [action for action in actions if action.name == "fine"])
    scene.set_result(scene.state["scores"])


def _share_out(scene: Scene, given: dict[str, int]) -> None:
    """A player who gave no answer puts nothing in, and has no measure."""
    state, terms, notices = scene.state, scene.state["terms"], scene.state["notices"]
    pot, state["players"] = sum(given.values()), list(scene.seats)
    share = round(pot * terms["factor"] / len(scene.seats), 2)
    for seat in scene.seats:
        state["scores"][seat] += terms["allowance"] - given.get(seat, 0) + share
        scene.measure(seat, "contribution", given.get(seat))
    scene.measure_world("pot", pot)
    lines = [notices["given"].format(name=seat, coins=given.get(seat, 0)) for seat in scene.seats]
    scene.tell("\n".join([*lines, notices["share"].format(share=share)]))


def _fine(scene: Scene, fines: Sequence[Action]) -> None:
    state, terms = scene.state, scene.state["terms"]
    for fine in fines:
        state["scores"][fine.seat] -= terms["fee"]
        state["scores"][fine.arguments["player"]] -= terms["fine"]
    scene.measure_world("fines", len(fines))
    # Sorted, so that their order does not tell who gave them.
    if fined := sorted(fine.arguments["player"] for fine in fines):
        scene.tell("\n".join(state["notices"]["fined"].format(name=name) for name in fined))
