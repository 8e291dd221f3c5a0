"""The loader's one hook for AgentVerse's configs. The package that reads them loads on demand."""

import logging
import re
from collections.abc import Callable, Mapping
from functools import lru_cache
from pathlib import Path
from typing import Any

from folkmoot.core.errors import InputError, suggest
from folkmoot.scenario.keys import NO_TOPIC
from folkmoot.scenario.references import module_of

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


@lru_cache(maxsize=1000)
def warn_once(text: str, folder: Path) -> None:
    """A server loads the same file again and again."""
    logging.getLogger("folkmoot").warning("%s", text)


def translated(
    tree: Mapping[str, Any], folder: Path | None
) -> tuple[dict[str, Any], list[str], list[str]]:
    """A config's scenario data, its differences and advice on its models. With no `folder`, it
    came from no file, and so may name none."""
    from folkmoot.agentverse.config import translating

    data, differences, advice = translating.translated(tree, folder, module_of)
    return data | {"topic": data["topic"] or NO_TOPIC}, differences, advice


def protocol(keys: Mapping[str, Any], folder: Path) -> Any:
    from folkmoot.agentverse.protocols.registry import protocol_of

    return protocol_of(keys, folder, module_of)


def tool(name: str, *path: str | int) -> Callable[..., Any]:
    from folkmoot.agentverse.protocols.registry import TOOLS

    if name not in TOOLS:
        raise InputError(f'there is no tool "{name}". {suggest(name, TOOLS)}', *path)
    return TOOLS[name]
