"""Writes an AgentVerse config out as a scenario file that a person can read and edit."""

import io
import os
import textwrap
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.error import YAMLError
from ruamel.yaml.scalarstring import LiteralScalarString

from folkmoot.core.errors import InputError
from folkmoot.core.named_files import located
from folkmoot.scenario import importing
from folkmoot.scenario.estimating import estimate
from folkmoot.scenario.keys import NO_TOPIC
from folkmoot.scenario.sources import document_of, imported

_WORTH_A_NAME = 120


def converted(source: str, home: Path | None, topic: str | None, model: str | None) -> str:
    """The file's text. If it will be kept in `home`, a parser's path starts from there."""
    document, folder = document_of(source)
    if not importing.recognises(document.tree):
        raise InputError(
            f'{document.name} is not an AgentVerse config, which has "environment" and "agents". '
            "A scenario file needs no converting."
        )
    scenario, differences = imported(document, folder)
    estimate(scenario := scenario.amended(topic=topic, model=model))
    data, notes = scenario.data, [*differences, *(() if model else scenario.model_advice)]
    for part in data["protocol"]["parts"].values():
        file, mark, name = part.get("output_parser", "").partition(".py:")
        if mark:
            file = Path(os.path.relpath(located(file, folder), home or folder)).as_posix()
            part["output_parser"] = f"{file}{mark}{name}"
            notes.append(f"It needs {file}.py, a path that starts from this file's folder.")
    if data["topic"] == NO_TOPIC:
        notes.append("It has no topic. Write one below, or pass --topic.")
    lines = ["Converted from an AgentVerse config. Each seat's prompt is under protocol.parts."]
    for note in dict.fromkeys(notes):
        printable = "".join(each if each.isprintable() else " " for each in note)
        lines += textwrap.wrap(printable, 98, initial_indent="- ", subsequent_indent="  ")
    return as_yaml(data, lines)


def as_yaml(data: Any, comments: list[str]) -> str:
    return "".join(f"# {line}\n" for line in comments) + "\n" + _dumped(_with_blocks(data, {}))


def _with_blocks(value: Any, blocks: dict[str, Any]) -> Any:
    """`value` with texts of several lines as literal blocks. A long one that recurs is an alias."""
    if isinstance(value, dict):
        return {key: _with_blocks(inner, blocks) for key, inner in value.items()}
    if isinstance(value, list):
        return [_with_blocks(inner, blocks) for inner in value]
    if not isinstance(value, str) or "\n" not in value.strip():
        return value
    if value in blocks and len(value) > _WORTH_A_NAME:
        blocks[value].yaml_set_anchor(f"text{list(blocks).index(value) + 1}")
    elif _survives(block := LiteralScalarString(value)):
        blocks[value] = block
    return blocks.get(value, value)


def _survives(block: str) -> bool:
    """A block cannot hold every character, nor every kind of space at its start."""
    sample = {"a": [{"b": block}], "c": 1}
    try:
        return bool(YAML(typ="safe", pure=True).load(_dumped(sample)) == sample)
    except YAMLError:
        return False


def _dumped(data: Any) -> str:
    writer, text = YAML(), io.StringIO()
    writer.width = 10**6
    writer.indent(mapping=2, sequence=4, offset=2)
    writer.dump(data, text)
    return text.getvalue()
