"""Who speaks (order), what they are told (describer), and whom they address (visibility)."""

import re
from collections.abc import Callable, Sequence

from folkmoot.agentverse.protocols.room import Room
from folkmoot.agentverse.protocols.wording import filled
from folkmoot.text.names import bounded, fold

GROUP_DISCUSS = "[GroupDiscuss]"
TEST_WRITINGS = 5


def _in_turn(room: Room) -> Sequence[str]:
    return [room.seats[room.step % len(room.seats)]]


def _classroom_order(room: Room) -> Sequence[str]:
    teacher = room.seats[0]
    if room.groups:
        return [group[room.group_steps % len(group)] for group in room.groups]
    if room.regathered or [said.seat for said in room.said] != [teacher]:
        return [teacher]
    text = room.said[0].text
    called = text.startswith("[CallOn]") and _first_named(text, room.seats[1:])
    return [called] if called else room.seats


def _first_named(text: str, students: Sequence[str]) -> str:
    places = {}
    for seat in students:
        name = fold(seat.removeprefix("Student "))
        if name and (found := re.search(bounded(name), fold(text.removeprefix("[CallOn]")))):
            places[seat] = found.start(), -len(name)
    return min(places, key=places.__getitem__, default="")


def _interrogation_order(room: Room) -> Sequence[str]:
    return [room.seats[(0, 1, 0, 2)[room.step % 4]]]


def _tests_first(room: Room) -> Sequence[str]:
    return [room.seats[(room.step - 1) % 2]] if room.step else [room.seats[2]] * TEST_WRITINGS


ORDERS: dict[str, Callable[[Room], Sequence[str]]] = {
    "sequential": _in_turn,
    "random": lambda room: [room.troupe.floor.random.choice(room.seats)],
    "concurrent": lambda room: room.seats,
    "classroom": _classroom_order,
    "prisoner": _interrogation_order,
    "sde_team_given_tests": lambda room: [room.seats[room.step % 3]],
    "sde_team": _tests_first,
}


def _groups_described(room: Room, seat: str) -> str:
    for group in room.groups:
        if seat in group:
            return filled(room.rules.start_prompt, {"receiver_name": ", ".join(group)})
    return room.rules.end_prompt if room.regathered else ""


def faced(room: Room) -> str:
    """The suspect whom the police address in this step. In the first it is both."""
    return room.seats[2 if room.step % 4 > 1 else 1] if room.step > 1 else ""


def _interrogation_described(room: Room, seat: str) -> str:
    """This rule, and not the visibility, is what keeps the suspects apart."""
    police, words = room.seats[0], room.troupe.words
    if seat != police:
        room.receivers[seat] = [seat, police]
        return ""
    suspect = faced(room)
    room.receivers[police] = [suspect] if suspect else None
    return words("police.one", name=suspect) if suspect else words("police.both")


def _place_described(room: Room, seat: str) -> str:
    prompt, place = room.troupe.floor.prompt, room.places.get(seat)
    others = [other for other in room.company(seat) if other != seat]
    lines = [
        room.time and prompt("world.time", time=room.time),
        place and prompt("world.place", place=place, about=""),
        prompt("world.company", names=others) if others else prompt("world.alone"),
    ]
    return "\n".join(filter(None, lines))


DESCRIBERS: dict[str, Callable[[Room, str], str]] = {
    "basic": lambda room, seat: "",
    "classroom": _groups_described,
    "prisoner": _interrogation_described,
    "pokemon": _place_described,
}


def _unchanged(room: Room) -> None:
    """Each seat's own list of receivers stays in force."""


def _oneself(room: Room) -> None:
    room.receivers = {seat: [seat] for seat in room.seats}


def _in_groups(room: Room) -> None:
    room.regathered = False
    if room.groups:
        room.group_steps += 1
        if room.group_steps >= room.rules.num_discussion_turn:
            room.groups, room.regathered = [], True
            room.receivers = dict.fromkeys(room.seats)
    elif len(room.said) == 1 and room.said[0].text.startswith(GROUP_DISCUSS):
        room.groups, room.group_steps = _grouped(room), 0
        room.receivers |= {seat: group for group in room.groups for seat in group}


def _grouped(room: Room) -> list[list[str]]:
    grouping, size = room.rules.grouping, room.rules.student_per_group
    if not isinstance(grouping, str):
        return [[room.seats[index] for index in group] for group in grouping if group]
    students = list(room.seats[1:])
    if grouping == "random":
        room.troupe.floor.random.shuffle(students)
    return [students[start : start + size] for start in range(0, len(students), size)]


def in_one_place(room: Room) -> None:
    room.receivers = {seat: room.company(seat) for seat in room.seats}


VISIBILITIES: dict[str, Callable[[Room], None]] = {
    **dict.fromkeys(("all", "prisoner", "sde_team"), _unchanged),
    "oneself": _oneself,
    "classroom": _in_groups,
    "pokemon": in_one_place,
}
