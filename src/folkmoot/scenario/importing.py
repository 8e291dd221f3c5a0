"""The loader's one hook for AgentVerse's configs. The package that reads them loads on demand."""

import logging
import re
from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

from folkmoot.core.errors import InputError, suggest

if TYPE_CHECKING:
    from folkmoot.scenario.reading import Document
    from folkmoot.scenario.scenario import Scenario

PREFIX = "agentverse:"
"""Of the protocols and the tool that a translated config names."""


def may_alias_ahead(text: str) -> bool:
    """Tutorials write configs whose anchors come last."""
    return bool(re.search(r"^environment *:", text, re.MULTILINE))


def recognises(tree: object) -> bool:
    if not isinstance(tree, Mapping) or "environment" not in tree or "protocol" in tree:
        return False
    typed = isinstance(tree["environment"], Mapping) and "env_type" in tree["environment"]
    return typed or "topic" not in tree


def provides(name: object) -> bool:
    return isinstance(name, str) and name.startswith(PREFIX)


def imported(document: "Document", folder: Path) -> "tuple[Scenario, list[str]]":
    """A config's file as a scenario, and how that differs, which is also logged."""
    from folkmoot.agentverse.config.translating import translated
    from folkmoot.scenario.scenario import Scenario

    try:
        data, differences, advice = translated(document.tree, folder)
    except InputError as error:
        raise document.blame_shape(error) from None
    try:
        scenario = Scenario.of(data, folder)
    except InputError as error:
        raise InputError(f"{document.name}: {error}") from None
    if differences:
        lines = [f"{document.name} is read as an AgentVerse config. Note:", *differences]
        warn_once("\n- ".join(lines), folder)
    return replace(scenario, model_advice=tuple(advice)), differences


@lru_cache(maxsize=1000)
def warn_once(text: str, folder: Path) -> None:
    """A server loads the same file again and again."""
    logging.getLogger("folkmoot").warning("%s", text)


def as_text(file: Path) -> str:
    from folkmoot.agentverse.config.converting import converted

    return converted(str(file), None, None, None)


def as_data(tree: Mapping[str, Any]) -> dict[str, Any]:
    """A config that came from no file, and so may name none."""
    from folkmoot.agentverse.config.translating import translated

    return translated(tree, None).data


def protocol(keys: Mapping[str, Any], folder: Path) -> Any:
    from folkmoot.agentverse.config.translating import protocol_of

    return protocol_of(keys, folder)


def tool(name: str, *path: str | int) -> Callable[..., Any]:
    from folkmoot.agentverse.config.translating import TOOLS

    if name not in TOOLS:
        raise InputError(f'there is no tool "{name}". {suggest(name, TOOLS)}', *path)
    return TOOLS[name]


def runs_code(keys: Mapping[str, Any]) -> bool:
    from folkmoot.agentverse.config import translating

    return translating.runs_code(keys)
