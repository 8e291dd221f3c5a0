"""The `document_search` tool, over every set of documents that a seat has."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain, zip_longest
from os import PathLike

from folkmoot.core.errors import inside
from folkmoot.core.passages import Passage
from folkmoot.core.privacy import Place
from folkmoot.core.tool import Output, Tool, ToolContext, ToolError
from folkmoot.tools.descriptions import built_in, note
from folkmoot.tools.documents.listing import find_place, printable
from folkmoot.tools.documents.options import DocumentOptions, read_entry
from folkmoot.tools.documents.retrievers import retrieve

_RESULTS = 5
_LONGEST_QUERY = 2000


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

    def for_everyone(self) -> "DocumentToolkit":
        return replace(self, shared=self._places)

    def for_one_seat(self, common: "DocumentToolkit") -> "DocumentToolkit":
        """These as a seat's own, searched together with those that all seats have."""
        return DocumentToolkit([*self.entries, *common.entries], self._places, common.shared)

    @property
    def _places(self) -> list[Place]:
        return [place for _, places in self.entries for place in places]

    async def __call__(self, context: ToolContext) -> Sequence[Tool]:
        if not self.entries:
            return []
        library = None
        if with_files := [entry for entry in self.entries if entry[1]]:
            from folkmoot.tools.documents.searching import open_library

            library = await open_library(with_files, context)
        settings = [options for options, _ in self.entries]
        retrievers = [each.retriever for each in settings if callable(each.retriever)]
        limit = max((each.results for each in settings if each.results), default=_RESULTS)
        described = dict.fromkeys(each.description for each in settings if each.description)

        async def document_search(context: ToolContext, query: str) -> Output:
            if not (query := printable(query.strip()[:_LONGEST_QUERY])):
                raise ToolError('Give the argument "query": a few words to look for.')
            rankings = [await library.search(query, limit, context)] if library else []
            rankings += [await retrieve(each, query, limit, context) for each in retrievers]
            passages = _in_turn(rankings)[:limit]
            return Output(passages=passages).redacted() if passages else Output(note("no_results"))

        tool = built_in(document_search)
        return [replace(tool, description=" ".join(described) or tool.description, cites=True)]


def _in_turn(rankings: Sequence[Sequence[Passage]]) -> list[Passage]:
    """Retrievers give no scores to compare, so each one's best comes before any second best."""
    unique: dict[str, Passage] = {}
    for passage in filter(None, chain.from_iterable(zip_longest(*rankings))):
        unique.setdefault(passage.text, passage)
    return list(unique.values())
