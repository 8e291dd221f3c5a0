"""Folders of files that were sent over HTTP."""

import asyncio
import filecmp
import itertools
import re
import secrets
import shutil
import sqlite3
import threading
import time
import unicodedata
from collections.abc import AsyncIterable, Callable, Iterable
from contextlib import AbstractContextManager, nullcontext, suppress
from pathlib import Path
from weakref import WeakValueDictionary

from folkmoot.core.files import make_private_file, make_private_folder
from folkmoot.report.language import translated
from folkmoot.tools.documents.cache import forget, index_folder
from folkmoot.tools.documents.inspection import inspect_documents
from folkmoot.web.errors import ApiError
from folkmoot.web.schemas import Upload, UploadedFile
from folkmoot.web.settings import Settings

_DEVICE = re.compile(r"(con|prn|aux|nul|com\d|lpt\d) *(\.|$)", re.IGNORECASE)
_NAME_BYTES = 120
_ID = re.compile("[0-9a-f]{16}")
_REMOVED = ".removed"
"""Holds an empty namesake of each file that was removed after a run had used the upload."""
_DRAFT_SECONDS = 24 * 3600
"""How long an upload may wait for a run to use it."""


def safe_name(name: str) -> str:
    """One visible file name that means the same on every system, and is no pattern."""
    last = re.split(r"[/\\]", unicodedata.normalize("NFC", name))[-1]
    plain = re.sub(r"[^\w .,()+-]", "_", last).strip(" .") or "file"
    suffix = Path(plain).suffix[:12]
    stem = plain.removesuffix(suffix).encode()[:_NAME_BYTES].decode(errors="ignore")
    return ("_" if _DEVICE.match(plain) else "") + stem + suffix


class Uploads:
    """A file in an upload never changes, since a run may depend on it."""

    def __init__(self, settings: Settings) -> None:
        self._root, self._caps = settings.home / "uploads", settings.caps
        self._locks: WeakValueDictionary[str, threading.Lock] = WeakValueDictionary()
        self._lock_of_locks = threading.Lock()

    def unchanged(self, upload: str | None) -> AbstractContextManager[object]:
        """While this is held, nobody else adds a file to the upload or removes one."""
        if upload is None:
            return nullcontext()
        with self._lock_of_locks:
            return self._locks.setdefault(upload, threading.Lock())

    def create(self, files: Iterable[Path] = ()) -> str:
        """The id of a new upload, with copies of these files."""
        upload = secrets.token_hex(8)
        copy_files(files, self._root / upload)
        return upload

    def folder(self, upload: str) -> Path:
        if not _ID.fullmatch(upload) or not (self._root / upload).is_dir():
            raise ApiError(404, "There is no such upload. Make one with POST /api/uploads.")
        return self._root.resolve() / upload

    def nowhere(self) -> Path:
        """The folder of a scenario that came with no files."""
        make_private_folder(folder := self._root / "none")
        return folder.resolve()

    def holding(self, path: Path) -> Path | None:
        """The folder of the upload that this path is in, or is."""
        root = self._root.resolve()
        return next((up for up in (path, *path.parents) if up.parent == root), None)

    def files(self, upload: str) -> list[Path]:
        folder = self.folder(upload)
        return [f for f in _all_in(folder) if not (folder / _REMOVED / f.name).exists()]

    def describe(self, upload: str, language: str = "en") -> Upload:
        with self.unchanged(upload):
            return Upload(id=upload, files=[described(f, language) for f in self.files(upload)])

    async def add(
        self, upload: str, name: str, body: AsyncIterable[bytes], language: str = "en"
    ) -> UploadedFile:
        def admit() -> UploadedFile:
            with self.unchanged(upload):
                return described(self._admit(partial, folder / safe_name(name)), language)

        folder = await asyncio.to_thread(self.folder, upload)
        # Written beside the folder and then moved in, so that no run reads half a file.
        partial = self._root / f"{secrets.token_hex(8)}.part"
        try:
            make_private_file(partial)
            with partial.open("wb") as file:
                async for chunk in body:
                    await asyncio.to_thread(file.write, chunk)
            return await asyncio.to_thread(admit)
        finally:
            partial.unlink(missing_ok=True)

    def remove(self, upload: str, name: str, setups: Iterable[str]) -> None:
        """Later runs do not get it. It stays on the disk if an earlier one may need it."""
        with self.unchanged(upload):
            file = next((each for each in self.files(upload) if each.name == name), None)
            if file is None:
                raise ApiError(404, f'The upload has no file "{name:.80}".')
            if any(upload in setup for setup in setups):
                make_private_folder(file.parent / _REMOVED)
                make_private_file(file.parent / _REMOVED / name)
            else:
                file.unlink()
                _forget(file)

    def sweep(self, setups: Callable[[], Iterable[str]]) -> None:
        """Delete the old uploads that no stored run names, and what a crash left half written."""
        old = []
        for entry in self._root.glob("*"):
            with suppress(OSError):
                if _ID.match(entry.name) and time.time() - entry.stat().st_mtime > _DRAFT_SECONDS:
                    old.append(entry)
        used = {name for setup in setups() for name in _ID.findall(setup)} if old else ()
        for entry in old:
            if entry.name not in used:
                with suppress(OSError):
                    shutil.rmtree(entry) if entry.is_dir() else entry.unlink()
                _forget(entry.resolve())

    def _admit(self, partial: Path, wanted: Path) -> Path:
        """Another file of the same name is kept beside it, and the same file is kept once."""
        numbered = (wanted.with_stem(f"{wanted.stem} ({n})") for n in itertools.count(2))
        for place in itertools.chain([wanted], numbered):
            if not place.exists():
                self._require_room([partial, *_all_in(place.parent)])
                return partial.replace(place)
            if filecmp.cmp(partial, place, shallow=False):
                break
        (place.parent / _REMOVED / place.name).unlink(missing_ok=True)
        return place

    def _require_room(self, files: list[Path]) -> None:
        caps, size = self._caps, sum(file.lstat().st_size for file in files)
        if len(files) > caps.upload_files or size > caps.upload_bytes:
            raise ApiError(
                413,
                f"An upload holds at most {caps.upload_files:,} files and "
                f"{caps.upload_bytes:,} bytes.",
            )


def described(file: Path, language: str = "en") -> UploadedFile:
    """It reads the file as a document, which a run then need not do again."""
    reports = [] if file.is_symlink() else inspect_documents([str(file)])
    problem = next((f"{file.name} {each.problem}" for each in reports if each.problem), "")
    return UploadedFile(
        name=file.name,
        size=file.lstat().st_size,
        readable=any(each.characters for each in reports),
        problem=translated(problem, language),
    )


def copy_files(files: Iterable[Path], folder: Path) -> None:
    make_private_folder(folder)
    for file in files:
        shutil.copy(file, folder)


def _all_in(folder: Path) -> list[Path]:
    return sorted(file for file in folder.iterdir() if file.name != _REMOVED)


def _forget(place: Path) -> None:
    """Its text is in the documents' cache too."""
    with suppress(OSError, sqlite3.Error):
        forget(index_folder(), lambda file: file.is_relative_to(place))
