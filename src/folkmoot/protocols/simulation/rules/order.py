"""Who acts when. An order gives, for one round, seats that act alone and lists that act at once."""

from collections.abc import Sequence

from folkmoot.protocols.simulation.scene import Scene

MODERATED = ("moderated", "hands")
ONE_BY_ONE = ("sequential", "random")


def sequential(scene: Scene, seats: Sequence[str]) -> Sequence[str]:
    return seats


def shuffled(scene: Scene, seats: Sequence[str]) -> Sequence[str]:
    return scene.random.sample(seats, len(seats))


def concurrent(scene: Scene, seats: Sequence[str]) -> list[Sequence[str]]:
    return [seats]


ORDERS = {
    "sequential": sequential,
    "random": shuffled,
    "concurrent": concurrent,
    **dict.fromkeys(MODERATED),
}
