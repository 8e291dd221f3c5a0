"""Escapes text from models and users, so that it stays text on a screen and in Markdown."""

import re

# Besides C0 and C1: what reorders text, what ends a line unseen, and lone surrogates.
UNSEEN = r"\x7f-\x9f\u061c\u200e\u200f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff"
_CONTROLS = re.compile(rf"[\x00-\x08\x0b-\x1f{UNSEEN}]")
# An underscore inside a word, as in max_tokens, emphasises nothing.
_MARKUP = re.compile(r"[\\`*\[\]<#|~]|&(?=#?\w+;)|(?<![^\W_])_|_(?![^\W_])")


def visible(text: str) -> str:
    """`text` with every control but the newline and the tab spelt out, as in `\\x1b`."""
    return _CONTROLS.sub(lambda found: ascii(found[0])[1:-1], text.replace("\r\n", "\n"))


def markdown_text(line: str) -> str:
    return _MARKUP.sub(r"\\\g<0>", line)


def markdown_code(line: str) -> str:
    ticks = "`" * max([1, *(len(run) + 1 for run in re.findall("`+", line))])
    gap = " " if "`" in line else ""
    return f"{ticks}{gap}{line}{gap}{ticks}"


def markdown_fence(text: str, language: str = "text") -> str:
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    return f"{fence}{language}\n{text}\n{fence}"
