"""What a search loses by embedding a shortlist of a 300-page PDF, and not every passage.

    python benchmarks/shortlist.py [--cache FOLDER]

The corpus is long_report.py's PDF and the 60 passages of recall.toml. The queries there are
model-labelled, and those of long_report.toml have no labels. Embedding every passage takes
minutes, so --cache keeps the vectors for another time.
"""

import argparse
import asyncio
import tempfile
import tomllib
from functools import partial
from pathlib import Path
from unittest.mock import patch

from long_report import write_pdf

from folkmoot.core.passages import Passage
from folkmoot.core.tool import ToolContext
from folkmoot.models import close_connections, open_embedder
from folkmoot.runtime.loop import call_user
from folkmoot.tools.documents import open_documents

HERE = Path(__file__).parent


async def search(folder: Path, queries: list[str], *, shortlist: bool) -> dict[str, list[Passage]]:
    embedder = open_embedder(None)
    embedder.words = embedder.words if shortlist else None
    context = ToolContext("seat", Path, partial(call_user, home=None), embedder, print)
    [tool] = await open_documents([folder])(context)
    found = {q: list((await tool.run({"query": q}, context)).passages) for q in queries}
    await close_connections()
    return found


def main(folder: Path) -> None:
    recall = tomllib.loads((HERE / "recall.toml").read_text(encoding="utf-8"))
    open_ended = tomllib.loads((HERE / "long_report.toml").read_text(encoding="utf-8"))["queries"]
    labels = {query: name for group in recall["queries"].values() for query, name in group.items()}
    write_pdf(folder / "report.pdf", 300)
    for name, text in recall["passages"].items():
        (folder / name).write_text(text, encoding="utf-8")
    every, short = (
        asyncio.run(search(folder, [*labels, *open_ended], shortlist=each))
        for each in (False, True)
    )
    for way, found in (("Every passage embedded", every), ("A shortlist", short)):
        first, within = (
            sum(name in [p.source for p in found[query][:depth]] for query, name in labels.items())
            for depth in (1, 5)
        )
        print(f"{way}: the right passage first for {first} of {len(labels)}, in five for {within}")
    same = sum(every[query][0] == short[query][0] for query in open_ended)
    kept = sum(len({*every[query]} & {*short[query]}) for query in open_ended)
    print(
        f"Queries about the report: the same first result for {same} of {len(open_ended)}, "
        f"and {kept} of the same {5 * len(open_ended)} results"
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cache", type=Path)
    with tempfile.TemporaryDirectory() as scratch:
        cache = parser.parse_args().cache or Path(scratch, ".cache")
        with (
            patch("folkmoot.tools.documents.cache.index_folder", return_value=cache),
            patch("folkmoot.tools.documents.corpus.index_folder", return_value=cache),
        ):
            main(Path(scratch))
