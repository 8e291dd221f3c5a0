"""Finds the function behind a rule's name."""

from collections.abc import Callable, Mapping
from typing import Any

from folkmoot.core.errors import InputError, suggest
from folkmoot.core.options import Text

ENTRY_POINTS = "folkmoot.rules"
Choice = Text | Callable[..., Any]
"""A built-in's name, an entry point's name, or a function; in a file, `file.py:function`."""


def rule(choice: Any, built_in: Mapping[str, Any], key: str) -> Any:
    if not isinstance(choice, str):
        return choice
    if choice in built_in:
        return built_in[choice]
    from importlib.metadata import entry_points

    installed = entry_points(group=ENTRY_POINTS)
    if choice not in installed.names:
        hint = suggest(choice, [*built_in, *installed.names, "file.py:function"])
        raise InputError(f'there is no {key} "{choice}". {hint}', key)
    try:
        return installed[choice].load()
    except Exception as error:
        raise InputError(f'the installed rule "{choice}" cannot be loaded: {error}', key) from error
