"""The `document_search` tool, over every set of documents that a seat has."""

import json
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import chain, zip_longest
from typing import TYPE_CHECKING

from folkmoot.core.passages import Passage
from folkmoot.core.tool import Output, Tool, ToolContext, ToolError
from folkmoot.tools.descriptions import built_in, note
from folkmoot.tools.documents.collection import Collection
from folkmoot.tools.documents.document import one_line
from folkmoot.tools.documents.listing import distinct_names, printable
from folkmoot.tools.documents.options import DocumentOptions
from folkmoot.tools.documents.retrievers import retrieve
from folkmoot.tools.documents.short_files import short_files

if TYPE_CHECKING:
    from folkmoot.tools.documents.searching import Library

MOST_LISTED = 20
"""Files that the tool's description names."""

_RESULTS = 5
_LONGEST_QUERY = 2000
_LONGEST_NAME = 60
_SECONDS = 24 * 3600
"""A search may have to download a model and embed passages, and each of those keeps time."""


@dataclass(frozen=True, slots=True)
class _Holdings:
    names: dict[str, str]
    """What each file is called, by path."""
    readable: list[str]
    whole: Mapping[str, tuple[Passage, ...]]


async def search_tool(
    settings: Sequence[DocumentOptions],
    entries: Sequence[tuple[DocumentOptions, Collection]],
    context: ToolContext,
) -> Tool:
    """`entries` are those of the `settings` that have files."""
    limits, room = tuple((each, options.whole) for options, each in entries), context.file_room
    held: _Holdings = await context.once(
        (limits, room), lambda: context.call_user(_holdings, limits, room, context.tokens)
    )
    retrievers = [each.retriever for each in settings if callable(each.retriever)]
    limit = max((each.results for each in settings if each.results), default=_RESULTS)
    library: Library | None = None

    async def opened(context: ToolContext) -> "Library":
        from folkmoot.tools.documents.searching import open_library

        nonlocal library
        library = library or await open_library(entries, held.names, context)
        return library

    async def document_search(context: ToolContext, query: str) -> Output:
        if not (query := printable(query.strip()[:_LONGEST_QUERY])):
            raise ToolError('Give the argument "query": a few words to look for.')
        rankings = [await (await opened(context)).search(query, limit, context)] if entries else []
        rankings += [await retrieve(each, query, limit, context) for each in retrievers]
        passages = _in_turn(rankings)[:limit]
        return Output(passages=passages).redacted() if passages else Output(note("no_results"))

    # A seat that has all its files before it may never search, and then needs no index.
    if not (complete := len(held.whole) == len(held.readable)):
        await opened(context)
    tool = built_in(document_search)
    described = dict.fromkeys(each.description for each in settings if each.description)
    listed = _listed([held.names[path] for path in held.readable])
    return replace(
        tool,
        description=" ".join([*(described or [tool.description]), *listed]),
        timeout=_SECONDS,
        cites=True,
        files=held.whole,
        complete=complete and not retrievers,
    )


def _holdings(
    collections: Sequence[tuple[Collection, int]], room: int, tokens: Callable[[str], int]
) -> _Holdings:
    files = {path: file for each, _ in collections for path, file in each.listing.files.items()}
    names = distinct_names({path: file.name for path, file in files.items()})
    readable = list({path: None for each, _ in collections for path in each.characters})
    whole = short_files(collections, names, room, tokens) if collections else {}
    return _Holdings(names, readable, whole)


def _listed(names: Sequence[str]) -> list[str]:
    """Each name is a JSON string, so that none can pass for a part of the description."""
    if not names:
        return []
    shown = ", ".join(map(_as_string, names[:MOST_LISTED]))
    more = len(names) - MOST_LISTED
    return [
        note("files_and_more", names=shown, more=more) if more > 0 else note("files", names=shown)
    ]


def _as_string(name: str) -> str:
    if len(name := one_line(name)) > _LONGEST_NAME:
        name = f"{name[: _LONGEST_NAME // 2]}…{name[1 - _LONGEST_NAME // 2 :]}"
    # A chat template's control tokens begin with one of these.
    return json.dumps(name, ensure_ascii=False).replace("<", "\\u003c").replace("[", "\\u005b")


def _in_turn(rankings: Sequence[Sequence[Passage]]) -> list[Passage]:
    """Retrievers give no scores to compare, so each one's best comes before any second best."""
    unique: dict[str, Passage] = {}
    for passage in filter(None, chain.from_iterable(zip_longest(*rankings))):
        unique.setdefault(passage.text, passage)
    return list(unique.values())
