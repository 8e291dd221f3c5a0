"""What a parser makes of a reply, and how labels and lists are found in a model's loose text."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

_MARKS = r"[*_`#> \t]{0,12}"
_NUMBER = r"\d{1,3}[.)、](?!\d)"
_ITEM = re.compile(rf"^{_MARKS}{_NUMBER}(.+)", re.MULTILINE)
_BULLET = re.compile(r"^[ \t]*[-*•][ \t]+(.+)", re.MULTILINE)
_SEPARATORS = (r"\s[-–—]+\s|[–—]+|[:：]", "-")


@dataclass(frozen=True, slots=True)
class ParsedReply:
    text: str = ""
    """What others would hear. Empty if the seat keeps quiet."""
    tool: str = ""
    """A tool to use first, with `text` as its input."""
    action: str = ""
    target: str = ""
    """The person or the place that the action is aimed at."""
    agree: bool | None = None
    items: tuple[str, ...] = ()
    scores: Mapping[str, float] = field(default_factory=dict)
    accepted: bool = False
    doubt: str = ""
    """It will do, but is worth asking for once more, with this prompt under `again`."""
    metadata: Mapping[str, Any] = field(default_factory=dict)
    """What a user's parser adds to the message."""


class ParserContext(NamedTuple):
    """What a user's parser may want to know, under the names that it has for them."""

    name: str
    cnt_turn: int
    max_turns: int


class ParserError(Exception):
    """Names the prompt, under `again`, that asks for the reply once more."""

    def __init__(self, form: str, **values: object) -> None:
        super().__init__(form)
        self.form, self.values = form, values


def after(label: str, text: str, until: str = "") -> str | None:
    """What follows `label:`, up to a line that opens with one of `until`. Both are patterns."""
    found = re.search(_opening(label), text, re.IGNORECASE | re.MULTILINE) or re.search(
        rf"(?<![A-Za-z]){_label(label)}", text, re.IGNORECASE
    )
    if not found:
        return None
    rest = text[found.end() :]
    end = until and re.search(rf"\n{_opening(until)}", rest, re.IGNORECASE | re.MULTILINE)
    return (rest[: end.start()] if end else rest).strip()


def _label(label: str) -> str:
    return rf"(?:{label})[*_` \t]{{0,4}}[:：](?:\*\*|__(?=\s))?"


def _opening(label: str) -> str:
    return rf"^{_MARKS}(?:{_NUMBER}|-)?{_MARKS}{_label(label)}"


def listed(text: str) -> tuple[str, ...]:
    """The items of a numbered list, even on one line, or else of a list with bullets."""
    items = _ITEM.findall(text)
    if len(items) <= 1 and len(inline := re.split(rf"(?<!\S){_NUMBER}\s", text)) > 2:
        items = [item.partition("\n")[0] for item in inline[1:]]
    plain = (item.replace("**", "").strip() for item in items or _BULLET.findall(text))
    return tuple(item for item in plain if re.search(r"\w", item))


def pair(item: str) -> tuple[str, str] | None:
    """A name and its text. Only the first separator counts, so the text may hold hyphens."""
    for separator in _SEPARATORS:
        parts = [part.strip() for part in re.split(separator, item, maxsplit=1)]
        if len(parts) == 2 and all(parts):
            return parts[0], parts[1]
    return None
