"""The embedded Embedder: llama.cpp in a process of its own, started at the first call."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from typing import TypeVar

import msgspec

from folkmoot.core.codec import valid_text
from folkmoot.core.embedder import Embedded
from folkmoot.core.model import ModelFault
from folkmoot.core.usage import Usage
from folkmoot.models.connections import pooled
from folkmoot.models.embedded.catalog import EMBEDDER, find_embedder
from folkmoot.models.embedded.loading import server_for, window_of
from folkmoot.models.embedded.server import LlamaServer
from folkmoot.models.embeddings import joined, read_vectors, request_body
from folkmoot.models.faults import ErrorReply
from folkmoot.models.http import fetch
from folkmoot.models.retry import with_retries
from folkmoot.models.route import Route, Router
from folkmoot.models.spec import ModelSpec

_T = TypeVar("_T")

WINDOW = 512
"""For a user's own file, unless `context` says otherwise."""
_BATCH = 16
"""Few, so that a query need not wait long behind a corpus that is being indexed."""
_COUNTING_BATCH = 256
_WORDS_AT_ONCE = 512
_ORDINARY_WORD = "thing"
_BORDER = -1
"""No token has this number. /tokenize passes numbers through, so it can part several texts."""


class _Tokenized(msgspec.Struct):
    tokens: list[int]


@dataclass(frozen=True, slots=True)
class _Words:
    tokens: Callable[[Sequence[str]], Awaitable[list[list[int]]]]
    _embed: Callable[[Sequence[int]], Awaitable[Embedded]]

    async def __call__(self, tokens: Sequence[int]) -> Embedded:
        return await self._embed(tokens)


class EmbeddedEmbedder:
    def __init__(self, spec: ModelSpec) -> None:
        self._spec = spec
        self._source, self._window = find_embedder(spec.name), spec.context or WINDOW
        # The same relative path may mean another file tomorrow.
        self.name = self._source.name if self._source.repo else f"local:{self._source.path}"
        self._marks: tuple[list[int], list[int]] | None = None
        self.words = _Words(self._tokens, self._embed_words) if self._source is EMBEDDER else None

    @property
    def window(self) -> int:
        return window_of(self._source, self._window)

    def cost(self, tokens: int) -> float:
        return 0.0

    async def count(self, texts: Sequence[str]) -> list[int]:
        """Each count includes the marks that open and close a text, as `window` does."""
        counts: list[int] = []
        for at in range(0, len(texts), _COUNTING_BATCH):
            counts += await self._retried(self._count, texts[at : at + _COUNTING_BATCH])
        return counts

    async def __call__(self, texts: Sequence[str]) -> Embedded:
        batches = (texts[at : at + _BATCH] for at in range(0, len(texts), _BATCH))
        return joined([await self._retried(self._embed, batch) for batch in batches], self.name)

    async def _tokens(self, texts: Sequence[str]) -> list[list[int]]:
        return await self._retried(self._split, texts)

    async def _embed_words(self, tokens: Sequence[int]) -> Embedded:
        from folkmoot.models.embedded.word_vectors import WordEncoder

        frame = await self._retried(self._frame, [_ORDINARY_WORD])
        encoder = await asyncio.to_thread(WordEncoder, self._source.path)
        vectors: list[Sequence[float]] = []
        for at in range(0, len(tokens), _WORDS_AT_ONCE):
            rows = await asyncio.to_thread(encoder.encode, tokens[at : at + _WORDS_AT_ONCE], frame)
            vectors += rows.tolist()
        return Embedded(vectors, Usage(1, len(tokens), 0, 0, 0.0))

    async def _frame(self, server: LlamaServer, word: Sequence[str]) -> tuple[int, int, int]:
        opening, middle, *_, closing = await self._tokenize(server, word, marked=True)
        return opening, middle, closing

    async def _retried(
        self, work: Callable[[LlamaServer, Sequence[str]], Awaitable[_T]], texts: Sequence[str]
    ) -> _T:
        async def attempt() -> _T:
            server = await server_for(self._source, self._window)
            try:
                return await work(server, texts)
            except ModelFault as fault:
                raise server.reword(fault, self.name) from None

        return await with_retries(attempt, self.name, self.name, self._spec.retries)

    async def _count(self, server: LlamaServer, texts: Sequence[str]) -> list[int]:
        opening, closing = await self._find_marks(server)
        return [
            len(opening) + len(each) + len(closing) for each in await self._split(server, texts)
        ]

    async def _embed(self, server: LlamaServer, texts: Sequence[str]) -> Embedded:
        opening, closing = await self._find_marks(server)
        room = max(1, server.window - len(opening) - len(closing))
        inputs = [opening + each[:room] + closing for each in await self._split(server, texts)]
        if not all(inputs):
            # A model without marks has nothing to read in a blank text.
            filler = await self._tokenize(server, ["."])
            inputs = [each or filler for each in inputs]
        route = self._route(server)
        # Queueing here keeps the wait for other callers out of this one's timeout.
        async with await pooled(("turn", server.address), asyncio.Lock):
            answer = await self._post(server, "/v1/embeddings", request_body(route, inputs))
        vectors, _ = read_vectors(answer, len(texts), route)
        return Embedded(vectors, Usage(1, sum(map(len, inputs)), 0, 0, 0.0))

    async def _find_marks(self, server: LlamaServer) -> tuple[list[int], list[int]]:
        """The tokens that the model wants before and after a text."""
        if self._marks is None:
            bare = await self._tokenize(server, ["a"])
            marked = await self._tokenize(server, ["a"], marked=True)
            at = marked.index(bare[0])
            self._marks = marked[:at], marked[at + len(bare) :]
        return self._marks

    async def _split(self, server: LlamaServer, texts: Sequence[str]) -> list[list[int]]:
        content = [piece for text in texts for piece in (_BORDER, valid_text(text))]
        split: list[list[int]] = []
        for token in await self._tokenize(server, content):
            if token == _BORDER:
                split.append([])
            else:
                split[-1].append(token)
        return split

    async def _tokenize(
        self, server: LlamaServer, content: Sequence[object], *, marked: bool = False
    ) -> list[int]:
        # A document that happens to hold "</s>" means those four characters.
        fields = {"content": content, "add_special": marked, "parse_special": False}
        answer = await self._post(server, "/tokenize", msgspec.json.encode(fields))
        try:
            return msgspec.json.decode(answer, type=_Tokenized).tokens
        except msgspec.DecodeError:
            raise ModelFault("refused", f"{self.name} cannot take so much text at once.") from None

    async def _post(self, server: LlamaServer, path: str, body: bytes) -> bytes:
        route = self._route(server)
        answer = await fetch(route, server.address + path, body, self._spec.timeout, direct=True)
        if not isinstance(answer, ErrorReply):
            return answer
        if "pooling" in answer.text.lower():
            raise ModelFault(
                "lasting",
                f"{self._source.path} is not an embedding model. Name one that is, or "
                '"local" for the built-in one.',
            )
        raise answer.fault(route)

    def _route(self, server: LlamaServer) -> Route:
        spec = ModelSpec(name=f"llamacpp:{self.name}", base_url=server.address)
        return Router(spec, server.key, embeddings=True).route()
