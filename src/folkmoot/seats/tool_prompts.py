"""How tools appear in a prompt: as the service's own calls, or as typed answers and plain text."""

import json
import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from folkmoot.citations.numbering import labelled
from folkmoot.core.codec import as_json, encode
from folkmoot.core.events import Call, ToolResult
from folkmoot.core.model import Model, ToolCall, ToolSpec, Turn
from folkmoot.core.passages import Passage
from folkmoot.seats.context import TurnContext
from folkmoot.text.authorship import continued, defused, one_line, quoted
from folkmoot.text.schemas import object_schema, objects_in
from folkmoot.text.templates import Wording

NO_TOOL = "none"
_LABEL = re.compile(r"^\s*\[S\d+\]", re.MULTILINE)


def take_in(turn: TurnContext, call: Call, results: Sequence[ToolResult]) -> None:
    """Add a reply's tool calls and their results to the turn's prompt."""
    history = turn.draft.history
    history.sources = history.sources.copy()
    turn.draft.work += _laid_out(call, results, history.sources, turn.model, turn.words)
    turn.results.extend(results)


def _laid_out(
    call: Call,
    results: Sequence[ToolResult],
    sources: dict[str, Passage],
    model: Model,
    words: Wording,
) -> list[Turn]:
    """A reply's calls and their results. New passages are numbered, and added to `sources`."""
    shown = [_shown(result, sources, model, words) for result in results]
    images = [result.images if model.takes_images else () for result in results]
    if not model.takes_tools:
        # Not as the seat's own turn: a weak model that has "said" JSON goes on saying it aloud.
        told = (
            words("tool.result", name=result.name, arguments=result.arguments, text=text)
            for result, text in zip(results, shown, strict=True)
        )
        return [Turn("user", tuple(told), images=sum(images, ()))]
    calls = tuple(ToolCall(result.id, result.name, result.arguments) for result in results)
    return [
        Turn("assistant", (), calls=calls, carry=call.carry),
        *(
            Turn("tool", (text,), answers=result.id, images=pictures)
            for result, text, pictures in zip(results, shown, images, strict=True)
        ),
    ]


def _shown(result: ToolResult, sources: dict[str, Passage], model: Model, words: Wording) -> str:
    # In a turn of its own, a tool's text stays as it is, so that a seat can write it back.
    apart = model.takes_tools and not result.passages and not _LABEL.search(result.text)
    text = result.text and (defused if apart else quoted)(result.text)
    parts = [words("tool.error", text=continued(result.text)) if result.error else text]
    parts += (under_label(*each) for each in labelled(result.passages, sources))
    if result.images and not model.takes_images:
        parts.append(words("tool.unseen", count=len(result.images)))
    return "\n\n".join(filter(None, parts)) or words("tool.nothing")


def under_label(label: str, passage: Passage) -> str:
    origin = ", ".join(filter(None, (passage.source, passage.location)))
    return f"[{label}] {one_line(origin)}\n{quoted(passage.text)}"


def menu(tools: Sequence[ToolSpec]) -> str:
    return "\n".join(line for tool in tools for line in _described(tool))


def _described(tool: ToolSpec) -> Iterator[str]:
    """In words where that says it all, since a weak model repeats any JSON that it is shown."""
    yield f"- {tool.name}: {tool.description}"
    for name, kind in tool.parameters.get("properties", {}).items():
        plain = isinstance(kind, Mapping) and kind.keys() <= {"type", "description", "title"}
        if plain and "type" in kind:
            yield f"  {name} ({kind['type']}) {kind.get('description', '')}".rstrip()
        else:
            yield f"  {name} {encode(kind)}"
    if shared := tool.parameters.get("$defs"):
        yield f"  $defs {encode(shared)}"


def choice_schema(tools: Sequence[ToolSpec], *, optional: bool, first: bool) -> dict[str, Any]:
    """One call, as a typed answer."""
    shared: dict[str, Any] = {}
    options = []
    for tool in tools:
        parameters = as_json(tool.parameters)
        shared |= parameters.pop("$defs", {})
        name = {"type": "string", "enum": [tool.name]}
        options.append(object_schema({"tool": name, "arguments": parameters}))
    if optional:
        # Weak models lean to the first option: at first a tool, and after that stopping.
        done = object_schema({"tool": {"type": "string", "enum": [NO_TOOL]}})
        options.insert(len(options) if first else 0, done)
    return object_schema({"call": {"anyOf": options}}) | ({"$defs": shared} if shared else {})


def read_choice(text: str, identity: str) -> ToolCall | None:
    """Read loosely: a wrong name or argument is then answered with an error, as a real call is."""
    for found in objects_in(text):
        inner = found.get("call", found)
        if isinstance(inner, Mapping) and isinstance(
            name := inner.get("tool", inner.get("name")), str
        ):
            arguments = inner.get("arguments", inner.get("parameters", {}))
            written = (
                arguments
                if isinstance(arguments, str)
                else json.dumps(arguments, ensure_ascii=False)
            )
            return (
                None
                if name.casefold() == NO_TOOL
                else ToolCall(identity, *as_json([name, written]))
            )
    return None


def search_for(tool: ToolSpec, query: str, identity: str) -> ToolCall:
    """The call that a seat should have made, and would not."""
    argument = next(iter(tool.parameters.get("properties", ())), "query")
    return ToolCall(identity, tool.name, encode({argument: query[:300]}))
