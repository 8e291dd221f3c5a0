"""The files that outlive a process: a corpus's passages, vectors, and each document's text.

Each call opens its own connection and is one transaction, so it can run on any thread and an
interruption loses that call alone.
"""

import hashlib
import os
import sqlite3
import time
import zlib
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import platformdirs
from filelock import FileLock

from folkmoot.core.files import PRIVATE_FILE, make_private, make_private_file
from folkmoot.core.passages import Passage
from folkmoot.tools.documents.terms import TOKENIZER, terms_of

KEPT_DAYS = 30
MOST_BYTES = 2_000_000_000
READING_SUFFIX = ".reading"
_DAY = 86_400
_LONGEST_PATH = 1 << 15
_WAIT_SECONDS = 60
_DAMAGE = ("SQLITE_CORRUPT", "SQLITE_NOTADB", "SQLITE_ERROR", "SQLITE_CONSTRAINT", "SQLITE_TOOBIG")


class Damaged(Exception):
    """A file of the cache was unusable, and has been removed."""


def index_folder() -> Path:
    return platformdirs.user_cache_path("folkmoot", appauthor=False) / "documents"


def reading_path(path: str) -> Path:
    """Where the text of the document at `path` is kept."""
    return index_folder() / f"{digest(os.fsencode(path)).hex()}{READING_SUFFIX}"


def digest(data: bytes) -> bytes:
    return hashlib.sha256(data).digest()[:16]


@dataclass(frozen=True, slots=True)
class CachedFile:
    """What is known of a file that has been read."""

    stamp: str
    digest: bytes


class _Database:
    _schema: str

    def __init__(self, folder: Path, identity: object) -> None:
        kind = type(self).__name__.lower()
        self.path = folder / f"{kind}-{digest(ascii(identity).encode()).hex()}.sqlite"

    def discard(self) -> None:
        for suffix in ("-journal", ""):
            Path(f"{self.path}{suffix}").unlink(missing_ok=True)

    @contextmanager
    def _open(self) -> Iterator[sqlite3.Connection]:
        make_private_file(self.path)
        make_private(self.path)
        try:
            with closing(sqlite3.connect(self.path, timeout=_WAIT_SECONDS)) as database:
                # A killed process loses nothing. A power cut may cost a rebuild.
                database.executescript(
                    f"PRAGMA synchronous = OFF; PRAGMA auto_vacuum = FULL; {self._schema}"
                )
                # `prune` goes by this time, which reading alone would not change.
                os.utime(self.path)
                with database:
                    yield database
        except (sqlite3.DatabaseError, UnicodeDecodeError) as error:
            if not getattr(error, "sqlite_errorname", _DAMAGE[0]).startswith(_DAMAGE):
                raise
            self.discard()
            raise Damaged(str(error)) from error


class Passages(_Database):
    _schema = f"""
        CREATE TABLE IF NOT EXISTS files (
            path BLOB PRIMARY KEY, stamp TEXT, digest BLOB);
        CREATE TABLE IF NOT EXISTS passages (
            id INTEGER PRIMARY KEY, path BLOB, start INT, location TEXT, text TEXT, digest BLOB);
        CREATE INDEX IF NOT EXISTS passages_by_file ON passages (path, start);
        CREATE VIRTUAL TABLE IF NOT EXISTS words USING fts5 (
            terms, content = '', columnsize = 0, tokenize = "{TOKENIZER}");
    """

    def records(self) -> dict[str, CachedFile]:
        with self._open() as database:
            rows = database.execute("SELECT CAST(path AS BLOB), stamp, digest FROM files")
            return {os.fsdecode(path or b""): CachedFile(*rest) for path, *rest in rows}

    def restamp(self, stamps: Mapping[str, str]) -> None:
        with self._open() as database:
            rows = [(stamp, os.fsencode(path)) for path, stamp in stamps.items()]
            database.executemany("UPDATE files SET stamp = ? WHERE path = ?", rows)

    def put(self, path: str, record: CachedFile, passages: Sequence[Passage]) -> None:
        key = os.fsencode(path)
        with self._open() as database:
            self._remove(database, key)
            row = key, record.stamp, record.digest
            database.execute("INSERT INTO files VALUES (?, ?, ?)", row)
            for each in passages:
                number = database.execute(
                    "INSERT INTO passages VALUES (NULL, ?, ?, ?, ?, ?)",
                    (key, each.start, each.location, each.text, digest(each.text.encode())),
                ).lastrowid
                database.execute(
                    "INSERT INTO words (rowid, terms) VALUES (?, ?)", (number, terms_of(each.text))
                )

    def remove(self, paths: Iterable[str]) -> None:
        with self._open() as database:
            for path in paths:
                self._remove(database, os.fsencode(path))

    def snapshot(self) -> sqlite3.Connection:
        """A checked copy in memory, which no other process can change during a run."""
        copy = sqlite3.connect(":memory:", check_same_thread=False)
        with self._open() as database:
            try:
                database.backup(copy)
                self._check(copy)
            except BaseException:
                copy.close()
                raise
        return copy

    @staticmethod
    def _check(copy: sqlite3.Connection) -> None:
        sound = copy.execute("PRAGMA integrity_check(1)").fetchone() == ("ok",)
        with copy:
            copy.execute("INSERT INTO words (words) VALUES ('integrity-check')")
        rows = copy.execute(
            "SELECT text, passages.digest, files.path FROM passages LEFT JOIN files USING (path)"
        )
        if not sound or not all(path and digest(str(t).encode()) == d for t, d, path in rows):
            raise sqlite3.DatabaseError("its passages have been altered")

    @staticmethod
    def _remove(database: sqlite3.Connection, key: bytes) -> None:
        old = database.execute("SELECT id, text FROM passages WHERE path = ?", (key,)).fetchall()
        database.executemany(
            "INSERT INTO words (words, rowid, terms) VALUES ('delete', ?, ?)",
            ((number, terms_of(str(text))) for number, text in old),
        )
        database.execute("DELETE FROM passages WHERE path = ?", (key,))
        database.execute("DELETE FROM files WHERE path = ?", (key,))


class Vectors(_Database):
    """One embedder's vectors by the digest of their text, so a moved file costs nothing."""

    # The days are in a table of their own, so that noting one does not rewrite a vector.
    _schema = """
        CREATE TABLE IF NOT EXISTS vectors (digest BLOB PRIMARY KEY, vector BLOB, crc INT);
        CREATE TABLE IF NOT EXISTS used (digest BLOB PRIMARY KEY, day INT) WITHOUT ROWID;
    """

    def get(self, digests: Sequence[bytes]) -> dict[bytes, bytes]:
        """Notes that these are in use, and drops those that have long not been."""
        found, today = {}, int(time.time() // _DAY)
        with self._open() as database:
            database.executemany(
                "INSERT INTO used VALUES (?, ?) ON CONFLICT (digest) "
                "DO UPDATE SET day = excluded.day WHERE day != excluded.day",
                ((key, today) for key in digests),
            )
            unused = f"FROM used WHERE day < {today - KEPT_DAYS}"
            database.execute(f"DELETE FROM vectors WHERE digest IN (SELECT digest {unused})")
            database.execute(f"DELETE {unused}")
            for key in digests:
                rows = database.execute("SELECT vector, crc FROM vectors WHERE digest = ?", (key,))
                for vector, crc in rows.fetchall():
                    if isinstance(vector, bytes) and zlib.crc32(key + vector) == crc:
                        found[key] = vector
        return found

    def put(self, vectors: Mapping[bytes, bytes]) -> None:
        rows = [(key, vector, zlib.crc32(key + vector)) for key, vector in vectors.items()]
        with self._open() as database:
            database.executemany("INSERT OR REPLACE INTO vectors VALUES (?, ?, ?)", rows)


class WordVectors(Vectors):
    """One embedder's vectors for single tokens, by their numbers."""


def forget(folder: Path, is_unwanted: Callable[[Path], bool]) -> None:
    """Delete the text, passages and vectors of some documents. Raises OSError or sqlite3.Error.

    An index that holds one goes whole, since its word lists would keep traces. What else it held
    is read again when it is next needed, and is not embedded again.
    """
    _forget_readings(folder, is_unwanted)
    unwanted, wanted = set[bytes](), set[bytes]()
    for path in folder.glob("passages-*.sqlite"):
        with closing(sqlite3.connect(path, timeout=_WAIT_SECONDS)) as database:
            try:
                rows = database.execute(
                    "SELECT CAST(path AS BLOB), digest FROM passages"
                ).fetchall()
            except sqlite3.DatabaseError as error:
                if not error.sqlite_errorname.startswith(_DAMAGE):
                    raise
                continue
        gone = {file for file in {file for file, _ in rows} if is_unwanted(Path(os.fsdecode(file)))}
        for file, key in rows:
            (unwanted if file in gone else wanted).add(key)
        if gone:
            with FileLock(path.with_suffix(".lock"), _WAIT_SECONDS, PRIVATE_FILE):
                for suffix in (".sqlite-journal", ".sqlite"):
                    path.with_suffix(suffix).unlink(missing_ok=True)
    keys = [(key,) for key in unwanted - wanted]
    # These would tell which words the documents held, and take seconds to make again.
    for path in folder.glob("wordvectors-*") if keys else ():
        path.unlink(missing_ok=True)
    for path in folder.glob("vectors-*.sqlite") if keys else ():
        with closing(sqlite3.connect(path, timeout=_WAIT_SECONDS)) as database, database:
            database.execute("PRAGMA secure_delete = ON")
            database.executemany("DELETE FROM vectors WHERE digest = ?", keys)
            database.executemany("DELETE FROM used WHERE digest = ?", keys)


def _forget_readings(folder: Path, is_unwanted: Callable[[Path], bool]) -> None:
    for path in folder.glob(f"*{READING_SUFFIX}"):
        with suppress(FileNotFoundError):
            with path.open("rb") as opened:
                source = opened.read(_LONGEST_PATH).partition(b"\0")[0]
            if is_unwanted(Path(os.fsdecode(source))):
                path.unlink()


def prune(folder: Path) -> None:
    """Delete what has long been unused, and the least recently used of what there is no room for.

    A file used within a day stays, since another process may be at work on it.
    """
    files = []
    for path in (*folder.glob("*.sqlite"), *folder.glob(f"*{READING_SUFFIX}")):
        with suppress(OSError):
            facts = path.stat()
            files.append(((time.time() - facts.st_mtime) / _DAY, facts.st_size, path))
    total = 0
    for days, size, path in sorted(files):
        if days <= 1 or (days <= KEPT_DAYS and total + size <= MOST_BYTES):
            total += size
            continue
        with suppress(OSError):
            for suffix in (".sqlite-journal", path.suffix, ".lock"):
                path.with_suffix(suffix).unlink(missing_ok=True)
