"""Reads a speaker's Markdown into blocks that can hold no heading, link, image or HTML."""

import re
from collections.abc import Iterator, Sequence
from functools import cache
from typing import TYPE_CHECKING, Any

from folkmoot.memo.document import Block, Code, Heading, MemoTable, Prose, Span
from folkmoot.text.escaping import visible

if TYPE_CHECKING:
    from markdown_it import MarkdownIt
    from markdown_it.token import Token

_DEEPEST = 20
"""The nesting at which the parser stops looking."""
_STYLES = {"strong": "bold", "em": "italic"}
_OWN = re.compile("\ue001(source|remark):([^\ue002]*)\ue002")
_BOLD_WITH_STOP = re.compile(r"\*\*([^*\n]{1,200})([：，。；！？])\*\*(?=\w)")
"""Markdown does not end bold text there, though every writer of Chinese expects it to."""
OWN_MARKS = re.compile("[\ue001\ue002]")


def own(style: str, text: str) -> str:
    """A source's number or a remark, in a form that passes through a speaker's Markdown."""
    return f"\ue001{style}:{text}\ue002"


def blocks_of(text: str, *, quoted: bool = False, headings: bool = False) -> list[Block]:
    """With `headings`, those of the text become the memo's lowest. Otherwise they are only bold."""
    tokens = _parser().parse(text := _BOLD_WITH_STOP.sub(r"**\1**\2", visible(text)))
    if any(token.level >= _DEEPEST - 1 for token in tokens):
        return [Prose(list(_spans_of(" ".join(text.split()), "")), quoted=quoted)]
    blocks, rows = list[Block](), list[list[Sequence[Span]]]()
    depth, marker, inside = 0, "", ""
    for token in tokens:
        if token.type == "list_item_open":
            marker = f"{token.info}." if token.info else "-"
        elif token.tag in ("ul", "ol"):
            depth += token.nesting
        elif token.type == "tr_open":
            rows.append([])
        elif token.type == "table_close":
            blocks.append(MemoTable(rows))
            rows = []
        elif token.type == "fence":
            blocks.append(Code(_OWN.sub(r"[\2]", token.content).rstrip("\n")))
        elif token.type != "inline":
            inside = token.type
        elif rows:
            rows[-1].append(next(_lines(token, ""), []))
        elif inside == "heading_open" and headings and not _OWN.search(token.content):
            blocks.append(Heading("".join(s.text for line in _lines(token, "") for s in line), 3))
        else:
            for line in _lines(token, "bold" if inside == "heading_open" else ""):
                blocks.append(Prose(line, marker=marker, depth=depth, quoted=quoted))
                marker = ""
    return blocks


def _lines(inline: "Token", style: str) -> Iterator[list[Span]]:
    line, styles, address = list[Span](), [style], ""
    for token in inline.children or ():
        if token.tag == "br":
            yield from filter(None, [line])
            line = []
        elif token.tag in _STYLES:
            styles = [*styles, _STYLES[token.tag]] if token.nesting > 0 else styles[:-1]
        elif token.type == "link_open":
            address = "" if token.markup == "autolink" else f" ({token.attrGet('href')})"
        else:
            text = address if token.type == "link_close" else token.content
            line += _spans_of(text, "code" if token.type == "code_inline" else styles[-1])
    yield from filter(None, [line])


def _spans_of(text: str, style: Any) -> Iterator[Span]:
    parts: list[Any] = _OWN.split(text)
    for at in range(0, len(parts), 3):
        if parts[at]:
            yield Span(parts[at], style)
        if at + 2 < len(parts):
            yield Span(parts[at + 2], parts[at + 1])


@cache
def _parser() -> "MarkdownIt":
    from markdown_it import MarkdownIt

    # With no entities, no text can spell out the marks of `own`. Indented text is rarely code.
    parser = MarkdownIt("commonmark", {"html": False, "maxNesting": _DEEPEST}).enable("table")
    return parser.disable(["entity", "image", "reference", "code"])
