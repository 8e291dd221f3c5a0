"""Escapes and shortens text from models and users, so that it is safe to display."""

import json
import re
from collections.abc import Sequence
from typing import Any

from folkmoot.text.escaping import UNSEEN, visible

_RAW_IN_JSON = re.compile(f"[{UNSEEN}]")
_BEYOND_ASCII = re.compile(r"[^\x00-\x7e]")
_MOST_NAMES = 6


def one_line(text: str) -> str:
    return re.sub(r"\s*[\n\t]\s*", " ", visible(text)).strip()


def safe_json(line: str, *, ascii_only: bool = False) -> str:
    """The same JSON value, with escapes for what a terminal or a line reader would act on."""
    unsafe = _BEYOND_ASCII if ascii_only else _RAW_IN_JSON
    return unsafe.sub(lambda found: json.dumps(found[0])[1:-1], line)


def as_text(value: Any) -> str:
    """A result or a tracked value: text as it is, and anything else as JSON."""
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False, indent=2)


def brief(text: str, most: int) -> str:
    """`text` on one line, cut to `most` characters."""
    # Runs of space are dropped first, since searching them for a line break takes squared time.
    line = one_line(" ".join(text.split()))
    return line if len(line) <= most else f"{line[: most - 3].rstrip()}..."


def some_names(names: Sequence[str]) -> str:
    if len(names) <= _MOST_NAMES + 1:
        return ", ".join(names)
    return f"{', '.join(names[:_MOST_NAMES])} and {len(names) - _MOST_NAMES:,} others"


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
