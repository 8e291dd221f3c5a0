"""Checks what a protocol hands to the Floor, before any of it reaches a prompt or the log."""

from collections.abc import Iterable, Sequence
from typing import Any

from folkmoot.core.codec import as_json, valid_text
from folkmoot.core.errors import InputError
from folkmoot.engine.agent import Agent


def listed(items: Any) -> list[Any]:
    return [items] if isinstance(items, str | Agent) else list(items)


def checked_exhibits(texts: Sequence[str]) -> list[str]:
    return [valid_text(text) for text in listed(texts) if text.strip()]


def checked_options(options: Iterable[str]) -> list[str]:
    choices = listed(options)
    named = all(isinstance(choice, str) and choice.strip() for choice in choices)
    if not choices or not named or len(set(choices)) != len(choices):
        raise InputError(f"options must be one or more different texts, not {choices!r:.80}.")
    return [valid_text(choice) for choice in choices]


def checked_json(value: Any, what: str) -> Any:
    try:
        return as_json(value)
    except TypeError as error:
        raise InputError(f"{what} must hold only JSON values: {error}") from None
