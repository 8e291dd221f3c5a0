"""Gives each seat its toolkits: its own tools, and one search over all that it may read."""

from collections.abc import Callable, Sequence
from typing import Any

from folkmoot.core.errors import InputError
from folkmoot.core.options import Path
from folkmoot.core.tool import Toolkit
from folkmoot.tools.documents import open_documents
from folkmoot.tools.opening import open_toolkit


def toolkits_for(seats: Sequence[tuple[str, Any, Any]], shared: Any) -> dict[str, list[Toolkit]]:
    """`seats` holds each one's name, tools and documents. Those with none are left out."""
    opened: dict[tuple[object, ...], Toolkit] = {}

    def once(opener: Callable[[Any], Toolkit], entry: Any, path: Path, *same: object) -> Toolkit:
        # A crowd of seats usually has the very same entries.
        if (key := (opener, *map(id, same))) not in opened:
            try:
                opened[key] = opener(entry)
            except InputError as error:
                inner = error.path[1:] if opener is open_documents else error.path
                raise InputError(str(error), *path, *inner) from None
        return opened[key]

    common = [once(open_documents, [shared], ("documents",))] if shared else []
    toolkits = {}
    for index, (name, tools, documents) in enumerate(seats):
        entries = tools if isinstance(tools, list | tuple) else [tools] if tools else []
        kits = [
            once(open_toolkit, e, ("agents", index, "tools", n), e) for n, e in enumerate(entries)
        ]
        if documents:
            both = [documents, shared] if shared else [documents]
            kits.append(once(open_documents, both, ("agents", index, "documents"), documents))
        if kits := kits + common * (not documents):
            toolkits[name] = kits
    return toolkits
