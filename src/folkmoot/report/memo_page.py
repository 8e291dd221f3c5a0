"""A memo as one HTML page."""

from collections.abc import Callable, Iterator, Sequence
from functools import cache
from itertools import groupby
from pathlib import Path

from folkmoot.memo.document import Block, Memo, Prose
from folkmoot.report.standalone import standalone


def memo_as_html(memo: Memo) -> str:
    return _page()(memo=memo)


def _statements(blocks: Sequence[Block]) -> Iterator[tuple[bool, list[Block]]]:
    """Runs of blocks, and whether each is a quoted statement."""
    for quoted, run in groupby(blocks, lambda each: isinstance(each, Prose) and each.quoted):
        yield quoted, list(run)


@cache
def _page() -> Callable[..., str]:
    return standalone(
        Path(__file__).with_suffix(".html"),
        statements=_statements,
        shape=lambda block: type(block).__name__,
    )
