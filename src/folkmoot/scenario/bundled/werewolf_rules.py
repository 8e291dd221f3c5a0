"""The rules of Werewolf. The first of the world's `cards` is the werewolf's."""

from collections import Counter
from collections.abc import Sequence

from folkmoot import Action, Scene


def deal(scene: Scene) -> None:
    cards, seats = scene.state["cards"], scene.random.sample(scene.seats, len(scene.seats))
    roles = {seat: cards[min(seats.index(seat), len(cards) - 1)] for seat in scene.seats}
    scene.state.update(roles=roles, wolf=seats[0], living=list(scene.seats))


def referee(scene: Scene, actions: Sequence[Action]) -> None:
    wolf, living, votes = scene.state["wolf"], scene.state["living"], Counter[str]()
    for action in actions:
        if action.name == "inspect":
            scene.tell(_notice(scene, "inspect", action.arguments["player"]), to=[action.seat])
        elif action.name in ("kill", "vote"):
            votes[action.arguments["player"]] += 1
    if votes:
        # Shuffled, so that a tie is settled by lot.
        out = max(scene.random.sample(living, len(living)), key=lambda seat: votes[seat])
        living.remove(out)
        scene.tell(_notice(scene, scene.phase, out))
    last_vote = scene.phase == "vote" and scene.round == scene.rounds
    if wolf not in living or len(living) <= 2 or last_vote:
        winner = "werewolf" if wolf in living else "village"
        scene.tell(ending := _notice(scene, winner, wolf))
        scene.set_result({"winner": winner, "werewolf": wolf, "survivors": living})
        scene.end(ending)


def _notice(scene: Scene, kind: str, seat: str) -> str:
    return str(scene.state["notices"][kind].format(name=seat, role=scene.state["roles"][seat]))
