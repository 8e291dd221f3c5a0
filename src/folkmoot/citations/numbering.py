"""Gives the passages that a seat is shown their labels: S1, S2 and so on."""

from collections.abc import Iterable, Sequence

from folkmoot.core.events import GivenFile
from folkmoot.core.passages import Passage


def labelled(passages: Sequence[Passage], sources: dict[str, Passage]) -> list[tuple[str, Passage]]:
    """Each passage with its label. One that is new gets the next, and is added to `sources`."""
    labels = {passage: label for label, passage in sources.items()} if passages else {}
    found = [(labels.setdefault(each, f"S{len(labels) + 1}"), each) for each in passages]
    sources.update(found)
    return found


def first_sources(files: Iterable[GivenFile]) -> dict[str, Passage]:
    """A seat's labels before any search: those of the files that it is given whole."""
    sources: dict[str, Passage] = {}
    labelled([passage for file in files for passage in file.passages], sources)
    return sources
