"""One pass that brings the cache up to date with a corpus's files, and loads it."""

import asyncio
import unicodedata
from collections.abc import AsyncIterator, Awaitable, Callable, Mapping, Sequence
from contextlib import asynccontextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from filelock import FileLock, Timeout

from folkmoot.core.embedder import Embedder
from folkmoot.core.model import ModelFault
from folkmoot.core.passages import Passage
from folkmoot.tools.documents.cache import CachedFile, Damaged, Passages, Vectors
from folkmoot.tools.documents.collection import Origin
from folkmoot.tools.documents.document import Document
from folkmoot.tools.documents.index import Floats, Index
from folkmoot.tools.documents.listing import File
from folkmoot.tools.documents.progress import progress
from folkmoot.tools.documents.reading import READERS_REVISION
from folkmoot.tools.documents.reading_cache import Reading, read_file
from folkmoot.tools.documents.splitting import passages_of, passages_within

_REVISION = 3
"""Raise it when splitting or the terms change, so that old passages are not used."""
_EMBEDDED_AT_ONCE = 32
_COUNTED_AT_ONCE = 256
_SKIPPING = 'Embedding happens once. To search by keywords alone, set "embeddings: none".'


@dataclass(frozen=True, slots=True)
class Recipe:
    """Everything but the files' contents that decides what the passages are."""

    origin: Origin
    size: int
    overlap: int
    embedder: tuple[str, int] | None
    """Its name and window."""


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
        self._vectors = Vectors(folder, embedder.name if embedder else None)

    async def run(self, files: Mapping[str, File]) -> tuple[Index, dict[str, str]]:
        """The index, and what is wrong with each file that can no longer be read."""
        async with _alone(self._passages.path.with_suffix(".lock")):
            known: dict[str, CachedFile] = await self._in_thread(self._passages.records)
            await self._in_thread(self._passages.remove, known.keys() - files.keys())
            stamps = {path: record.stamp for path, record in known.items()}
            stale = [path for path, file in files.items() if stamps.get(path) != file.stamp]
            problems, touched = {}, {}
            with progress("Indexing documents", len(stale)) as advance:
                for path in stale:
                    reading: Reading = await self._in_thread(read_file, path, files[path])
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
            if self._embedder and len(index):
                index.vectors = await self._embed(index, self._embedder)
        return index, problems

    async def _add(self, path: str, file: File, reading: Reading) -> None:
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

    async def _embed(self, index: Index, embedder: Embedder) -> Floats:
        known: dict[bytes, bytes] = await self._in_thread(self._vectors.get, index.digests)
        missing = list(
            {key: at for at, key in enumerate(index.digests) if key not in known}.items()
        )
        with progress("Embedding passages", len(missing), _SKIPPING) as advance:
            for first in range(0, len(missing), _EMBEDDED_AT_ONCE):
                batch = dict(missing[first : first + _EMBEDDED_AT_ONCE])
                rows = await embed(embedder, [index.passage(at).text for at in batch.values()])
                fresh = {key: row.tobytes() for key, row in zip(batch, rows, strict=True)}
                await self._in_thread(self._vectors.put, fresh)
                known |= fresh
                advance(len(batch))
        matrix: Floats = await self._in_thread(self._stack, index.digests, known)
        return matrix

    def _stack(self, digests: Sequence[bytes], known: Mapping[bytes, bytes]) -> Floats:
        if len(set(map(len, known.values()))) > 1:
            self._vectors.discard()
            raise Damaged("the embedding model has changed, and kept its name")
        rows = b"".join(known[key] for key in digests)
        return np.frombuffer(rows, np.float32).reshape(len(digests), -1)


async def embed(embedder: Embedder, texts: Sequence[str]) -> Floats:
    rows = (await embedder(texts)).vectors
    if len(rows) == len(texts) and len({len(row) for row in rows}) == 1:
        vectors = np.asarray(rows, np.float32)
        if vectors.size and np.isfinite(vectors).all():
            return vectors
    raise ModelFault("refused", f"{embedder.name} did not give one vector for each text.")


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
