"""A seat's `documents`, as a toolkit: checked at once, and read when the run begins."""

from collections import ChainMap
from collections.abc import Container, Iterator, Sequence
from dataclasses import dataclass, replace
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING

from folkmoot.core.errors import inside
from folkmoot.core.privacy import Place, Privacy
from folkmoot.core.tool import Tool, ToolContext
from folkmoot.tools.documents.listing import File, find_place, list_files, list_texts
from folkmoot.tools.documents.options import DocumentOptions, read_entry

if TYPE_CHECKING:
    from folkmoot.tools.documents.collection import Collection


def open_documents(entries: Sequence[object]) -> "DocumentToolkit":
    """Each entry is DocumentOptions, their mapping, a path, a retriever, or a list of those.

    Raises InputError, whose path starts with the entry's number. No file is read yet.
    """
    return DocumentToolkit(list(_each(entries if isinstance(entries, list | tuple) else [entries])))


def _each(entries: Sequence[object]) -> Iterator[tuple[DocumentOptions, tuple[Place, ...]]]:
    for number, entry in enumerate(entries):
        with inside(number):
            if isinstance(entry, list | tuple) and not all(map(_is_path, entry)):
                yield from _each(entry)
            else:
                options = read_entry(entry)
                yield options, _places(options)


def _is_path(value: object) -> bool:
    return isinstance(value, str | PathLike)


def _places(options: DocumentOptions) -> tuple[Place, ...]:
    places = set()
    for number, path in enumerate(options.paths):
        with inside("paths", number):
            places.add(find_place(path))
    return tuple(sorted(places))


@dataclass(frozen=True, slots=True, eq=False)
class DocumentToolkit:
    """The toolkit of a seat that has documents."""

    entries: Sequence[tuple[DocumentOptions, tuple[Place, ...]]]
    private: Sequence[Place] = ()
    shared: Sequence[Place] = ()
    own: int = 0
    """How many of the entries, from the first, are not shared."""

    def for_everyone(self) -> "DocumentToolkit":
        return replace(self, shared=self._places)

    def for_one_seat(self, common: "DocumentToolkit") -> "DocumentToolkit":
        """These as a seat's own, searched together with those that all seats have."""
        own = len(self.entries)
        return DocumentToolkit([*self.entries, *common.entries], self._places, common.shared, own)

    @property
    def _places(self) -> list[Place]:
        return [place for _, places in self.entries for place in places]

    async def read_files(self, context: ToolContext) -> Container[str]:
        return ChainMap(*(each.characters for _, each in await self._collections(context)))

    def files(self, privacy: Privacy) -> dict[str, File]:
        """By path, all that its seat may search. Raises ToolError."""
        found = list_files(sorted(set(self._places)), privacy.document_filter()).files
        texts = [pair for options, _ in self.entries for pair in options.texts.items()]
        return {**found, **list_texts(texts).files}

    async def __call__(self, context: ToolContext) -> Sequence[Tool]:
        from folkmoot.tools.documents.search_tool import search_tool

        if not self.entries:
            return []
        collections = await self._collections(context)
        problems = (pair for _, each in collections for pair in each.problems.items())
        if unread := [f"{Path(path).name} {problem}" for path, problem in problems]:
            context.lacks("document", sorted(unread))
        settings = [options for options, _ in self.entries]
        readable = [(options, each) for options, each in collections if each.characters]
        return [await search_tool(settings, readable, context)]

    async def _collections(
        self, context: ToolContext
    ) -> list[tuple[DocumentOptions, "Collection"]]:
        from folkmoot.tools.documents.collection import Origin, collect

        # Shared files come first, so that they have the same labels in every seat's prompt.
        return [
            (options, await collect(origin, context))
            for options, places in (*self.entries[self.own :], *self.entries[: self.own])
            for origin in (Origin(places), Origin(texts=tuple(options.texts.items())))
            if origin.places or origin.texts
        ]
