"""Searches passages in memory, by keywords and by meaning."""

import math
import os
import sqlite3
import threading
import weakref
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing

import numpy as np
from numpy.typing import NDArray

from folkmoot.core.passages import Passage
from folkmoot.tools.documents.terms import TOKENIZER, terms_of_query

Floats = NDArray[np.float32]

_SATURATION, _LENGTH_WEIGHT = 1.2, 0.75
"""BM25's usual k1 and b."""
_MOST_TERMS = 128
_MOST_OCCURRENCES = 50_000
"""Read for one query, rarest word first. Those left out are too common to tell much."""


class Index:
    """One corpus, as it stood when a run began."""

    def __init__(self, database: sqlite3.Connection) -> None:
        self._database = database
        self._lock = threading.Lock()
        weakref.finalize(self, database.close)
        database.executescript("""
            CREATE VIRTUAL TABLE counts USING fts5vocab (words, row);
            CREATE VIRTUAL TABLE occurrences USING fts5vocab (words, instance);
        """)
        rows = self._ask(
            "SELECT id, length(CAST(text AS BLOB)), digest FROM passages ORDER BY path, start"
        )
        self.digests: list[bytes] = [row[2] for row in rows]
        self.lengths = np.array([row[1] for row in rows], np.float32)
        self._ids = np.array([row[0] for row in rows], np.int64)
        self._by_id = np.argsort(self._ids)
        self._sorted_ids = self._ids[self._by_id]
        self._counts: dict[str, tuple[int, int]] = {}

    def __len__(self) -> int:
        return len(self._ids)

    def passage(self, position: int) -> Passage:
        """Its source is the file's absolute path."""
        query = "SELECT text, path, location, start FROM passages WHERE id = ?"
        [(text, path, location, start)] = self._ask(query, int(self._ids[position]))
        return Passage(text, os.fsdecode(path), location, start)

    def count(self, term: str) -> tuple[int, int]:
        """The passages that hold a term, and its occurrences."""
        if term not in self._counts:
            if not (rows := self._ask("SELECT doc, cnt FROM counts WHERE term = ?", term)):
                return 0, 0
            self._counts[term] = rows[0][0], rows[0][1]
        return self._counts[term]

    def frequencies(self, term: str) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
        """The positions of the passages that hold a term, and how often each does."""
        # One string, since a Python tuple for each occurrence would take most of the time.
        query = "SELECT group_concat(doc) FROM (SELECT doc FROM occurrences WHERE term = ? LIMIT ?)"
        [(listed,)] = self._ask(query, term, 2 * _MOST_OCCURRENCES)
        ids, times = np.unique(np.fromstring(listed or "", np.int64, sep=","), return_counts=True)
        places = np.searchsorted(self._sorted_ids, ids).clip(max=len(self) - 1)
        known = self._sorted_ids[places] == ids
        return self._by_id[places[known]], times[known]

    def _ask(self, query: str, *values: object) -> list[sqlite3.Row]:
        with self._lock:
            return self._database.execute(query, values).fetchall()


def best_passages(
    indexes: Sequence[Index],
    names: Mapping[str, str],
    keywords: Sequence[Floats],
    meaning: Sequence[Floats] | None,
    limit: int,
) -> list[Passage]:
    """By `keyword_scores` and any cosines. Ties go by file, then by place.

    The score is the cosine plus the share of the query's keyword weight that a passage earns.
    Both are on fixed scales, so a query whose words match nothing much is left to its meaning,
    which fusing by rank would not do.
    """
    ranked: list[tuple[float, Passage]] = []
    for at, (index, scores) in enumerate(zip(indexes, keywords, strict=True)):
        if meaning:
            ranked += _best(index, scores + meaning[at], limit)
        else:
            ranked += _best(index, np.where(scores, scores, -np.inf), limit)
    ranked.sort(key=lambda hit: (-hit[0], hit[1].source, hit[1].start))
    unique: dict[str, Passage] = {}
    for _, hit in ranked:
        unique.setdefault(hit.text, Passage(hit.text, names[hit.source], hit.location, hit.start))
    return list(unique.values())[:limit]


def _best(index: Index, scores: Floats, limit: int) -> Iterator[tuple[float, Passage]]:
    seen: set[bytes] = set()
    while len(seen) < limit and scores[position := int(scores.argmax())] > -np.inf:
        # Copies of one text have one score, and must not crowd out the rest.
        for tied in np.flatnonzero(scores == scores[position]):
            if index.digests[tied] not in seen and len(seen) < limit:
                seen.add(index.digests[tied])
                yield float(scores[tied]), index.passage(int(tied))
        scores[scores == scores[position]] = -np.inf


def keyword_scores(indexes: Sequence[Index], words: str) -> list[Floats]:
    """BM25 over all the indexes as one. FTS5's own would weigh a word differently in each."""
    total = sum(map(len, indexes))
    mean_length = sum(float(index.lengths.sum()) for index in indexes) / total
    scores = [np.zeros(len(index), np.float32) for index in indexes]
    counted = []
    for term in _stems(words):
        counts = [index.count(term) for index in indexes]
        counted.append((sum(each[0] for each in counts), sum(each[1] for each in counts), term))
    possible, read = 0.0, 0
    for holders, occurrences, term in sorted(counted):
        if read and read + occurrences > _MOST_OCCURRENCES:
            break
        read += occurrences
        weight = math.log(1 + (total - holders + 0.5) / (holders + 0.5))
        possible += weight
        for index, score in zip(indexes, scores, strict=True):
            positions, times = index.frequencies(term)
            length = 1 - _LENGTH_WEIGHT + _LENGTH_WEIGHT * index.lengths[positions] / mean_length
            score[positions] += weight * times * (_SATURATION + 1) / (times + _SATURATION * length)
    return [score / np.float32(possible or 1) for score in scores]


def _stems(words: str) -> list[str]:
    """The query goes through the tokenizer as a row of text, so nothing in it is syntax."""
    with closing(sqlite3.connect(":memory:")) as scratch:
        scratch.executescript(f"""
            CREATE VIRTUAL TABLE query USING fts5 (terms, tokenize = "{TOKENIZER}");
            CREATE VIRTUAL TABLE stems USING fts5vocab (query, instance);
        """)
        scratch.execute("INSERT INTO query VALUES (?)", (terms_of_query(words),))
        rows = scratch.execute("SELECT term FROM stems GROUP BY term ORDER BY min(offset)")
        return [term for (term,) in rows.fetchmany(_MOST_TERMS)]
