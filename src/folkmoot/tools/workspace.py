"""One folder, with no way out of it, and no way to what the run keeps from a seat."""

import os
import re
import shutil
import stat
import threading
import zlib
from collections.abc import Iterator
from pathlib import Path

from folkmoot.core.files import is_stream, write_whole
from folkmoot.core.privacy import Privacy, is_hidden
from folkmoot.core.store_files import BACKUPS
from folkmoot.core.tool import ToolError

MOST_READ = 5_000_000
MOST_WRITTEN = 1_000_000
MOST_BYTES = 100_000_000
MOST_FILES = 2000
_DEEPEST = 20
"""Hidden, so that no seat can reach it."""

# Windows' rules hold everywhere, so that a run behaves the same wherever it is resumed.
_UNPORTABLE = re.compile(
    r'[<>:"|?*\x00-\x1f\ud800-\udfff]|[. ]$'
    r"|^(con|prn|aux|nul|conin\$|conout\$|(com|lpt)[0-9¹²³]) *(\.|$)",
    re.IGNORECASE,
)
_writing = threading.Lock()


class Workspace:
    def __init__(self, root: Path, privacy: Privacy | None = None, seat: str = "") -> None:
        self._root = root.resolve()
        privacy = privacy or Privacy()
        self._withheld = privacy.workspace_filter(seat, root)
        self._users_own = any(self._root == named.resolve() for named in privacy.workspaces)

    def files(self, folder: str = "") -> Iterator[tuple[str, int]]:
        """The path and size of each file, in order. Links and what is withheld are left out."""
        start = self._place(folder)
        # A folder that holds only what is withheld is listed as empty.
        if not start.is_dir() and start != self._root:
            raise ToolError(f'There is no folder "{folder}".')
        for parent, folders, names in os.walk(start):
            folders[:] = sorted(
                name for name in folders if not (is_hidden(name) or _is_link(Path(parent, name)))
            )
            for path in (Path(parent, name) for name in sorted(names) if not is_hidden(name)):
                try:
                    facts = path.lstat()
                except FileNotFoundError:
                    continue
                if stat.S_ISREG(facts.st_mode) and not self._withheld(path):
                    yield path.relative_to(self._root).as_posix(), facts.st_size

    def read(self, name: str) -> bytes:
        path = self._file(name)
        if not path.is_file():
            raise ToolError(f'There is no file "{name}".')
        with path.open("rb") as file:
            data = file.read(MOST_READ + 1)
        if len(data) > MOST_READ:
            raise ToolError(f'"{name}" is too large to read: over {MOST_READ:,} bytes.')
        return data

    def write(self, name: str, data: bytes, ours: int | None = None) -> str:
        """A reader, or a crash, finds the old file or the new one and never a mixture.

        `ours` is the fingerprint of what the run last wrote there. In a folder that the user
        named, any other content is backed up, and the sentence that says where is returned.
        """
        path = self._file(name)
        if path.is_dir() or path == self._root:
            raise ToolError(f'"{name}" is a folder. Name a file.')
        if is_stream(path):
            raise ToolError(f'"{name}" is a pipe or a device. Use another name.')
        if len(data) > MOST_WRITTEN:
            raise ToolError(f"A file may hold {MOST_WRITTEN:,} bytes at most. Split it up.")
        with _writing:
            others = [size for other, size in self.files() if self._root / other != path]
            if len(others) >= MOST_FILES or sum(others) + len(data) > MOST_BYTES:
                raise ToolError("The workspace is full. Write over a file, with less.")
            path.parent.mkdir(parents=True, exist_ok=True)
            kept = ""
            if self._users_own and path.is_file() and not _holds(path, data, ours):
                kept = f"{path} was written over. Its content is in {self._back_up(path)}"
            write_whole(path, data)
        return kept

    def _back_up(self, path: Path) -> Path:
        folder = self._root / BACKUPS
        if _is_link(folder):
            raise ToolError(f"The file cannot be backed up, since {BACKUPS} is a link.")
        folder.mkdir(0o700, exist_ok=True)
        number = max((int(e.name) for e in folder.iterdir() if e.name.isdecimal()), default=0) + 1
        (folder / str(number)).mkdir()
        copy = folder / str(number) / path.relative_to(self._root)
        copy.parent.mkdir(parents=True, exist_ok=True)
        with path.open("rb") as old, copy.open("xb") as new:
            shutil.copyfileobj(old, new)
            new.flush()
            os.fsync(new.fileno())
        shutil.copystat(path, copy)
        return copy

    def _file(self, name: str) -> Path:
        if self._withheld(path := self._place(name)):
            raise ToolError(
                f'"{name}" is out of reach: it is part of the scenario, of the store or of '
                "another seat's documents. Use another file."
            )
        return path

    def _place(self, name: str) -> Path:
        steps = [step for step in re.split(r"[/\\]", name) if step not in ("", ".")]
        if re.match(r"[/\\]|[A-Za-z]:|~[/\\]", name) or ".." in steps:
            raise ToolError("Give a path inside the workspace, such as notes/plan.md.")
        if len(steps) > _DEEPEST:
            raise ToolError(f"A path may be {_DEEPEST} folders deep at most.")
        path = self._root
        for step in steps:
            if _UNPORTABLE.search(step):
                raise ToolError(f"{step!r:.80} is not a name that every system allows. Change it.")
            if is_hidden(step):
                raise ToolError(f'"{step}" is hidden, and so out of reach. Use another name.')
            path /= step
            if _is_link(path):
                raise ToolError(f'"{step}" is a link, and links are not followed.')
        return path


def fingerprint(data: bytes) -> int:
    return zlib.crc32(data)


def _holds(path: Path, data: bytes, ours: int | None) -> bool:
    """Whether it is already `data`, or is as the run left it."""
    with path.open("rb") as file:
        held = file.read(MOST_WRITTEN + 1)
    return held == data or fingerprint(held) == ours


def _is_link(path: Path) -> bool:
    # A junction on Windows is no symlink, but it resolves to somewhere else.
    return path.is_symlink() or path.resolve() != path
