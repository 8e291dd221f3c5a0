"""Folders of files that were sent over HTTP."""

import asyncio
import re
import secrets
import shutil
import time
import unicodedata
from collections.abc import AsyncIterable, Callable, Iterable
from contextlib import suppress
from pathlib import Path

from folkmoot.core.files import make_private_file, make_private_folder
from folkmoot.web.errors import ApiError
from folkmoot.web.schemas import Upload, UploadedFile
from folkmoot.web.settings import Settings

_DEVICE = re.compile(r"(con|prn|aux|nul|com\d|lpt\d) *(\.|$)", re.IGNORECASE)
_NAME_BYTES = 120
_ID = re.compile("[0-9a-f]{16}")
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
    def __init__(self, settings: Settings) -> None:
        self._root, self._caps = settings.home / "uploads", settings.caps
        self._lock = asyncio.Lock()

    def create(self) -> Upload:
        name = secrets.token_hex(8)
        make_private_folder(self._root / name)
        return Upload(id=name, files=[])

    def folder(self, upload: str) -> Path:
        if not _ID.fullmatch(upload) or not (self._root / upload).is_dir():
            raise ApiError(404, "There is no such upload. Make one with POST /api/uploads.")
        return self._root.resolve() / upload

    def nowhere(self) -> Path:
        """The folder of a scenario that came with no files."""
        make_private_folder(folder := self._root / "none")
        return folder.resolve()

    def describe(self, upload: str) -> Upload:
        files = sorted(self.folder(upload).iterdir())
        return Upload(
            id=upload, files=[UploadedFile(name=f.name, size=f.lstat().st_size) for f in files]
        )

    async def add(self, upload: str, name: str, body: AsyncIterable[bytes]) -> UploadedFile:
        await asyncio.to_thread(self.folder, upload)
        # Written beside the folder and then moved in, so that no run reads half a file.
        partial, size = self._root / f"{secrets.token_hex(8)}.part", 0
        try:
            make_private_file(partial)
            with partial.open("wb") as file:
                async for chunk in body:
                    size += await asyncio.to_thread(file.write, chunk)
            added = UploadedFile(name=safe_name(name), size=size)
            async with self._lock:
                await asyncio.to_thread(self._admit, upload, added, partial)
        finally:
            partial.unlink(missing_ok=True)
        return added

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

    def _admit(self, upload: str, added: UploadedFile, partial: Path) -> None:
        files = [added, *(f for f in self.describe(upload).files if f.name != added.name)]
        caps = self._caps
        if len(files) > caps.upload_files or sum(f.size for f in files) > caps.upload_bytes:
            raise ApiError(
                413,
                f"An upload holds at most {caps.upload_files:,} files and "
                f"{caps.upload_bytes:,} bytes.",
            )
        partial.replace(self.folder(upload) / added.name)
