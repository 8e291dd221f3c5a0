"""Files that only their owner can read, and files that are written whole or not at all."""

import os
import secrets
import shutil
from contextlib import suppress
from pathlib import Path

PRIVATE_FILE, PRIVATE_FOLDER = 0o600, 0o700
_DESCRIPTORS = (Path("/dev"), Path("/dev/fd"), Path("/proc/self/fd"))


def make_private_folder(folder: Path) -> None:
    """Create the folder, and any missing above it, for the owner alone. Others keep their mode."""
    if folder.parent != folder and not folder.parent.exists():
        make_private_folder(folder.parent)
    folder.mkdir(PRIVATE_FOLDER, exist_ok=True)


def make_private_file(file: Path) -> None:
    """Create an empty file for the owner alone, unless there is one."""
    # An existing file is not opened: closing it would drop this process's SQLite locks on it.
    with suppress(FileExistsError):
        file.touch(PRIVATE_FILE, exist_ok=False)


def make_private(path: Path) -> None:
    """Take a file or folder away from other users, if it exists and is ours to change."""
    with suppress(OSError):
        if not path.is_symlink():
            path.chmod(path.stat().st_mode & PRIVATE_FOLDER)


def is_stream(file: Path) -> bool:
    """Whether it is a pipe, a device or a descriptor, which is written to and never replaced."""
    return file.absolute().parent in _DESCRIPTORS or (file.exists() and not file.is_file())


def write_whole(file: Path, data: bytes) -> None:
    """Replace the file in one step, keeping its mode. After a failure it is as it was."""
    if is_stream(file):
        file.write_bytes(data)
        return
    file = Path(os.path.realpath(file))
    draft = file.with_name(f".folkmoot-{secrets.token_hex(8)}.part")
    try:
        with draft.open("xb") as stream:
            with suppress(OSError):
                shutil.copymode(file, draft)
            stream.write(data)
            stream.flush()
            os.fsync(stream.fileno())
        draft.replace(file)
    finally:
        draft.unlink(missing_ok=True)


def append_whole(file: Path, data: bytes) -> None:
    """Add to the end of the file. After a failure it is as it was."""
    with file.open("ab", buffering=0) as stream:
        size = stream.tell()
        try:
            while data:
                data = data[stream.write(data) :]
        except OSError:
            stream.truncate(size)
            raise
