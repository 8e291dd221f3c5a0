"""An embedder is one async call from texts to vectors."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

from folkmoot.core.usage import Usage


@dataclass(frozen=True, slots=True)
class Embedded:
    vectors: Sequence[Sequence[float]]
    """One for each text, in order, each of length 1."""
    usage: Usage


class Embedder(Protocol):
    @property
    def name(self) -> str:
        """Vectors can be compared only if they came from an embedder of the same name."""

    @property
    def window(self) -> int:
        """The most tokens of one text that it takes into account."""

    def cost(self, tokens: int) -> float | None:
        """US dollars, or None if the price is unknown."""

    async def count(self, texts: Sequence[str]) -> list[int]:
        """The tokens in each text: exact if the tokenizer is at hand, else on the high side."""

    async def __call__(self, texts: Sequence[str]) -> Embedded:
        """Raises ModelFault. A text that is too long is cut to the window, not refused."""


class WordEmbedder(Protocol):
    """Embeds a model's tokens one by one. A corpus has far fewer distinct ones than it has text."""

    async def tokens(self, texts: Sequence[str]) -> list[list[int]]:
        """Each text's tokens, by number."""

    async def __call__(self, tokens: Sequence[int]) -> Embedded:
        """Vectors that can be compared with those of texts. Raises ModelFault."""


def word_embedder_of(embedder: Embedder) -> WordEmbedder | None:
    """Only the built-in model has one."""
    return getattr(embedder, "words", None)
