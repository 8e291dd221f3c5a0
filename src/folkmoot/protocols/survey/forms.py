"""The order in which each respondent sees the questions and their options."""

import random
from collections.abc import Mapping, Sequence
from typing import Any, Literal, NamedTuple, TypeVar

from folkmoot.text.schemas import object_schema

Ordering = Literal["listed", "mirrored", "balanced"]
_Item = TypeVar("_Item")


class Form(NamedTuple):
    """One version of the survey: each question's name and options, in the order shown."""

    questions: tuple[tuple[str, tuple[Any, ...]], ...]

    def schema(self, fields: Mapping[str, dict[str, Any]]) -> dict[str, Any]:
        return object_schema(
            {
                name: fields[name] | ({"enum": list(options)} if options else {})
                for name, options in self.questions
            }
        )


def orders_of(items: Sequence[_Item], ordering: Ordering) -> list[tuple[_Item, ...]]:
    """The orders to hand out in turn.

    Balanced ones are a Williams design: each item is in each place, and straight after each other
    item, equally often.
    """
    size = len(items)
    if ordering == "listed" or size < 2:
        return [tuple(items)]
    if ordering == "mirrored":
        return [tuple(items), tuple(reversed(items))]
    zigzag = [(place + 1) // 2 if place % 2 else -(place // 2) for place in range(size)]
    square = [tuple(items[(step + shift) % size] for step in zigzag) for shift in range(size)]
    return square + [row[::-1] for row in square if size % 2]


def deal_forms(
    seats: Sequence[str],
    fields: Mapping[str, dict[str, Any]],
    questions: Ordering,
    options: Ordering,
    seed: int,
) -> dict[str, Form]:
    """Each order goes to the same number of seats, give or take one. Who gets which is drawn."""

    def dealt(items: Sequence[Any], ordering: Ordering, purpose: str) -> dict[str, tuple[Any, ...]]:
        orders = orders_of(items, ordering)
        drawn = random.Random(f"{seed}/{purpose}").sample(seats, len(seats))
        return {seat: orders[place % len(orders)] for place, seat in enumerate(drawn)}

    shown = {}
    for name, field in fields.items():
        listed = field.get("enum", ())
        plain = not any(isinstance(option, dict | list) for option in listed)
        # A scale makes no sense out of order, so it is only ever turned round.
        is_scale = all(isinstance(option, int | float) for option in listed)
        ordering = "mirrored" if is_scale and options == "balanced" else options
        shown[name] = dealt(listed if plain else (), ordering, f"options/{name}")
    names = dealt([*fields], questions, "questions")
    return {seat: Form(tuple((name, shown[name][seat]) for name in names[seat])) for seat in seats}
