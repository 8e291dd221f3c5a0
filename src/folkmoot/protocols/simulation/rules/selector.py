"""What becomes of an action that is invalid or out of turn.

A selector gets the action and what is wrong with it, if anything. It returns the action to take,
None to drop it, or a complaint to have the seat asked once more.
"""

from dataclasses import replace
from difflib import get_close_matches

from folkmoot.protocols.simulation.scene import Action, Scene


def ask_again(scene: Scene, action: Action, problem: str) -> Action | str:
    return problem or action


def drop(scene: Scene, action: Action, problem: str) -> Action | None:
    return None if problem else action


def repair(scene: Scene, action: Action, problem: str) -> Action:
    """Take the nearest names, and give no more than is held. What stays invalid is dropped."""
    if not problem:
        return action
    held = scene.state.get("items", {}).get(action.seat, {})
    mended = dict(action.arguments)
    for key, known in (
        ("to", scene.seats),
        ("place", scene.state.get("places", ())),
        ("item", held),
    ):
        if key in mended and (near := get_close_matches(str(mended[key]), list(known), n=1)):
            mended[key] = near[0]
    if action.name == "give" and isinstance(count := mended.get("count"), int):
        mended["count"] = min(count, held.get(mended.get("item"), 0))
    return replace(action, arguments=mended)


SELECTORS = {"ask-again": ask_again, "drop": drop, "repair": repair}
