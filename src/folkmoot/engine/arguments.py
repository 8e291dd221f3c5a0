"""Checks what a protocol hands to the Floor, before any of it reaches a prompt or the log."""

import inspect
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial
from typing import Any

from folkmoot.core.arguments import listed
from folkmoot.core.codec import valid_text
from folkmoot.core.errors import InputError
from folkmoot.seats.ask import Ask
from folkmoot.seats.cast import Cast
from folkmoot.text.authorship import Framed, quoted
from folkmoot.text.schemas import Shape


def checked_exhibits(texts: Sequence[str]) -> list[str]:
    shown = [text for text in listed(texts) if text.strip()] if texts else []
    return [valid_text(str(text) if isinstance(text, Framed) else quoted(text)) for text in shown]


def checked_options(options: Iterable[str]) -> list[str]:
    choices = listed(options)
    named = all(isinstance(choice, str) and choice.strip() for choice in choices)
    if not choices or not named or len(set(choices)) != len(choices):
        raise InputError(f"options must be one or more different texts, not {choices!r:.80}.")
    return [valid_text(choice) for choice in choices]


def each_seats_ask(
    cast: Cast, seats: Sequence[str], ask: "partial[Ask]", cue: Any, schema: Any, audience: Any
) -> list[Ask]:
    """The cue, the schema and the audience may each be one for all, or one for each."""
    shape_for, asks = _shapes(schema), []
    shared = None if isinstance(audience, Mapping) else cast.audience(audience)
    for seat in seats:
        words = cue.get(seat) if isinstance(cue, Mapping) else cue
        if not words or not words.strip():
            words = cast.plain_cue(seat)
        hearers = audience.get(seat) if isinstance(audience, Mapping) else shared
        hearers = cast.audience(hearers, seat) if ask.keywords["remember"] else (seat,)
        asks.append(_limited(cast, ask(seat, valid_text(words), shape_for(seat), hearers)))
    return asks


def _limited(cast: Cast, ask: Ask) -> Ask:
    """A seat's own limit on words is for its plain speeches, unless the protocol lifts it."""
    own = cast.agents[ask.seat].max_words
    if own and ask.max_words != 0 and ask.remember and not ask.shape:
        ask.max_words = min(own, ask.max_words or own)
    if ask.max_words:
        ask.cue += "\n" + cast.wording_of(ask.seat)("rule.length", limit=ask.max_words)
    return ask


def _shapes(schema: Any) -> Callable[[str], Shape | None]:
    """Each seat's shape, made once for each different schema."""
    if not inspect.isfunction(schema) and not inspect.ismethod(schema):
        shared = None if schema is None else Shape(schema)
        return lambda _: shared
    made: dict[int, tuple[Any, Shape]] = {}

    def shape_for(seat: str) -> Shape | None:
        if (own := schema(seat)) is None:
            return None
        if id(own) not in made:
            made[id(own)] = own, Shape(own)
        return made[id(own)][1]

    return shape_for
