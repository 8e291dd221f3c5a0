"""These use the embedded model in the user's cache, and download it if it is not there."""

from fake_service import FakeService, Say

from folkmoot.models import close_connections, open_embedder


async def test_recall_holds_its_floor(script, tmp_path):
    recall = script("benchmarks/recall.py")
    ranks, hits = await recall["measure"](open_embedder(None), tmp_path), recall["hits"]
    await close_connections()
    first = {method: hits(each, 1) for method, each in ranks.pop("All").items()}
    assert first["both"] >= max(38, first["keywords"], first["embeddings"])
    assert min(hits(group["both"], 5) for group in ranks.values()) >= 10


async def test_the_faiss_example_gives_a_seat_its_notes(script, monkeypatch, capsys):
    search = Say(calls=[("document_search", {"query": "Where does the money come from?"})])
    with FakeService([search, '"The parking levy pays for two thirds" [S1].', "No."]) as service:
        monkeypatch.setenv("FOLKMOOT_MODEL", "openai:fake")
        monkeypatch.setenv("OPENAI_BASE_URL", service.url)
        monkeypatch.setenv("OPENAI_API_KEY", "unused")
        await script("examples/faiss_retriever.py")["main"]()
    await close_connections()
    shown = service.requests[1]["messages"][-1]["content"]
    assert shown.index("[S1]") < shown.index("The parking levy") < shown.index("[S2]")
    assert capsys.readouterr().out.startswith('Ada: "The parking levy')
