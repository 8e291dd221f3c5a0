"""A memo as Markdown."""

import re
from collections.abc import Iterator, Sequence

from folkmoot.memo.document import Block, Code, Heading, Memo, MemoTable, Prose, Span
from folkmoot.text.escaping import markdown_code, markdown_fence, markdown_text

_OPENS_A_BLOCK = re.compile(r"\A(?:(?=[-+>=])|\d+(?=[.)](?:\s|\Z)))")
_WRAPPERS = {"bold": "**", "italic": "*"}


def memo_as_markdown(memo: Memo) -> str:
    parts, previous = [f"# {markdown_text(memo.title)}"], None
    for block in memo.blocks:
        parts += _joint(previous, block), _block(block)
        previous = block
    for number, source in enumerate(memo.sources, 1):
        parts += (
            "\n" if number > 1 else "\n\n",
            f"{number}. {_opening(markdown_text(source.place))}",
        )
        parts += (f"\n    > {_opening(markdown_text(each))}" for each in source.excerpts)
    return "".join(parts) + "\n"


def _joint(before: Block | None, after: Block) -> str:
    if not (isinstance(before, Prose) and isinstance(after, Prose)):
        return "\n\n"
    if before.depth and after.marker and before.quoted == after.quoted:
        return "\n"
    return "\n>\n" if before.quoted and after.quoted else "\n\n"


def _block(block: Block) -> str:
    if isinstance(block, Heading):
        return f"{'#' * block.level} {markdown_text(block.text)}"
    if isinstance(block, Code):
        return markdown_fence(block.text)
    if isinstance(block, MemoTable):
        return "\n".join(_table(block))
    text = _opening(_line(block.spans))
    text = {"lead": f"**{text}**", "note": f"*{text}*", "warning": f"**{text}**"}.get(
        block.kind, text
    )
    indent = "    " * (block.depth - bool(block.marker))
    return f"{'> ' * block.quoted}{indent}{block.marker}{' ' * bool(block.marker)}{text}"


def _table(table: MemoTable) -> Iterator[str]:
    for number, row in enumerate(table.rows):
        yield f"| {' | '.join(_line(cell, in_table=True) for cell in row)} |"
        if not number:
            yield "|---|" + ("--:|" if table.numeric else "---|") * (len(row) - 1)


def _opening(text: str) -> str:
    return _OPENS_A_BLOCK.sub(r"\g<0>\\", text.strip())


def _line(spans: Sequence[Span], *, in_table: bool = False) -> str:
    line = ""
    for span in spans:
        text = markdown_text(span.text)
        if span.style in ("source", "remark"):
            joined = (" ", "", "]") if span.style == "source" else (" ", "")
            line += f"{' ' * (line[-1:] not in joined)}[{text}]"
        elif span.style == "code" and not in_table:
            line += markdown_code(span.text)
        elif (wrapper := _WRAPPERS.get(span.style)) and text.strip():
            line += text.replace(text.strip(), f"{wrapper}{text.strip()}{wrapper}", 1)
        else:
            # After a number in brackets, these would make a link of it.
            line += "\\" * (line.endswith("]") and text[:1] in ("(", ":")) + text
    return line
