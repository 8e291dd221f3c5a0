import runpy
import zlib
from functools import partial
from pathlib import Path

import numpy as np
import platformdirs
import pytest

from folkmoot.citations.checking import check_citations
from folkmoot.core.embedder import Embedded
from folkmoot.core.tool import ToolContext
from folkmoot.core.usage import Usage
from folkmoot.runtime.loop import call_user
from folkmoot.tools.documents import open_documents
from folkmoot.tools.documents.splitting import whole_passages

ROOT = Path(__file__).parents[3]


class Embedder:
    """A token is a character, and texts are alike as far as they share runs of three."""

    def __init__(self, window=2000, dimensions=256):
        self.name, self.window, self.dimensions = "fake", window, dimensions
        self.embedded = []
        self.fault, self.calls_left = None, 0

    def cost(self, tokens):
        return 0.0

    async def count(self, texts):
        return [len(text) + 2 for text in texts]

    async def __call__(self, texts):
        self.calls_left -= 1
        if self.fault and self.calls_left < 0:
            raise self.fault
        self.embedded += texts
        rows = np.zeros((len(texts), self.dimensions))
        for row, text in zip(rows, texts, strict=True):
            for at in range(len(text)):
                row[zlib.crc32(text[at : at + 3].encode()) % self.dimensions] += 1
        return Embedded((rows / np.linalg.norm(rows, axis=1, keepdims=True)).tolist(), Usage(1))


class Seat:
    """Stands for the engine. Once it is dropped, the next Seat has only the cache to go on."""

    def __init__(self, *entries, embedder=None):
        self.warnings = []
        self.toolkit = open_documents(list(entries))
        call = partial(call_user, home=None)
        self.context = ToolContext("Ada", Path, call, embedder, self.warnings.append)
        self.tool = None

    async def ready(self):
        [self.tool] = await self.toolkit(self.context)
        return self

    async def search(self, query):
        if self.tool is None:
            await self.ready()
        return list((await self.tool.run({"query": query}, self.context)).passages)

    async def sources(self, query):
        return [passage.source for passage in await self.search(query)]


@pytest.fixture
def cache(tmp_path, monkeypatch):
    monkeypatch.setattr(platformdirs, "user_cache_path", lambda *a, **k: tmp_path / "缓存")
    return tmp_path / "缓存" / "documents"


@pytest.fixture
def seat(cache):
    return Seat


@pytest.fixture
def embedder():
    return Embedder()


@pytest.fixture
def folder(tmp_path):
    """folder(name, files) writes files, given as text or bytes, and returns the folder."""

    def write(name, files):
        (tmp_path / name).mkdir(exist_ok=True, parents=True)
        for file, content in files.items():
            path = tmp_path / name / file
            path.parent.mkdir(exist_ok=True, parents=True)
            path.write_bytes(content.encode() if isinstance(content, str) else content)
        return tmp_path / name

    return write


@pytest.fixture
def sample():
    return lambda name: (Path(__file__).parent / "samples" / name).read_bytes()


@pytest.fixture
def script():
    """The names that a script of the repository defines."""
    return lambda path: runpy.run_path(str(ROOT / path))


@pytest.fixture
def shared():
    """The bytes of a public sample file, from beside the repository."""

    def read(name):
        if not (path := ROOT.parent / "shared" / "documents" / name).exists():
            pytest.skip("../shared/documents is missing")
        return path.read_bytes()

    return read


@pytest.fixture
def cited():
    """cited(quote, document) is its status and location, by the passage that bears it out."""

    def check(quote, document):
        passages = whole_passages(document, "file")
        sources = {f"S{number}": passage for number, passage in enumerate(passages, 1)}
        found = [check_citations(f"It says “{quote}” [{label}]", sources)[0] for label in sources]
        best = next((each for each in found if each.status == "verified"), None)
        return ("verified", best.location) if best else (found[0].status, None)

    return check
