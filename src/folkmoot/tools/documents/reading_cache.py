"""Reads a file once, and keeps its text, or what is wrong with it, for later runs."""

import os
import tempfile
import threading
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

import msgspec

from folkmoot.core.tool import ToolError
from folkmoot.tools.documents.cache import READING_SUFFIX, digest, reading_path
from folkmoot.tools.documents.document import Document, NotADocument
from folkmoot.tools.documents.listing import File, cannot_open
from folkmoot.tools.documents.reading import READERS_REVISION, check_file, read_bytes, read_inline

Kind = Literal["read", "partly read", "unreadable", "not a document"]

_LOCKS = [threading.Lock() for _ in range(64)]
"""Runs that open one file at the same time share one reading of it."""


@dataclass(frozen=True, slots=True)
class FileReading:
    """What came of reading a file."""

    kind: Kind
    problem: str = ""
    """Worded to follow the file's name."""
    document: Document = Document("")  # noqa: RUF009
    digest: bytes = b""
    """Of the file's bytes."""


@dataclass(frozen=True, slots=True)
class _Kept:
    revision: int
    stamp: str
    reading: FileReading


def read_file(path: str, file: File) -> FileReading:
    """It can take seconds, so call it in a thread."""
    try:
        if file.text is not None:
            return _of(read_inline(file.text, file.name), file.stamp.encode())
        check_file(Path(path).name, file.size)
        with _LOCKS[hash(path) % len(_LOCKS)]:
            return _through_cache(path, file.stamp)
    except ToolError as refusal:
        return _refused(refusal)
    except OSError as error:
        return FileReading("unreadable", cannot_open(error))


def _through_cache(path: str, stamp: str) -> FileReading:
    kept = _load(place := reading_path(path))
    if kept and kept.stamp == stamp:
        return kept.reading
    key = digest(data := Path(path).read_bytes())
    if kept and kept.reading.digest == key:
        reading = kept.reading
    else:
        try:
            reading = _of(read_bytes(data, Path(path).name), key)
        except ToolError as refusal:
            reading = replace(_refused(refusal), digest=key)
    # The index says so when the cache cannot be written.
    with suppress(OSError):
        _save(place, path, _Kept(READERS_REVISION, stamp, reading))
    return reading


def _of(document: Document, key: bytes) -> FileReading:
    return FileReading(
        "partly read" if document.warning else "read", document.warning, document, key
    )


def _refused(refusal: ToolError) -> FileReading:
    cause = refusal.__cause__
    return FileReading(
        "not a document" if isinstance(cause, NotADocument) else "unreadable", str(cause)
    )


def _load(place: Path) -> _Kept | None:
    try:
        body = place.read_bytes().partition(b"\0")[2]
        if digest(body[16:]) != body[:16]:
            return None
        kept = msgspec.msgpack.decode(body[16:], type=_Kept)
    except (OSError, msgspec.DecodeError):
        return None
    # Pruning goes by this time.
    with suppress(OSError):
        os.utime(place)
    return kept if kept.revision == READERS_REVISION else None


def _save(place: Path, path: str, kept: _Kept) -> None:
    """The path comes first, so that deleting a run can tell whose text this is."""
    body = msgspec.msgpack.encode(kept)
    place.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    handle, partial = tempfile.mkstemp(READING_SUFFIX, dir=place.parent)
    try:
        with os.fdopen(handle, "wb") as opened:
            opened.write(os.fsencode(path) + b"\0" + digest(body) + body)
        Path(partial).replace(place)
    finally:
        Path(partial).unlink(missing_ok=True)
