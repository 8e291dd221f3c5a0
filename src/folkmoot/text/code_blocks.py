"""Finds the fenced code blocks in a text, as Markdown reads them."""

import io
import re
from functools import cache
from itertools import accumulate, pairwise
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from markdown_it import MarkdownIt

_AFTER_WORDS = re.compile(r"\A[ \t]*+[^`]++(?=`{3,}+ ?[\w+-]*+\s*+\Z)")
"""Models also put a fence at the end of a line, as in "Here it is: ```python"."""
_INDENT = re.compile(r"^[ \t]*+(?=```|~~~)", re.MULTILINE)


class CodeBlock(NamedTuple):
    language: str
    code: str
    """Without the margin of its opening fence."""
    start: int
    end: int
    """With `start`, where the block and its fences lie in the text."""
    closed: bool

    @property
    def may_be_python(self) -> bool:
        return self.language.lower() in ("", "py", "python", "python3")


def code_blocks(text: str) -> list[CodeBlock]:
    """Each block, in order. One that is never closed runs to the end of the text."""
    if "```" not in text and "~~~" not in text:
        return []
    lines = io.StringIO(text, newline="").readlines()
    offsets = [0, *accumulate(map(len, lines))]
    # Markdown would take an indented fence for code, so the first one sets the margin.
    indent = found[0] if (found := _INDENT.search(text)) else ""
    strict = (_AFTER_WORDS.sub("", line).removeprefix(indent).rstrip() for line in lines)
    blocks = []
    for token in _parser().parse("".join(f"{line}\n" for line in strict)):
        if token.type == "fence" and token.map:
            first, after = token.map
            last = first + 1 + token.content.count("\n")
            body = lines[first + 1 : last]
            if last < after and (words := lines[last].partition(token.markup)[0]).strip("> \t"):
                body.append(f"{words}\n")
            lead = lines[first].partition(token.markup)[0]
            margin = lead[: len(lead) - len(lead.lstrip("> \t"))]
            code = "".join(line.removeprefix(margin) for line in body)
            language = "".join(re.findall(r"\A\s*([\w+-]+)", token.info))
            start = offsets[first] + len(lead)
            blocks.append(CodeBlock(language, code, start, offsets[after], last < after))
    return blocks


def split_at_code(text: str) -> list[str]:
    """The whole text in pieces: prose at the even places, and fenced blocks at the odd ones."""
    edges = [edge for block in code_blocks(text) for edge in (block.start, block.end)]
    return [text[start:end] for start, end in pairwise([0, *edges, len(text)])]


@cache
def _parser() -> "MarkdownIt":
    from markdown_it import MarkdownIt

    # The rule for block quotations can take quadratic time. Their `>` counts as words.
    return MarkdownIt("zero").enable(["fence", "code", "list"])
