"""The real embedding model, downloaded and converted as a user's would be."""

import numpy as np
import pytest

from folkmoot.core.model import ModelFault
from folkmoot.models import open_embedder
from folkmoot.models.embedded import loading
from folkmoot.models.embedded.catalog import EMBEDDER

BUSES = "The city should make buses free."
TRANSLATIONS = ["这座城市应该让公交车免费。", "그 도시는 버스를 무료로 해야 한다."]


@pytest.fixture(scope="module")
def local():
    yield open_embedder()
    while loading._loaded:
        loading._loaded.popitem()[1].stop()


async def test_translations_are_close_and_other_texts_far(local):
    texts = [BUSES, *TRANSLATIONS, "Bake the bread for forty minutes."]
    embedded = await local(texts)
    vectors = np.array(embedded.vectors)
    scores = vectors @ vectors.T
    assert vectors.shape == (4, 384) and np.allclose(scores.diagonal(), 1)
    assert scores[:3, :3].min() > 0.9 and scores[3, :3].max() < 0.2
    assert (embedded.usage.input_tokens, embedded.usage.cost) == (sum(await local.count(texts)), 0)


async def test_counts_are_those_of_the_original_tokenizer(local):
    # The numbers are what Hugging Face's `tokenizers` gives for the original checkpoint.
    texts = [BUSES, *TRANSLATIONS, "", "word " * 1000]
    assert await local.count(texts * 60) == [10, 10, 12, 2, 1002] * 60


async def test_a_long_text_is_cut_to_the_window(local):
    fits = "word " * 126
    embedded = await local([fits, fits + "and so on " * 999])
    assert local.window == 128 and embedded.usage.input_tokens == 256
    assert embedded.vectors[0] == embedded.vectors[1]


async def test_a_vector_does_not_depend_on_its_neighbours(local):
    texts = ["", "a\0b \ud83d </s>", *map(str, range(16)), BUSES]
    together = await local(texts)
    assert len(together.vectors) == len(texts)
    assert together.vectors[-1] == (await local([BUSES])).vectors[0]


async def test_a_server_that_died_is_started_again(local):
    before = await local([BUSES])
    for server in loading._loaded.values():
        server.stop()
    assert await local([BUSES]) == before


async def test_a_file_of_the_users_gets_the_window_that_it_was_made_for(local, request):
    await local([BUSES])
    path = EMBEDDER.path
    request.getfixturevalue("cache")
    own = open_embedder({"name": f"local:{path}", "context": 2048})
    assert (await own(["word " * 3000])).usage.input_tokens == own.window == 512


async def test_a_chat_model_is_refused(tiny_file, cache):
    with pytest.raises(ModelFault, match="not an embedding model") as raised:
        await open_embedder(f"local:{tiny_file}")([BUSES])
    assert raised.value.kind == "lasting"


async def test_nothing_is_fetched_until_there_is_a_text(hub):
    unloaded = open_embedder("local")
    assert (await unloaded([])).vectors == await unloaded.count([]) == hub.requests == []
    with pytest.raises(ModelFault, match=r"embeddings: local:PATH\.gguf") as raised:
        await unloaded([BUSES])
    assert raised.value.kind == "lasting"
