"""A memo as one HTML page."""

from collections.abc import Callable, Iterator, Sequence
from functools import cache
from itertools import groupby
from pathlib import Path

from folkmoot.memo.document import Block, Memo, Prose
from folkmoot.report.standalone import standalone


def memo_as_html(memo: Memo) -> str:
    return _template("memo_page.html")(memo=memo)


def memo_as_fragment(memo: Memo) -> str:
    """Its body alone, for a page that has its own styles."""
    return _template("memo_body.html")(memo=memo)


def _statements(blocks: Sequence[Block]) -> Iterator[tuple[bool, list[Block]]]:
    """Runs of blocks, and whether each is a quoted statement."""
    for quoted, run in groupby(blocks, lambda each: isinstance(each, Prose) and each.quoted):
        yield quoted, list(run)


@cache
def _template(name: str) -> Callable[..., str]:
    return standalone(
        Path(__file__).with_name(name),
        Path(__file__).with_suffix(".css"),
        statements=_statements,
        shape=lambda block: type(block).__name__,
    )
