"""A set of files and its index, shared by every seat in the process that names the same set."""

import asyncio
import sqlite3
import tempfile
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from weakref import WeakValueDictionary

from folkmoot.core.embedder import Embedder
from folkmoot.core.model import ModelFault
from folkmoot.core.privacy import Privacy
from folkmoot.core.tool import ToolContext, ToolError
from folkmoot.tools.documents.cache import Damaged, Vectors, index_folder
from folkmoot.tools.documents.index import Index
from folkmoot.tools.documents.indexing import Indexing, Recipe
from folkmoot.tools.documents.listing import Listing, list_files, printable

_MOST_NAMED = 100


@dataclass(frozen=True, slots=True)
class Loaded:
    index: Index
    listing: Listing
    problems: dict[str, str]
    """What is wrong with each file that is not wholly in the index, by path."""

    def warnings(self) -> Iterator[str]:
        """One for each cause, so that a folder of pictures is not a page of warnings."""
        by_cause = defaultdict(list)
        for path, cause in sorted(self.problems.items()):
            by_cause[cause].append(printable(path))
        for cause, paths in by_cause.items():
            if len(paths) == 1:
                yield f"{paths[0]} {cause}"
            else:
                more = ", ..." if len(paths) > _MOST_NAMED else ""
                named = ", ".join(paths[:_MOST_NAMED])
                yield f"Each of these {len(paths)} files {cause} {named}{more}"


class Corpus:
    def __init__(self, recipe: Recipe, privacy: Privacy, folder: Path) -> None:
        self._recipe, self._privacy, self._folder = recipe, privacy, folder
        self._turn = asyncio.Lock()
        self._passes = 0
        self._loaded: Loaded | None = None
        self._fault: ModelFault | None = None

    async def load(self, context: ToolContext, embedder: Embedder | None) -> Loaded:
        """Raises the embedder's ModelFault. Seats that ask during a pass share its outcome."""
        passes = self._passes
        async with self._turn:
            if passes == self._passes or not (self._loaded or self._fault):
                try:
                    await self._refresh(context, embedder)
                    self._fault = None
                except ModelFault as fault:
                    self._fault = fault
                self._passes += 1
            if self._fault:
                raise self._fault.with_traceback(None)
            assert self._loaded
            return self._loaded

    def forget_vectors(self, embedder: Embedder) -> None:
        with suppress(OSError):
            Vectors(self._folder, embedder.name).discard()
        self._loaded = None

    def _list(self) -> Listing:
        return list_files(self._recipe.places, self._privacy.document_filter())

    async def _refresh(self, context: ToolContext, embedder: Embedder | None) -> None:
        # Unlike an executor's threads, call_user's do not hold up Ctrl-C during a long PDF.
        listing = await context.call_user(self._list)
        if self._loaded and self._loaded.listing == listing:
            return
        try:
            self._loaded = await self._index(self._folder, listing, context, embedder)
        except (OSError, sqlite3.Error, Damaged) as error:
            context.warn(
                f"The documents' index cannot be kept in {self._folder} ({error}), so it is made "
                "afresh for each run. Check that the folder can be written to."
            )
            try:
                with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
                    self._loaded = await self._index(Path(scratch), listing, context, embedder)
            except (OSError, sqlite3.Error, Damaged) as again:
                raise ToolError("The documents cannot be indexed. Free some disk space.") from again

    async def _index(
        self, folder: Path, listing: Listing, context: ToolContext, embedder: Embedder | None
    ) -> Loaded:
        indexing = Indexing(folder, self._recipe, embedder, context.call_user)
        repairs = 0
        while True:
            try:
                index, problems = await indexing.run(listing)
            except Damaged as damage:
                # Once for the passages, and once for the vectors.
                if (repairs := repairs + 1) > 2:
                    raise
                context.warn(f"The documents' index is being rebuilt: {damage}.")
            else:
                return Loaded(index, listing, problems)


_in_use: "WeakValueDictionary[object, Corpus]" = WeakValueDictionary()


def corpus_for(recipe: Recipe, privacy: Privacy) -> Corpus:
    folder = index_folder()
    key = asyncio.get_running_loop(), folder, recipe, privacy
    if (corpus := _in_use.get(key)) is None:
        corpus = _in_use[key] = Corpus(recipe, privacy, folder)
    return corpus
