"""Writes changed keys back into a scenario's text, and keeps its comments."""

import io
import re
from contextlib import suppress
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.error import YAMLError

from folkmoot.core.errors import InputError
from folkmoot.scenario.checking import checked
from folkmoot.scenario.converting import as_yaml
from folkmoot.scenario.reading import parsed

_COMMENT = re.compile(r"(?:^| )# ?(.*)", re.MULTILINE)


def keys_in(text: str) -> dict[str, Any]:
    """A scenario's text as plain data. Nothing is loaded. Raises InputError."""
    return checked(parsed(text.encode(), "scenario.yaml", ".yaml").tree)[0]


def rewritten(text: str, keys: dict[str, Any]) -> str:
    """Text that says `keys`. A comment that cannot stay in its place goes to the top."""
    written = as_yaml(keys, []).lstrip()
    with suppress(InputError, YAMLError):
        before, wanted = keys_in(text), keys_in(written)
        if before == wanted:
            return text
        # A change to an anchor, or to what was merged from one, reaches other places too.
        if keys_in(edited := _edited(text, before, keys)) == wanted:
            written = edited
    lost = [line for line in _COMMENT.findall(text) if line not in written]
    return "".join(f"# {line}\n" for line in lost) + written


def _edited(text: str, before: dict[str, Any], keys: dict[str, Any]) -> str:
    editor, edited = YAML(), io.StringIO()
    editor.preserve_quotes, editor.width = True, 10**6
    editor.indent(mapping=2, sequence=4, offset=2)
    editor.dump(_changed(editor.load(text), before, keys), edited)
    return edited.getvalue()


def _changed(node: Any, before: Any, after: Any) -> Any:
    """`node` says `before`. Only the parts that differ are touched."""
    if before == after:
        return node
    if all(isinstance(each, dict) for each in (node, before, after)):
        for key in before.keys() - after.keys():
            node.pop(key, None)
        for key, value in after.items():
            if key not in before or before[key] != value:
                node[key] = _changed(node.get(key), before.get(key, ()), value)
        return node
    if all(isinstance(each, list) for each in (node, before, after)) and len(before) <= len(after):
        for at, value in enumerate(after[: len(before)]):
            node[at] = _changed(node[at], before[at], value)
        node.extend(after[len(before) :])
        return node
    return after
