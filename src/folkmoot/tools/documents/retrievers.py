"""Calls a user's own search, and reads what it gives back."""

import asyncio
from collections.abc import Callable, Iterable, Mapping
from itertools import islice
from typing import Any

from folkmoot.core.passages import Passage
from folkmoot.core.tool import ToolContext, ToolError
from folkmoot.tools.documents.listing import printable
from folkmoot.tools.environment import explain

_UNNAMED = "retriever"
_SECONDS = 60


async def retrieve(
    retriever: Callable[..., Any], query: str, limit: int, context: ToolContext
) -> list[Passage]:
    try:
        async with asyncio.timeout(_SECONDS):
            found = await context.call_user(retriever, query, limit)
            # A generator does its work as it is read.
            passages: list[Passage] = await context.call_user(_read, found, limit)
    except ToolError as refusal:
        raise ToolError(explain(refusal)) from refusal
    except Exception as error:
        # A database's address is for the user to read, and not for the model.
        context.warn(f"The retriever failed: {explain(error)}")
        raise ToolError(f"The search failed ({type(error).__name__}).") from error
    return passages


def _read(found: object, limit: int) -> list[Passage]:
    if found is None:
        return []
    items = [found] if isinstance(found, str | Passage | Mapping) else found
    if not isinstance(items, Iterable):
        raise TypeError(f"it must return a list of passages, not {type(found).__name__}.")
    return [passage for passage in map(_passage, islice(items, limit)) if passage.text.strip()]


def _passage(item: object) -> Passage:
    if isinstance(item, Passage):
        return item
    if isinstance(item, str):
        return Passage(printable(item), _UNNAMED)
    if isinstance(item, Mapping) and isinstance(item.get("text"), str):
        start = item.get("start")
        return Passage(
            printable(item["text"]),
            str(item.get("source") or _UNNAMED),
            str(item.get("location") or ""),
            start if isinstance(start, int) else None,
        )
    raise TypeError(f'each result must be a Passage, text or a dict with "text", not {item!r:.80}.')
