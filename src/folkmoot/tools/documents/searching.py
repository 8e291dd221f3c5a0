"""One seat's files, searched as one, by keywords alone where embeddings cannot be had."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass

from folkmoot.core.embedder import Embedder
from folkmoot.core.model import ModelFault
from folkmoot.core.passages import Passage
from folkmoot.core.tool import ToolContext
from folkmoot.tools.documents.collection import Collection, warnings_of
from folkmoot.tools.documents.corpus import Corpus, corpus_for
from folkmoot.tools.documents.index import Floats, Index, best_passages, cosines, keyword_scores
from folkmoot.tools.documents.indexing import Recipe, embed
from folkmoot.tools.documents.options import DocumentOptions

_KEYWORDS_ONLY = "Documents are searched by keywords alone"


@dataclass(frozen=True, slots=True)
class Library:
    corpora: Sequence[Corpus]
    """Held so that other seats find them in use."""
    indexes: Sequence[Index]
    names: dict[str, str]

    async def search(self, query: str, limit: int, context: ToolContext) -> list[Passage]:
        if not self.indexes:
            return []
        # The keywords are scored while the embedding model is at work.
        keywords = asyncio.ensure_future(context.call_user(keyword_scores, self.indexes, query))
        try:
            meaning = await self._meaning(query, context)
            found: list[Passage] = await context.call_user(
                best_passages, self.indexes, self.names, await keywords, meaning, limit
            )
        finally:
            keywords.cancel()
        return found

    async def _meaning(self, query: str, context: ToolContext) -> list[Floats] | None:
        if context.embedder is None or self.indexes[0].vectors is None:
            return None
        try:
            vector = await self._embed(query, context.embedder)
        except ModelFault as fault:
            context.warn(f"{_KEYWORDS_ONLY}: {fault}")
            return None
        scores: list[Floats] = await context.call_user(cosines, self.indexes, vector)
        return scores

    async def _embed(self, query: str, embedder: Embedder) -> Floats:
        vector: Floats = (await embed(embedder, [query]))[0]
        for corpus, index in zip(self.corpora, self.indexes, strict=True):
            if index.vectors is not None and index.vectors.shape[1] != len(vector):
                corpus.forget_vectors(embedder)
                change = f"{embedder.name} is no longer the model that indexed them."
                raise ModelFault("lasting", f"{change} The next run will index them again.")
        return vector


async def open_library(
    entries: Sequence[tuple[DocumentOptions, Collection]],
    names: dict[str, str],
    context: ToolContext,
) -> Library:
    if context.embedder is not None:
        try:
            return await _open(entries, names, context, context.embedder)
        except ModelFault as fault:
            context.warn(f"{_KEYWORDS_ONLY}: {fault}")
    return await _open(entries, names, context, None)


async def _open(
    entries: Sequence[tuple[DocumentOptions, Collection]],
    names: dict[str, str],
    context: ToolContext,
    embedder: Embedder | None,
) -> Library:
    corpora: dict[Corpus, Index] = {}
    privacy = await context.call_user(context.privacy)
    for options, collection in entries:
        overlap = options.size // 8 if options.overlap is None else options.overlap
        fitted_to = (embedder.name, embedder.window) if embedder else None
        corpus = corpus_for(Recipe(collection.origin, options.size, overlap, fitted_to), privacy)
        loaded = await corpus.load(collection.readable, context, embedder)
        for warning in warnings_of(loaded.problems, loaded.files):
            context.warn(warning)
            context.lacks("document")
        if len(loaded.index):
            corpora[corpus] = loaded.index
    return Library(list(corpora), list(corpora.values()), names)
