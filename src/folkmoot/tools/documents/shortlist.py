"""Chooses the passages of a large corpus that are worth embedding for a query.

Embedding all of a long report takes minutes on a processor, and its distinct words take seconds.
Those tell roughly which passages are near the query. The choice depends on nothing but the
query and the corpus, so a search gives the same result whatever has been embedded before.
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from folkmoot.tools.documents.index import Floats

Tokens = NDArray[np.int32]

SHORTLISTED = 192
"""Passages of one corpus that a search embeds, at most."""
MOST_EMBEDDED_WHOLE = 256
"""Passages. A corpus with no more is embedded before the first search."""

_MEAN_WEIGHT = 3
"""A passage's words differ less in their mean likeness to a query than in their greatest."""


class Shortlist:
    def __init__(self, passages: Sequence[Tokens], vocabulary: Tokens, vectors: Floats) -> None:
        """`vocabulary` is the passages' distinct tokens in order, and `vectors` has a row each."""
        self._vectors = vectors
        self._words = np.searchsorted(vocabulary, np.concatenate(passages)).astype(np.int32)
        self._starts = np.cumsum([0, *map(len, passages[:-1])])
        holders = np.bincount(np.concatenate([np.unique(each) for each in passages]))[vocabulary]
        self._rarity = np.log1p((len(passages) - holders + 0.5) / (holders + 0.5)).astype(
            np.float32
        )
        self._weights = np.add.reduceat(self._rarity[self._words], self._starts)

    def best(self, query: Floats, keywords: Floats, digests: Sequence[bytes]) -> list[int]:
        """The positions of the most promising passages, with one for each distinct text."""
        likeness = np.einsum("ij,j->i", self._vectors, query)
        greatest = np.maximum.reduceat(likeness[self._words], self._starts)
        mean = np.add.reduceat((likeness * self._rarity)[self._words], self._starts) / self._weights
        chosen: dict[bytes, int] = {}
        for position in np.argsort(-(keywords + greatest + _MEAN_WEIGHT * mean), kind="stable"):
            chosen.setdefault(digests[position], int(position))
            if len(chosen) == SHORTLISTED:
                break
        return list(chosen.values())
