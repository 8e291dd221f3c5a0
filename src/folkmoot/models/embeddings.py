"""The client for /embeddings, in the form that OpenAI gave it and most services follow."""

import math
import re
from bisect import bisect_right
from collections.abc import Iterator, Sequence

import msgspec

from folkmoot.core.codec import valid_text
from folkmoot.core.embedder import Embedded
from folkmoot.core.model import ModelFault
from folkmoot.core.usage import Usage
from folkmoot.models.endpoints import ENDPOINTS
from folkmoot.models.faults import ErrorReply
from folkmoot.models.http import address, fetch
from folkmoot.models.price_list import Tokens
from folkmoot.models.prices import Tariff
from folkmoot.models.retry import with_retries
from folkmoot.models.route import Route, Router
from folkmoot.models.spec import ModelSpec

BATCH_TOKENS = 100_000
_LONGEST_TOKEN = 16
"""In characters. No more of a text than this many for each token of the window is looked at."""
_TOO_MANY = re.compile(
    r"(?i)(?<!physical )batch size|too many inputs|tokens[_ ]per[_ ]request"
    r"|at most \d+ (requests|inputs|items)"
)
_TOO_LONG = re.compile(
    r"(?i)too (large|long|many tokens)|(less|fewer) than \d+ tokens|input length|maximum input"
)
_LETTERS = re.compile(r"[A-Za-z]+")


class ServedEmbedder:
    def __init__(self, spec: ModelSpec) -> None:
        self._spec = spec
        self._router = Router(spec, embeddings=True)
        self._tariff = Tariff(spec, self._router.provider, self._router.model)
        self._batch = self._router.provider.embeddings_batch
        dimensions = spec.body.get("dimensions")
        self.name = f"{spec.name}@{dimensions}" if dimensions else spec.name
        self.window = spec.context or self._router.provider.embeddings_context

    def cost(self, tokens: int) -> float | None:
        return self._tariff.usage(Tokens(tokens, 0)).cost

    async def count(self, texts: Sequence[str]) -> list[int]:
        return [_estimate(text) for text in texts]

    async def __call__(self, texts: Sequence[str]) -> Embedded:
        # Services refuse an empty text.
        fitted = [_cut(valid_text(text), self.window) or " " for text in texts]
        return joined([await self._embed(batch) for batch in self._batches(fitted)], self.name)

    def _batches(self, texts: list[str]) -> Iterator[list[str]]:
        batch: list[str] = []
        size = 0
        for text in texts:
            tokens = _estimate(text)
            if batch and (len(batch) >= self._batch or size + tokens > BATCH_TOKENS):
                yield batch
                batch, size = [], 0
            batch.append(text)
            size += tokens
        if batch:
            yield batch

    async def _embed(self, texts: list[str]) -> Embedded:
        """Limits differ from model to model, so what a service finds too much is split or cut."""
        endpoint = self._router.endpoint
        try:
            return await with_retries(
                lambda: ENDPOINTS.throttle(endpoint).run(lambda: self._attempt(texts)),
                self.name,
                endpoint,
                self._spec.retries,
            )
        except ModelFault as fault:
            if fault.kind != "overflow" or (len(texts) == 1 and len(texts[0]) < _LONGEST_TOKEN):
                raise
        if len(texts) == 1:
            return await self._embed([texts[0][: len(texts[0]) * 3 // 4]])
        halves = texts[: len(texts) // 2], texts[len(texts) // 2 :]
        parts = [await self._embed(batch) for half in halves for batch in self._batches(half)]
        return joined(parts, self.name)

    async def _attempt(self, texts: list[str]) -> Embedded:
        route = self._router.route()
        url = address(route, "/embeddings", self._spec.api_version)
        answer = await fetch(route, url, request_body(route, texts), self._spec.timeout)
        if isinstance(answer, ErrorReply):
            fault = answer.fault(route)
            if fault.kind == "throttled":
                raise fault
            if len(texts) > 1 and _TOO_MANY.search(answer.message):
                self._batch = min(self._batch, (len(texts) + 1) // 2)
            elif not _TOO_LONG.search(answer.message):
                raise fault
            raise ModelFault("overflow", str(fault))
        vectors, tokens = read_vectors(answer, len(texts), route)
        return Embedded(vectors, self._tariff.usage(Tokens(tokens, 0) if tokens else None))


class _Item(msgspec.Struct):
    embedding: list[float]
    index: int | None = None


class _Counts(msgspec.Struct):
    prompt_tokens: int | None = None
    total_tokens: int | None = None


class _Answer(msgspec.Struct):
    data: list[_Item]
    usage: _Counts | None = None


def request_body(route: Route, inputs: Sequence[object]) -> bytes:
    fields = {"model": route.model, **route.body, "input": inputs, "encoding_format": "float"}
    try:
        return msgspec.json.encode(fields)
    except (TypeError, ValueError) as error:
        raise ModelFault("lasting", f'The "body" of {route.name} is not JSON: {error}.') from None


def read_vectors(body: bytes, expected: int, route: Route) -> tuple[list[list[float]], int | None]:
    """The vectors, in order and of length 1, and the tokens that the service counted."""
    try:
        answer = msgspec.json.decode(body, type=_Answer)
    except (ValueError, RecursionError, msgspec.DecodeError) as error:
        if b'"error' in body[:200]:
            raise ErrorReply(200, body).fault(route) from None
        raise _unusable(route, route.quote(str(error))) from None
    if len(answer.data) != expected:
        raise _unusable(route, f"{len(answer.data)} vectors for {expected} texts")
    vectors = []
    # Gemini leaves out an index of 0.
    for item in sorted(answer.data, key=lambda item: item.index or 0):
        length = math.hypot(*item.embedding)
        if not 0 < length < math.inf:
            raise _unusable(route, "a vector without a direction")
        vectors.append([value / length for value in item.embedding])
    usage = answer.usage or _Counts()
    return vectors, usage.prompt_tokens or usage.total_tokens


def joined(parts: Sequence[Embedded], name: str) -> Embedded:
    vectors = [vector for part in parts for vector in part.vectors]
    if len(set(map(len, vectors))) > 1:
        raise ModelFault("lasting", f"{name} sent vectors of different sizes. Check the server.")
    return Embedded(vectors, sum((part.usage for part in parts), Usage()))


def _unusable(route: Route, why: str) -> ModelFault:
    return ModelFault(
        "passing",
        f"{route.name} sent no usable embeddings ({why}). If this goes on, check that it is an "
        'embedding model, and "base_url".',
    )


def _estimate(text: str) -> int:
    """More tokens than the usual tokenizers make of ordinary text, in any script."""
    words = _LETTERS.findall(text)
    plain = len(text.encode("ascii", "ignore"))
    signs = plain - sum(map(len, words)) - text.count(" ")
    # One for a letter of Cyrillic or Greek, two for Chinese or Korean, three for an emoji.
    others = len(text.encode(errors="replace")) - len(text)
    return 2 + sum(1 + len(word) // 4 for word in words) + signs + others


def _cut(text: str, window: int) -> str:
    text = text[: window * _LONGEST_TOKEN]
    if _estimate(text) <= window:
        return text
    return text[: bisect_right(range(1, len(text)), window, key=lambda n: _estimate(text[:n]))]
