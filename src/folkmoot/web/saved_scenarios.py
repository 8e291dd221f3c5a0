"""The scenarios that were saved on the page. Each stays a draft, and is vetted whenever it runs.

They lie beside the store, where the search for the user's own, trusted files never looks. Each has
a folder with `draft.json` and copies of its files, so that deleting a run takes nothing from it.
"""

import re
import secrets
import shutil
import threading
from contextlib import suppress
from pathlib import Path

from pydantic import ValidationError

from folkmoot.core.files import make_private_folder, write_whole
from folkmoot.web.errors import ApiError
from folkmoot.web.schemas import ApiModel, Draft, Saved, Saving
from folkmoot.web.settings import Settings
from folkmoot.web.uploads import Uploads, copy_files

_ID = re.compile("[0-9a-f]{12}")
_RECORD = "draft.json"


class _Record(ApiModel):
    name: str
    draft: Draft
    files: str
    """The folder of its files. Each save makes another, so that a crash leaves the last whole."""


class SavedScenarios:
    def __init__(self, settings: Settings, uploads: Uploads) -> None:
        self._root, self._uploads = settings.home / "scenarios", uploads
        self._lock = threading.Lock()

    def listed(self) -> list[Saved]:
        found = []
        for record in self._root.glob(f"*/{_RECORD}"):
            with suppress(ApiError):
                found.append(self._described(record.parent.name))
        return sorted(found, key=lambda each: -each.time)

    def save(self, saving: Saving, saved: str | None = None) -> Saved:
        """With `saved`, in the place of that one."""
        saved, draft = saved or secrets.token_hex(6), saving.draft
        folder, files = self._folder(saved), secrets.token_hex(4)
        record = _Record(
            name=saving.name, draft=draft.model_copy(update={"upload": None}), files=files
        )
        with self._uploads.unchanged(draft.upload), self._lock:
            make_private_folder(folder)
            copy_files(self._uploads.files(draft.upload) if draft.upload else (), folder / files)
            write_whole(folder / _RECORD, record.model_dump_json(exclude_defaults=True).encode())
            for old in folder.iterdir():
                if old.is_dir() and old.name != files:
                    shutil.rmtree(old)
            return self._described(saved)

    def draft(self, saved: str) -> Draft:
        """With a new upload that holds its files."""
        with self._lock:
            record = self._record(saved)
            files = sorted((self._folder(saved) / record.files).glob("*"))
            upload = self._uploads.create(files) if files else None
        return record.draft.model_copy(update={"upload": upload})

    def delete(self, saved: str) -> None:
        with self._lock:
            self._record(saved)
            shutil.rmtree(self._folder(saved))

    def _described(self, saved: str) -> Saved:
        record, folder = self._record(saved), self._folder(saved)
        files = sorted(file.name for file in (folder / record.files).glob("*"))
        time = (folder / _RECORD).stat().st_mtime
        return Saved(id=saved, name=record.name, time=time, files=files)

    def _record(self, saved: str) -> _Record:
        try:
            return _Record.model_validate_json((self._folder(saved) / _RECORD).read_bytes())
        except (OSError, ValidationError):
            raise _missing() from None

    def _folder(self, saved: str) -> Path:
        if not _ID.fullmatch(saved):
            raise _missing()
        return self._root / saved


def _missing() -> ApiError:
    return ApiError(404, "There is no such saved scenario. It may have been deleted.")
