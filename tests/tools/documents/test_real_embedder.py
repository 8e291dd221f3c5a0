"""These use the embedded model in the user's cache, and download it if it is not there."""

from functools import partial

from folkmoot.core.tool import ToolContext
from folkmoot.engine.loop import call_user
from folkmoot.models import close_connections, open_embedder
from folkmoot.tools.documents import open_documents


async def test_recall_holds_its_floor(script, tmp_path):
    recall = script("benchmarks/recall.py")
    ranks, hits = await recall["measure"](open_embedder(None), tmp_path), recall["hits"]
    await close_connections()
    first = {method: hits(each, 1) for method, each in ranks.pop("All").items()}
    assert first["both"] >= max(38, first["keywords"], first["embeddings"])
    assert min(hits(group["both"], 5) for group in ranks.values()) >= 10


async def test_the_faiss_example_retrieves(script):
    example = script("examples/faiss_retriever.py")
    retriever = await example["build_retriever"](example["NOTES"])
    context = ToolContext("Ada", None, partial(call_user, home=None), None, None)
    [tool] = await open_documents([{"retriever": retriever, "results": 2}])(context)
    passages = (await tool.run({"query": "Where does the money come from?"}, context)).passages
    await close_connections()
    assert [len(passages), passages[0].source] == [2, "budget"]
