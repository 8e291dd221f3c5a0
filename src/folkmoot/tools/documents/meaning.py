"""How near in meaning an index's passages are to a query, by vectors that are made only once."""

import asyncio
import sqlite3
from collections.abc import Awaitable, Callable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from folkmoot.core.embedder import Embedded, Embedder, WordEmbedder, word_embedder_of
from folkmoot.core.model import ModelFault
from folkmoot.tools.documents.cache import Damaged, Vectors, WordVectors
from folkmoot.tools.documents.index import Floats, Index
from folkmoot.tools.documents.progress import progress
from folkmoot.tools.documents.shortlist import MOST_EMBEDDED_WHOLE, Shortlist

_T = TypeVar("_T")
InThread = Callable[..., Awaitable[Any]]

_EMBEDDED_AT_ONCE = 32
_TOKENIZED_AT_ONCE = 256
_WORDS_AT_ONCE = 4096
_SKIPPING = 'Embedding happens once. To search by keywords alone, set "embeddings: none".'


class AllEmbedded:
    """A corpus that has a vector for every passage."""

    def __init__(self, vectors: Floats) -> None:
        self._vectors, self.dimensions = vectors, vectors.shape[1]

    async def cosines(
        self, query: Floats, keywords: Floats, embedder: Embedder, in_thread: InThread
    ) -> Floats:
        # Unlike BLAS, this starts no threads and gives equal rows equal sums.
        scores: Floats = await in_thread(np.einsum, "ij,j->i", self._vectors, query)
        return scores


class EmbeddedOnDemand:
    """A corpus whose passages are embedded when a query shortlists them."""

    def __init__(
        self, index: Index, shortlist: Shortlist, dimensions: int, cache: Vectors | None
    ) -> None:
        self._index, self._shortlist, self._cache = index, shortlist, cache
        self.dimensions = dimensions
        self._known: dict[bytes, bytes] = {}
        self._turn = asyncio.Lock()

    async def cosines(
        self, query: Floats, keywords: Floats, embedder: Embedder, in_thread: InThread
    ) -> Floats:
        """Minus infinity for a passage that is not shortlisted."""
        digests = self._index.digests
        chosen: list[int] = await in_thread(self._shortlist.best, query, keywords, digests)
        async with self._turn:
            new = [at for at in chosen if digests[at] not in self._known]
            texts = {digests[at]: self._index.passage(at).text for at in new}
            self._known |= await in_thread(self._recall, list(texts))
            missing = [(key, text) for key, text in texts.items() if key not in self._known]
            for first in range(0, len(missing), _EMBEDDED_AT_ONCE):
                batch = dict(missing[first : first + _EMBEDDED_AT_ONCE])
                rows = await embed(embedder, list(batch.values()))
                fresh = dict(zip(batch, _as_bytes(rows), strict=True))
                self._known |= fresh
                await in_thread(self._keep, fresh)
        scores = np.full(len(digests), -np.inf, np.float32)
        scores[chosen] = np.einsum(
            "ij,j->i", _stacked([digests[at] for at in chosen], self._known), query
        )
        return scores

    def _recall(self, digests: Sequence[bytes]) -> dict[bytes, bytes]:
        # A cache that fails in the middle of a run costs time, and nothing else.
        with suppress(OSError, sqlite3.Error, Damaged):
            return self._cache.get(digests) if self._cache and digests else {}
        return {}

    def _keep(self, vectors: Mapping[bytes, bytes]) -> None:
        if self._cache:
            with suppress(OSError, sqlite3.Error, Damaged):
                self._cache.put(vectors)


Meaning = AllEmbedded | EmbeddedOnDemand


async def meaning_of(
    index: Index, embedder: Embedder, folder: Path, in_thread: InThread, *, lasting: bool
) -> Meaning:
    """`lasting` says that the cache in `folder` will still be there for searches."""
    cache, places = (
        Vectors(folder, embedder.name),
        {key: at for at, key in enumerate(index.digests)},
    )
    if (words := word_embedder_of(embedder)) and len(places) > MOST_EMBEDDED_WHOLE:
        shortlist, dimensions = await _shortlist(index, words, folder, embedder.name, in_thread)
        return EmbeddedOnDemand(index, shortlist, dimensions, cache if lasting else None)

    async def vectors(batch: Sequence[int]) -> list[bytes]:
        return _as_bytes(await embed(embedder, [index.passage(at).text for at in batch]))

    job = "Embedding passages", _EMBEDDED_AT_ONCE
    known = await _through(cache, places, vectors, job, in_thread)
    if len(set(map(len, known.values()))) > 1:
        cache.discard()
        raise Damaged("the embedding model has changed, and kept its name")
    return AllEmbedded(await in_thread(_stacked, index.digests, known))


async def _shortlist(
    index: Index, words: WordEmbedder, folder: Path, model: str, in_thread: InThread
) -> tuple[Shortlist, int]:
    async def tokens(batch: Sequence[int]) -> list[bytes]:
        split = await words.tokens([index.passage(at).text for at in batch])
        # A passage of signs that the model does not read needs some token to stand for it.
        return [np.array(each or [0], np.int32).tobytes() for each in split]

    async def vectors(batch: Sequence[int]) -> list[bytes]:
        return _as_bytes(_checked(await words(batch), len(batch), model))

    places, job = (
        {key: at for at, key in enumerate(index.digests)},
        ("Indexing words", _TOKENIZED_AT_ONCE),
    )
    split = await _through(Vectors(folder, (model, "tokens")), places, tokens, job, in_thread)
    passages = [np.frombuffer(split[key], np.int32) for key in index.digests]
    vocabulary = await in_thread(lambda: np.unique(np.concatenate(passages)))
    keys, job = {b"%d" % n: n for n in vocabulary.tolist()}, ("Embedding words", _WORDS_AT_ONCE)
    rows = _stacked(
        list(keys), await _through(WordVectors(folder, model), keys, vectors, job, in_thread)
    )
    return await in_thread(Shortlist, passages, vocabulary, rows), rows.shape[1]


async def _through(
    cache: Vectors,
    wanted: Mapping[bytes, _T],
    make: Callable[[Sequence[_T]], Awaitable[list[bytes]]],
    job: tuple[str, int],
    in_thread: InThread,
) -> dict[bytes, bytes]:
    """Makes what the cache lacks, and keeps it. `job` is its name, and the size of a batch."""
    known: dict[bytes, bytes] = await in_thread(cache.get, list(wanted))
    missing, (label, size) = [key for key in wanted if key not in known], job
    with progress(label, len(missing), _SKIPPING) as advance:
        for first in range(0, len(missing), size):
            batch = missing[first : first + size]
            fresh = dict(zip(batch, await make([wanted[key] for key in batch]), strict=True))
            await in_thread(cache.put, fresh)
            known |= fresh
            advance(len(batch))
    return known


async def embed(embedder: Embedder, texts: Sequence[str]) -> Floats:
    return _checked(await embedder(texts), len(texts), embedder.name)


def _checked(embedded: Embedded, count: int, model: str) -> Floats:
    rows = embedded.vectors
    if len(rows) == count and len({len(row) for row in rows}) == 1:
        vectors = np.asarray(rows, np.float32)
        if vectors.size and np.isfinite(vectors).all():
            return vectors
    raise ModelFault("refused", f"{model} did not give one vector for each text.")


def _as_bytes(rows: Floats) -> list[bytes]:
    return [row.tobytes() for row in rows]


def _stacked(keys: Sequence[bytes], known: Mapping[bytes, bytes]) -> Floats:
    return np.frombuffer(b"".join(known[key] for key in keys), np.float32).reshape(len(keys), -1)
