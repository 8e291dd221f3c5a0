"""How long a seat takes to search a new 300-page PDF and make its first speech.

    python benchmarks/first_speech.py

The seat's model is scripted and answers at once, so this is the time that the documents take. The
embedding model is the real one, and is downloaded beforehand if need be. Nothing else is cached.
"""

import tempfile
import time
from pathlib import Path
from unittest.mock import patch

import psutil
from long_report import write_pdf

from folkmoot import Agent, Conversation
from folkmoot.models.embedded.catalog import EMBEDDER, models_folder
from folkmoot.models.embedded.weights import obtain
from folkmoot.testing import ScriptedModel, call

PAGES = 300
QUERIES = ["what happens when an exception is not handled", "how are default arguments evaluated"]


def cpu_seconds() -> float:
    """Of this process and of the embedding model's."""
    processes = [psutil.Process(), *psutil.Process().children(recursive=True)]
    return sum(sum(process.cpu_times()[:2]) for process in processes)


def main(folder: Path) -> None:
    characters = write_pdf(folder / "report.pdf", PAGES)
    print(f"{PAGES} pages, {characters:,} characters")
    script = [line for query in QUERIES for line in (call("document_search", query=query), "[S1]")]
    talk = Conversation(
        [Agent("Ada")], "Python", model=ScriptedModel(script), documents=folder / "report.pdf"
    )
    for name in ("First speech, with a search", "Second speech, with another"):
        began, cpu, tokens = time.perf_counter(), cpu_seconds(), embedded(talk)
        speech = talk.step()
        assert speech and speech.citations[0].status == "paraphrased", "the search found nothing"
        print(
            f"{name}: {time.perf_counter() - began:.1f} s, {cpu_seconds() - cpu:.1f} s of CPU, "
            f"{embedded(talk) - tokens:,} tokens embedded"
        )


def embedded(talk: Conversation) -> int:
    calls = (e for e in talk.events if e.type == "call" and e.purpose == "embedding")
    return sum(each.usage.input_tokens for each in calls)


if __name__ == "__main__":
    obtain(EMBEDDER, lambda: None)
    with tempfile.TemporaryDirectory() as scratch:
        Path(scratch, "models").symlink_to(models_folder())
        with patch("platformdirs.user_cache_path", return_value=Path(scratch)):
            main(Path(scratch))
