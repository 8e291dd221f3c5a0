"""How much of a seat's documents will stand in each of its prompts, for the estimate."""

from collections.abc import Sequence
from typing import NamedTuple

from folkmoot.core.errors import InputError
from folkmoot.core.tool import ToolError
from folkmoot.text.tokens import estimate

_MOST_BYTES = 20_000_000
"""More than this is not read only to make an estimate."""


class Whole(NamedTuple):
    tokens: int = 0
    complete: bool = False
    """No document is left to search."""


def given_whole(entries: Sequence[object], room: float) -> Whole:
    from folkmoot.tools.documents.listing import list_files
    from folkmoot.tools.documents.reading_cache import read_file
    from folkmoot.tools.documents.short_files import FEW_FILES
    from folkmoot.tools.documents.toolkit import open_documents

    try:
        sets = open_documents(entries).entries
        files = list_files(sorted({place for _, places in sets for place in places})).files
    except (InputError, ToolError):
        return Whole()
    if not sets or len(files) > FEW_FILES or sum(f.size for f in files.values()) > _MOST_BYTES:
        return Whole()
    texts = [read_file(path, file).document.text for path, file in files.items()]
    texts += [text for options, _ in sets for text in options.texts.values()]
    room, taken = min(room, max(options.whole for options, _ in sets)), 0
    for size in sorted(map(estimate, texts)):
        if taken + size > room:
            return Whole(taken)
        taken += size
    return Whole(taken, not any(options.retriever for options, _ in sets))
