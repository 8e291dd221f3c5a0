"""A set of files and its index, shared by every seat in the process that names the same set."""

import asyncio
import sqlite3
import tempfile
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from weakref import WeakValueDictionary

from folkmoot.core.embedder import Embedder
from folkmoot.core.model import ModelFault
from folkmoot.core.privacy import Privacy
from folkmoot.core.tool import ToolContext, ToolError
from folkmoot.tools.documents.cache import Damaged, Vectors, index_folder
from folkmoot.tools.documents.indexing import Indexing, Loaded, Recipe
from folkmoot.tools.documents.listing import File


class Corpus:
    def __init__(self, recipe: Recipe, folder: Path) -> None:
        self._recipe, self._folder = recipe, folder
        self._turn = asyncio.Lock()
        self._passes = 0
        self._loaded: Loaded | None = None
        self._fault: ModelFault | None = None

    async def load(
        self, files: Mapping[str, File], context: ToolContext, embedder: Embedder | None
    ) -> Loaded:
        """Raises the embedder's ModelFault. Seats that ask during a pass share its failure."""
        passes = self._passes
        async with self._turn:
            if passes == self._passes or not self._fault:
                try:
                    if not self._loaded or self._loaded.files != files:
                        self._loaded = await self._refreshed(files, context, embedder)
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

    async def _refreshed(
        self, files: Mapping[str, File], context: ToolContext, embedder: Embedder | None
    ) -> Loaded:
        # Texts are kept with their run alone, so that deleting it leaves nothing of them.
        if not self._recipe.origin.texts:
            try:
                return await self._index(self._folder, files, context, embedder)
            except (OSError, sqlite3.Error, Damaged) as error:
                context.warn(
                    f"The documents' index cannot be kept in {self._folder} ({error}), so it is "
                    "made afresh for each run. Check that the folder can be written to."
                )
        try:
            with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
                return await self._index(Path(scratch), files, context, embedder)
        except (OSError, sqlite3.Error, Damaged) as again:
            raise ToolError("The documents cannot be indexed. Free some disk space.") from again

    async def _index(
        self,
        folder: Path,
        files: Mapping[str, File],
        context: ToolContext,
        embedder: Embedder | None,
    ) -> Loaded:
        indexing = Indexing(folder, self._recipe, embedder, context.call_user)
        repairs = 0
        while True:
            try:
                return await indexing.run(files, lasting=folder == self._folder)
            except Damaged as damage:
                # Once each for the passages, their tokens, and the vectors.
                if (repairs := repairs + 1) > 3:
                    raise
                context.warn(f"The documents' index is being rebuilt: {damage}.")


_in_use: "WeakValueDictionary[object, Corpus]" = WeakValueDictionary()


def corpus_for(recipe: Recipe, privacy: Privacy) -> Corpus:
    folder = index_folder()
    key = asyncio.get_running_loop(), folder, recipe, privacy
    if (corpus := _in_use.get(key)) is None:
        corpus = _in_use[key] = Corpus(recipe, folder)
    return corpus
