"""The `read_page` tool."""

from collections.abc import Sequence
from dataclasses import replace

from folkmoot.core.passages import Passage
from folkmoot.core.tool import Output, Tool, ToolContext
from folkmoot.tools.descriptions import built_in
from folkmoot.tools.documents.reading import read_bytes
from folkmoot.tools.documents.splitting import passages_of
from folkmoot.tools.options import ToolOptions
from folkmoot.tools.parts import Part, part_of
from folkmoot.tools.web.guard import Page, fetch

_SECONDS = 30
_PASSAGE_SIZE = 1000
_PASSAGES_IN_A_PART = 5
_PAGES_KEPT = 4


def check(options: ToolOptions) -> None:
    """It needs nothing."""


async def tools(options: ToolOptions) -> Sequence[Tool]:
    # So that the parts of a page come from one version of it, fetched once.
    kept: dict[str, list[Passage]] = {}

    async def read_page(context: ToolContext, url: str, part: Part = 1) -> Output:
        passages = kept.pop(url, None)
        if passages is None or part == 1:
            page = await fetch(url, options.timeout or _SECONDS)
            passages = await context.call_user(_passages, page)
        kept[url] = passages
        if len(kept) > _PAGES_KEPT:
            del kept[next(iter(kept))]
        shown, line = part_of(passages, part, _PASSAGES_IN_A_PART)
        return Output(line, shown)

    return [replace(built_in(read_page), cites=True)]


def _passages(page: Page) -> list[Passage]:
    document = read_bytes(page.body, page.url.name or "page", page.content_type)
    return passages_of(document, str(page.url), _PASSAGE_SIZE, 0)
