"""How often search finds the right passage, by keywords, by embeddings and by both.

    python benchmarks/recall.py

The queries in recall.toml are model-labelled. The embedded model is downloaded if need be.
"""

import asyncio
import tempfile
import tomllib
from pathlib import Path
from unittest.mock import patch

from folkmoot.core.embedder import Embedder
from folkmoot.models import open_embedder
from folkmoot.tools.documents.collection import Origin
from folkmoot.tools.documents.index import best_passages, keyword_scores
from folkmoot.tools.documents.indexing import Indexing, Recipe
from folkmoot.tools.documents.listing import Place, list_files
from folkmoot.tools.documents.meaning import embed

METHODS = ("keywords", "embeddings", "both")
DEPTH = 5

Ranks = dict[str, dict[str, list[int | None]]]
"""By group of queries and method: the right passage's rank, or None if it was not returned."""


async def measure(embedder: Embedder, folder: Path) -> Ranks:
    data = tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8"))
    (folder / "corpus").mkdir()
    for name, text in data["passages"].items():
        (folder / "corpus" / name).write_text(text, encoding="utf-8")
    recipe = Recipe(Origin((Place(folder / "corpus"),)), 600, 75, (embedder.name, embedder.window))
    listing = list_files(recipe.origin.places)
    with patch("folkmoot.tools.documents.cache.index_folder", return_value=folder / "cache"):
        indexing = Indexing(folder / "cache", recipe, embedder, asyncio.to_thread)
        loaded = await indexing.run(listing.files)
    names = {path: file.name for path, file in listing.files.items()}

    ranks: Ranks = {}
    for group, queries in data["queries"].items():
        ranks[group] = {method: [] for method in METHODS}
        for query, vector in zip(queries, await embed(embedder, list(queries)), strict=True):
            ways = (query, None), ("", vector), (query, vector)
            for method, (words, meant) in zip(METHODS, ways, strict=True):
                matched, meaning = keyword_scores([loaded.index], words), None
                if meant is not None:
                    near = loaded.meaning.cosines(meant, matched[0], embedder, asyncio.to_thread)
                    meaning = [await near]
                best = best_passages([loaded.index], names, matched, meaning, DEPTH)
                found = [passage.source for passage in best]
                right = queries[query]
                ranks[group][method].append(found.index(right) + 1 if right in found else None)
    ranks["All"] = {m: [rank for group in ranks.values() for rank in group[m]] for m in METHODS}
    return ranks


def hits(ranks: list[int | None], depth: int) -> int:
    return sum(rank is not None and rank <= depth for rank in ranks)


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        ranks = asyncio.run(measure(open_embedder(None), Path(folder)))
    print(f"Queries whose passage came first / in the first {DEPTH}")
    print(f"{'':22}" + "".join(f"{method:>12}" for method in METHODS))
    for group, methods in ranks.items():
        cells = (f"{hits(each, 1)} / {hits(each, DEPTH)}" for each in methods.values())
        label = f"{group} ({len(methods['both'])})"
        print(f"{label:22}" + "".join(f"{cell:>12}" for cell in cells))


if __name__ == "__main__":
    main()
