"""Gives each seat its toolkits: its own tools, and one search over all that it may read."""

from collections.abc import Callable, Sequence
from typing import Any

from folkmoot.core.errors import InputError, inside
from folkmoot.core.tool import Toolkit
from folkmoot.tools.documents.toolkit import DocumentToolkit, open_documents
from folkmoot.tools.factory import open_toolkit


def toolkits_for(seats: Sequence[tuple[str, Any, Any]], shared: Any) -> dict[str, list[Toolkit]]:
    """`seats` holds each one's name, tools and documents. Those with none are left out."""
    opened: dict[tuple[object, ...], Toolkit] = {}

    def once(opener: Callable[[Any], Toolkit], entry: Any, *path: str | int) -> Toolkit:
        # A crowd of seats usually has the very same entries.
        if (key := (opener, id(entry))) not in opened:
            with inside(*path):
                opened[key] = opener(entry)
        return opened[key]

    def own(entry: Any) -> Toolkit:
        return _documents(entry).for_one_seat(common)

    with inside("documents"):
        common = _documents(shared).for_everyone() if shared else DocumentToolkit([])
    toolkits = {}
    for index, (name, tools, documents) in enumerate(seats):
        entries = tools if isinstance(tools, list | tuple) else [tools] if tools else []
        kits = [once(open_toolkit, e, "agents", index, "tools", n) for n, e in enumerate(entries)]
        if documents:
            kits.append(once(own, documents, "agents", index, "documents"))
        elif shared:
            kits.append(common)
        if kits:
            toolkits[name] = kits
    return toolkits


def _documents(entry: Any) -> DocumentToolkit:
    try:
        return open_documents([entry])
    except InputError as error:
        raise InputError(str(error), *error.path[1:]) from None
