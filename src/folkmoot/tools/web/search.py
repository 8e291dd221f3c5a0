"""The `web_search` tool."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

from folkmoot.core.passages import Passage
from folkmoot.core.tool import Output, Tool, ToolContext, ToolError
from folkmoot.tools.descriptions import built_in, note
from folkmoot.tools.environment import explain
from folkmoot.tools.options import ToolOptions
from folkmoot.tools.web.services import Service, service_for

_RESULTS = 5
_LONGEST_EXTRACT = 2000
_SHAPE = 'A search function must return a list of Passages, or of mappings with "url" and "text".'


def check(options: ToolOptions) -> Service | Callable[..., Any]:
    return options.search if callable(options.search) else service_for(options)


async def tools(options: ToolOptions) -> Sequence[Tool]:
    source, most = check(options), options.results or _RESULTS

    async def web_search(context: ToolContext, query: str) -> Output:
        if not query.strip():
            raise ToolError('Give the argument "query": a few words to look for.')
        if isinstance(source, Service):
            found = await source.search(query, most)
        else:
            found = await _ask_user(source, query, context)
        passages = list(dict.fromkeys(filter(None, map(_passage, found))))[:most]
        return Output("" if passages else note("no_results"), passages)

    return [replace(built_in(web_search), cites=True, dated=True)]


async def _ask_user(function: Callable[..., Any], query: str, context: ToolContext) -> list[Any]:
    try:
        found = await context.call_user(function, query)
        if isinstance(found, str | Mapping) or not isinstance(found, Iterable):
            raise ToolError(_SHAPE)
        # A lazy result does its work while it is read.
        results: list[Any] = await context.call_user(list, found)
    except Exception as error:
        raise ToolError(explain(error)) from error
    if results and not any(map(_passage, results)):
        raise ToolError(_SHAPE)
    return results


def _passage(result: object) -> Passage | None:
    if not isinstance(result, Mapping):
        return result if isinstance(result, Passage) else None

    def field(*names: str) -> str:
        return next((it.strip() for it in map(result.get, names) if it and isinstance(it, str)), "")

    url = field("url", "href", "link")
    text = "\n".join(filter(None, (field("title"), field("text", "content", "snippet", "body"))))
    return Passage(text[:_LONGEST_EXTRACT], url) if url and text else None
