"""Chooses the files that are short enough to go into a seat's prompt whole."""

from collections.abc import Callable, Mapping, Sequence

from folkmoot.core.passages import Passage
from folkmoot.core.tool import Output
from folkmoot.tools.documents.collection import Collection
from folkmoot.tools.documents.reading_cache import read_file
from folkmoot.tools.documents.splitting import whole_passages

FEW_FILES = 20
"""A larger set is given only if all of it fits, since its shortest files are no fair sample."""

_LABEL_TOKENS = 6
_MOST_CHARACTERS_A_TOKEN = 4
"""No estimate has more, so a longer file is ruled out unread."""


def short_files(
    collections: Sequence[tuple[Collection, int]],
    names: Mapping[str, str],
    room: int,
    tokens: Callable[[str], int],
) -> dict[str, tuple[Passage, ...]]:
    """The passages of the shortest files that fit `room` together, by path, in the given order.

    Each collection comes with the most tokens that may be taken from it.
    """
    offered: dict[str, tuple[int, tuple[Passage, ...]]] = {}
    for collection, most in collections:
        offered |= _offered(collection, names, min(most, room), tokens)
    room = min(room, max(most for _, most in collections))
    chosen = _shortest({path: size for path, (size, _) in offered.items()}, room)
    return {path: passages for path, (_, passages) in offered.items() if path in chosen}


def _offered(
    collection: Collection, names: Mapping[str, str], room: int, tokens: Callable[[str], int]
) -> dict[str, tuple[int, tuple[Passage, ...]]]:
    lengths, longest = collection.characters, room * _MOST_CHARACTERS_A_TOKEN
    many = len(lengths) > FEW_FILES
    if many and sum(lengths.values()) > longest:
        return {}
    found = {}
    for path in (path for path, length in lengths.items() if length <= longest):
        document = read_file(path, collection.listing.files[path]).document
        if passages := Output(passages=whole_passages(document, names[path])).redacted().passages:
            found[path] = sum(_size(each, tokens) for each in passages), tuple(passages)
    chosen = _shortest({path: size for path, (size, _) in found.items()}, room)
    if many and len(chosen) < len(lengths):
        return {}
    return {path: each for path, each in found.items() if path in chosen}


def _size(passage: Passage, tokens: Callable[[str], int]) -> int:
    """In a prompt, it has a heading, and each of its lines has a mark."""
    heading = _LABEL_TOKENS + tokens(f"{passage.source}, {passage.location}")
    return heading + tokens(passage.text) + passage.text.count("\n")


def _shortest(sizes: Mapping[str, int], room: int) -> set[str]:
    chosen = set()
    for path in sorted(sizes, key=sizes.__getitem__):
        if (room := room - sizes[path]) >= 0:
            chosen.add(path)
    return chosen
