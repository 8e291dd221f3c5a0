"""Of a large corpus, a search embeds only the passages that its words make likely."""

import asyncio
import gc

import numpy as np
import pytest
from stagehand import of_type, talk_of

from folkmoot import Agent
from folkmoot.core.model import ModelFault
from folkmoot.models import close_connections, open_embedder
from folkmoot.testing import call
from folkmoot.tools.documents import cache as cache_module
from folkmoot.tools.documents.shortlist import SHORTLISTED

FILLER = [f"Clause {n} of the lease sets the rent for unit {n * 7}." for n in range(400)]
NEEDLE = "Rural counties have one physician for every 3,000 residents."


class Words:
    def __init__(self, embedder):
        self.vocabulary, self.embedder, self.embedded = [], type(embedder)(), 0

    async def tokens(self, texts):
        self.vocabulary += sorted({*" ".join(texts).split()} - {*self.vocabulary})
        return [[self.vocabulary.index(word) for word in text.split()] for text in texts]

    async def __call__(self, tokens):
        self.embedded += len(tokens)
        return await self.embedder([self.vocabulary[token] for token in tokens])


@pytest.fixture
def docs(folder, embedder):
    embedder.words = Words(embedder)
    text = "\n\n".join([*FILLER[:200], NEEDLE, *FILLER[200:]])
    return {"paths": folder("docs", {"lease.txt": text}), "size": 80, "overlap": 0, "whole": 0}


async def test_only_a_shortlist_is_embedded_and_only_once(seat, docs, embedder):
    ada, bo = [await seat(docs, embedder=embedder).ready() for _ in range(2)]
    words = embedder.words.embedded
    assert words and embedder.embedded == []
    # No keyword is shared, so only the vectors of words can shortlist it.
    found = await asyncio.gather(ada.search("physicking"), bo.search("physicking"))
    assert [each[0].text for each in found] == [NEEDLE, NEEDLE]
    assert len(embedder.embedded) == SHORTLISTED + 2
    del ada, bo
    gc.collect()
    assert await seat(docs, embedder=embedder).search("physicking") == found[0]
    assert (len(embedder.embedded), embedder.words.embedded) == (SHORTLISTED + 3, words)


async def test_a_result_does_not_depend_on_what_was_embedded_before(seat, docs, embedder, cache):
    first = await seat(docs, embedder=embedder).search("leasing units")
    gc.collect()
    ada = seat(docs, embedder=embedder)
    for number in range(0, 400, 25):
        await ada.search(f"unit {number * 7}")
    assert len(set(embedder.embedded)) > 1.5 * SHORTLISTED
    assert await ada.search("leasing units") == first
    cache_module.forget(cache, lambda file: True)
    assert not list(cache.glob("word*"))


async def test_a_fault_during_a_search_leaves_keywords(seat, docs, embedder):
    ada = await seat(docs, embedder=embedder).ready()
    embedder.fault, embedder.calls_left = ModelFault("passing", "It is down."), 2
    assert [each.text for each in await ada.search("physician")] == [NEEDLE]
    assert ada.warnings == ["Documents are searched by keywords alone: It is down."]


def test_words_and_passages_are_all_in_the_ledger(docs, embedder, cache):
    script = [call("document_search", query="physicking"), "Done."]
    talk, _ = talk_of(script, agents=[Agent("Ann", documents=docs)], embeddings=embedder)
    talk.step()
    calls = [each for each in of_type(talk, "call") if each.purpose == "embedding"]
    assert len(calls) == -embedder.calls_left - embedder.words.embedder.calls_left
    assert calls[0].estimate == embedder.words.embedded


async def test_the_real_models_words_lie_near_their_translations():
    embedder, words = open_embedder(None), ["doctor", "rent", "school", "water"]
    tokens = [token for [token] in await embedder.words.tokens(words)]
    together = np.array((await embedder.words(tokens)).vectors)
    alone = np.array((await embedder.words(tokens[:1])).vectors)
    queries = np.array((await embedder(["医生", "Miete", "학교", "agua"])).vectors)
    await close_connections()
    assert list((queries @ together.T).argmax(1)) == [0, 1, 2, 3]
    assert (queries * together).sum(1).min() > 0.5
    assert np.allclose(alone[0], together[0], atol=1e-4)
