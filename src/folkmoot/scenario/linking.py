"""Puts functions in place of `file.py:name`, and the scenario's folder before its paths."""

import re
from collections.abc import Mapping
from dataclasses import is_dataclass, replace
from pathlib import Path
from typing import Any

from folkmoot.core.conforming import hints_of, wanted_by
from folkmoot.core.named_files import located
from folkmoot.models import ModelSpec
from folkmoot.scenario import importing
from folkmoot.scenario.references import resolve
from folkmoot.seats.memory import Memory
from folkmoot.tools.documents import DocumentOptions
from folkmoot.tools.options import ToolOptions

# Narrow, since the same key may take a template or a document's path.
_REFERENCE = re.compile(r"[^{}\n]*\.py *: *[^\s{}/\\]*", re.IGNORECASE)


def linked(value: Any, kind: Any, folder: Path, *path: str | int) -> Any:
    """`value`, with each reference resolved where its type, `kind`, allows a function."""
    wanted = wanted_by(kind)
    if wanted.record is ModelSpec:
        return anchored(value, folder)
    if isinstance(value, str) and wanted.function and _REFERENCE.fullmatch(value):
        return resolve(value, folder, *path)
    if path[:1] == ("tools",) and wanted.function and importing.provides(value):
        return importing.tool(value, *path)
    if is_dataclass(value) and not isinstance(value, type):
        return replace(value, **linked(vars(value), type(value), folder, *path))
    if isinstance(value, Mapping):
        hints = hints_of(wanted.record)[0] if wanted.record else {}
        return {
            key: linked(inner, hints.get(key, wanted.value), folder, *path, key)
            for key, inner in value.items()
        }
    if isinstance(value, list):
        return [linked(item, wanted.item, folder, *path, at) for at, item in enumerate(value)]
    return value


def anchored(model: Any, folder: Path) -> Any:
    """The model with any relative `local:` file, its fallbacks' too, taken from `folder`."""
    if isinstance(model, ModelSpec):
        spares = [anchored(spare, folder) for spare in model.fallback]
        return replace(model, name=anchored(model.name, folder), fallback=spares)
    if not (
        isinstance(model, str) and model.startswith("local:") and model[-5:].lower() == ".gguf"
    ):
        return model
    from folkmoot.models.embedded.catalog import find_source

    file = located(model.removeprefix("local:"), folder)
    return f"local:{file}" if file.parent.is_dir() or not find_source(model).repo else model


def placed_documents(entry: Any, folder: Path, *path: str | int) -> Any:
    if isinstance(entry, list):
        return [placed_documents(each, folder, *path, at) for at, each in enumerate(entry)]
    if isinstance(entry, DocumentOptions):
        if isinstance(entry.retriever, str):
            resolve(entry.retriever, folder, *path, "retriever")  # Says what form it must have.
        return replace(entry, paths=placed_documents(entry.paths, folder))
    # An address is left as it is, for the error that says how to read a page.
    if isinstance(entry, str) and not entry.startswith(("http:", "https:")):
        return str(located(entry, folder))
    return entry


def placed_tools(tools: Any, folder: Path) -> list[Any]:
    return [
        replace(tool, cwd=str(located(tool.cwd or ".", folder)))
        if isinstance(tool, ToolOptions) and tool.command
        else tool
        for tool in (tools if isinstance(tools, list) else [tools])
    ]


def check_memory(memory: Any, folder: Path) -> None:
    kind = memory.type if isinstance(memory, Memory) else memory
    if isinstance(kind, str) and ":" in kind:
        resolve(kind, folder, "memory", "type")  # Says what form it must have.
