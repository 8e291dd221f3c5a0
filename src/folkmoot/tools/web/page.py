"""The `read_page` tool."""

import asyncio
from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import replace
from itertools import accumulate

from folkmoot.core.passages import Passage
from folkmoot.core.tool import Output, Tool, ToolContext
from folkmoot.tools.descriptions import built_in
from folkmoot.tools.documents.reading import read_bytes
from folkmoot.tools.documents.splitting import passages_of
from folkmoot.tools.options import ToolOptions
from folkmoot.tools.parts import Part, fitting, part_of
from folkmoot.tools.web.guard import FetchedPage, fetch

_SECONDS = 30
_PASSAGE_SIZE = 1000
_PASSAGES_IN_A_PART = 5
_PAGES_KEPT = 4
_LABEL_ROOM = 15
"""Tokens that the engine sets aside for each passage's label."""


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
        return await asyncio.to_thread(_part, passages, part, context)

    return [replace(built_in(read_page), cites=True)]


def _part(passages: Sequence[Passage], part: int, context: ToolContext) -> Output:
    starts = [0, *accumulate(len(passage.text) for passage in passages)]

    def cut(offset: int, room: int) -> tuple[Output, int]:
        shown, first = list[Passage](), bisect_right(starts, offset) - 1
        for number, passage in enumerate(passages[first : first + _PASSAGES_IN_A_PART], first):
            skipped = offset - starts[number]
            rest = passage.text[skipped:]
            room -= _LABEL_ROOM + context.tokens(passage.source)
            if shown and context.tokens(rest) > room:
                break
            text = fitting(rest, room, context)
            shown.append(replace(passage, text=text, start=(passage.start or 0) + skipped))
            offset, room = offset + len(text), room - context.tokens(text)
            if text != rest:
                break
        return Output(passages=shown), offset

    return part_of("".join(passage.text for passage in passages), part, cut, context)


def _passages(page: FetchedPage) -> list[Passage]:
    document = read_bytes(page.body, page.url.name or "page", page.content_type)
    return passages_of(document, str(page.url), _PASSAGE_SIZE, 0)
