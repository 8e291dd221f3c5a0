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
from folkmoot.tools.documents.index import Floats, best_passages, keyword_scores
from folkmoot.tools.documents.indexing import Loaded, Recipe
from folkmoot.tools.documents.meaning import embed
from folkmoot.tools.documents.options import DocumentOptions

_KEYWORDS_ONLY = "Documents are searched by keywords alone"


@dataclass(frozen=True, slots=True)
class Library:
    corpora: dict[Corpus, Loaded]
    """Held so that other seats find them in use."""
    names: dict[str, str]

    async def search(self, query: str, limit: int, context: ToolContext) -> list[Passage]:
        if not (indexes := [loaded.index for loaded in self.corpora.values()]):
            return []
        # The keywords are scored while the embedding model is at work.
        keywords = asyncio.ensure_future(context.call_user(keyword_scores, indexes, query))
        try:
            try:
                meaning = await self._cosines(query, keywords, context)
            except ModelFault as fault:
                context.warn(f"{_KEYWORDS_ONLY}: {fault}")
                meaning = None
            found: list[Passage] = await context.call_user(
                best_passages, indexes, self.names, await keywords, meaning, limit
            )
        finally:
            keywords.cancel()
        return found

    async def _cosines(
        self, query: str, keywords: "asyncio.Future[list[Floats]]", context: ToolContext
    ) -> list[Floats] | None:
        meanings = {corpus: each.meaning for corpus, each in self.corpora.items() if each.meaning}
        if (embedder := context.embedder) is None or not meanings:
            return None
        vector, scores = (await embed(embedder, [query]))[0], []
        for (corpus, meaning), matched in zip(meanings.items(), await keywords, strict=True):
            if meaning.dimensions != len(vector):
                corpus.forget_vectors(embedder)
                change = f"{embedder.name} is no longer the model that indexed them."
                raise ModelFault("lasting", f"{change} The next run will index them again.")
            scores.append(await meaning.cosines(vector, matched, embedder, context.call_user))
        return scores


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
    corpora: dict[Corpus, Loaded] = {}
    privacy = await context.call_user(context.privacy)
    for options, collection in entries:
        overlap = options.size // 8 if options.overlap is None else options.overlap
        fitted_to = (embedder.name, embedder.window) if embedder else None
        corpus = corpus_for(Recipe(collection.origin, options.size, overlap, fitted_to), privacy)
        loaded = await corpus.load(collection.readable, context, embedder)
        for warning in warnings_of(loaded.problems, loaded.files):
            context.warn(warning)
            context.lacks("document", ())
        if len(loaded.index):
            corpora[corpus] = loaded
    return Library(corpora, names)
