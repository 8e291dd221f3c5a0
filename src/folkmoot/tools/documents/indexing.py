"""One pass that brings the cache up to date with a corpus's files, and loads it."""

import asyncio
import unicodedata
from collections.abc import AsyncIterator, Awaitable, Callable, Mapping
from contextlib import asynccontextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from folkmoot.core.embedder import Embedder
from folkmoot.core.passages import Passage
from folkmoot.tools.documents.cache import CachedFile, Passages
from folkmoot.tools.documents.collection import Origin
from folkmoot.tools.documents.document import Document
from folkmoot.tools.documents.index import Index
from folkmoot.tools.documents.listing import File
from folkmoot.tools.documents.meaning import Meaning, meaning_of
from folkmoot.tools.documents.progress import progress
from folkmoot.tools.documents.reading import READERS_REVISION
from folkmoot.tools.documents.reading_cache import FileReading, read_file
from folkmoot.tools.documents.splitting import passages_of, passages_within

_REVISION = 3
"""Raise it when splitting or the terms change, so that old passages are not used."""
_COUNTED_AT_ONCE = 256


@dataclass(frozen=True, slots=True)
class Recipe:
    """Everything but the files' contents that decides what the passages are."""

    origin: Origin
    size: int
    overlap: int
    embedder: tuple[str, int] | None
    """Its name and window."""


@dataclass(frozen=True, slots=True)
class Loaded:
    index: Index
    meaning: Meaning | None
    files: Mapping[str, File]
    problems: dict[str, str]
    """What is wrong with each file that could no longer be read, by path."""


class Indexing:
    def __init__(
        self,
        folder: Path,
        recipe: Recipe,
        embedder: Embedder | None,
        in_thread: Callable[..., Awaitable[Any]],
    ) -> None:
        self._recipe, self._embedder, self._in_thread = recipe, embedder, in_thread
        revisions = _REVISION, READERS_REVISION, unicodedata.unidata_version
        self._passages = Passages(folder, (revisions, recipe))
        self._folder = folder

    async def run(self, files: Mapping[str, File], *, lasting: bool = True) -> Loaded:
        """`lasting` is false if the folder is about to be deleted."""
        async with _alone(self._passages.path.with_suffix(".lock")):
            known: dict[str, CachedFile] = await self._in_thread(self._passages.records)
            await self._in_thread(self._passages.remove, known.keys() - files.keys())
            stamps = {path: record.stamp for path, record in known.items()}
            stale = [path for path, file in files.items() if stamps.get(path) != file.stamp]
            problems, touched = {}, {}
            with progress("Indexing documents", len(stale)) as advance:
                for path in stale:
                    reading: FileReading = await self._in_thread(read_file, path, files[path])
                    if not reading.document.text:
                        problems[path] = reading.problem
                    elif path in known and known[path].digest == reading.digest:
                        touched[path] = files[path].stamp
                    else:
                        await self._add(path, files[path], reading)
                    advance(1)
            await self._in_thread(self._passages.remove, problems)
            await self._in_thread(self._passages.restamp, touched)
            index: Index = await self._in_thread(lambda: Index(self._passages.snapshot()))
            meaning = None
            if self._embedder and len(index):
                meaning = await meaning_of(
                    index, self._embedder, self._folder, self._in_thread, lasting=lasting
                )
        return Loaded(index, meaning, files, problems)

    async def _add(self, path: str, file: File, reading: FileReading) -> None:
        size, overlap, document = self._recipe.size, self._recipe.overlap, reading.document
        passages = await self._in_thread(passages_of, document, path, size, overlap)
        if self._embedder:
            passages = await self._fit(document, passages, self._embedder)
        record = CachedFile(file.stamp, reading.digest)
        await self._in_thread(self._passages.put, path, record, passages)

    async def _fit(
        self, document: Document, passages: list[Passage], embedder: Embedder
    ) -> list[Passage]:
        """Cut again whatever the embedder would not read to its end."""
        fitting: list[Passage] = []
        pending = list(passages)
        while batch := pending[-_COUNTED_AT_ONCE:]:
            del pending[-_COUNTED_AT_ONCE:]
            counts = await embedder.count([passage.text for passage in batch])
            long = []
            for passage, tokens in zip(batch, counts, strict=True):
                if tokens <= embedder.window or len(passage.text) == 1:
                    fitting.append(passage)
                else:
                    long.append((passage, embedder.window / tokens))
            if long:
                pending += await self._in_thread(self._shorten, document, long)
        return fitting

    def _shorten(self, document: Document, long: list[tuple[Passage, float]]) -> list[Passage]:
        pieces: list[Passage] = []
        for passage, share in long:
            start, length = passage.start or 0, len(passage.text)
            size = max(int(length * share), 1)
            overlap = self._recipe.overlap * size // self._recipe.size
            pieces += passages_within(
                document, passage.source, start, start + length, size, overlap
            )
        return pieces


@asynccontextmanager
async def _alone(path: Path) -> AsyncIterator[None]:
    """Wait for any other process that is indexing the same corpus. Its death frees the lock."""
    # Passages are the user's documents, which others on this computer may have no right to.
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    lock = FileLock(path, mode=0o600, thread_local=False)
    if not _take(lock):
        with progress("Waiting for another run to index", 1) as advance:
            while not _take(lock):
                await asyncio.sleep(0.1)
            advance(1)
    try:
        yield
    finally:
        lock.release()


def _take(lock: FileLock) -> bool:
    try:
        lock.acquire(blocking=False)
    except Timeout:
        return False
    return True
