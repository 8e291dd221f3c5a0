"""The versions of a workspace's files, so that a fork can have them as they were at an event.

A folder holds each distinct content once, under its digest, and a line of JSON for each change.
"""

import hashlib
import os
import shutil
import stat
import time
import weakref
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cached_property
from itertools import islice, takewhile
from pathlib import Path
from typing import Literal, NamedTuple

import msgspec

from folkmoot.core.store_files import is_part_of

MOST_FILES = 5000
MOST_BYTES = 200_000_000
_LOG = "checkpoints.jsonl"
_TICK = 50_000_000
"""Nanoseconds within which a file can be written twice and keep its time."""


class Version(NamedTuple):
    kind: Literal["file", "link", "folder"]
    content: str = ""
    """A file's digest, or a link's target."""
    size: int = 0
    mode: int = 0


class Checkpoint(msgspec.Struct, omit_defaults=True):
    seq: int
    """The first event at which these changes hold."""
    changes: list[tuple[bytes, Version | None]]
    """A name is bytes, since it need not be text. None is a removal."""
    found: bool = False
    """The run found these changes, and did not make them."""
    beside: list[str] = []
    """The keys of work that was still running, and may have made some of them."""
    gap: bool = False
    """Nothing is known from here to the next checkpoint."""


class FileHistory:
    def __init__(self, workspace: Path, folder: Path, *, users_own: bool, store: Path | None):
        """In a folder that is the user's own, hidden files may hold keys, and are not kept."""
        self.workspace, self.folder = workspace, folder
        self._users_own, self._store = users_own, store
        self.pending: dict[str, Version | None] = {}
        """The changes that `survey` has seen, and `commit` has not yet taken."""
        self._seen: dict[str, tuple[tuple[int, ...], Version]] = {}

    @cached_property
    def checkpoints(self) -> list[Checkpoint]:
        read = []
        with suppress(OSError):
            for line in (self.folder / _LOG).read_bytes().splitlines():
                # A kill may have cut a line short, and then its event was never stored.
                with suppress(msgspec.DecodeError):
                    read.append(msgspec.json.decode(line, type=Checkpoint))
        return read

    @cached_property
    def latest(self) -> dict[str, Version]:
        return files_after(self.checkpoints)

    def survey(self) -> None:
        """Look for changes, and keep their contents. It blocks, and raises OSError."""
        present, began = dict[str, Version](), time.time_ns()
        listed = dict(islice(self.entries(untracked=False), MOST_FILES + 1))
        if len(listed) > MOST_FILES or sum(each.st_size for each in listed.values()) > MOST_BYTES:
            raise OSError("the workspace is too large for its versions to be kept")
        for name, facts in listed.items():
            stamp = facts.st_size, facts.st_mtime_ns, facts.st_ctime_ns, facts.st_ino
            if (seen := self._seen.get(name)) and seen[0] == stamp:
                present[name] = seen[1]
                continue
            with suppress(FileNotFoundError):
                present[name] = self._version(name, facts)
                if max(facts.st_mtime_ns, facts.st_ctime_ns) < began - _TICK:
                    self._seen[name] = stamp, present[name]
        changed = {name: now for name, now in present.items() if self.latest.get(name) != now}
        self.pending = {**changed, **dict.fromkeys(self.latest.keys() - present.keys())}

    def commit(self, checkpoint: Checkpoint) -> None:
        latest = self.latest
        self._make_folder()
        with open(self.folder / _LOG, "ab", opener=_private) as log:
            log.write(b"\n" + msgspec.json.encode(checkpoint))
        self.checkpoints.append(checkpoint)
        _apply(checkpoint, latest)
        for name, _ in checkpoint.changes:
            self.pending.pop(os.fsdecode(name), None)

    def written(self) -> set[str]:
        """The names that the run itself has written to or removed."""
        own = (checkpoint for checkpoint in self.checkpoints if not checkpoint.found)
        return {os.fsdecode(name) for checkpoint in own for name, _ in checkpoint.changes}

    def until(self, seq: int) -> list[Checkpoint]:
        return list(takewhile(lambda checkpoint: checkpoint.seq <= seq, self.checkpoints))

    def inherit(self, parent: "FileHistory", checkpoints: Iterable[Checkpoint]) -> None:
        """Begin with a copy of these, so that the parent can be deleted."""
        for checkpoint in checkpoints:
            self.commit(checkpoint)
            for _, version in checkpoint.changes:
                if version and version.kind == "file":
                    self._keep(version.content, (parent.folder / version.content).read_bytes())

    def restore(self) -> None:
        """Make the latest files in the workspace. Links come last, so that none is followed."""
        for name, version in sorted(self.latest.items(), key=lambda each: each[1].kind == "link"):
            path = self.workspace / name
            (path if version.kind == "folder" else path.parent).mkdir(parents=True, exist_ok=True)
            if version.kind == "link":
                path.symlink_to(os.fsdecode(bytes.fromhex(version.content)))
            elif version.kind == "file":
                path.write_bytes(self._content(version.content))
                path.chmod(version.mode)

    def tracks(self, name: str) -> bool:
        return not (self._users_own and "/." in f"/{name}")

    def entries(self, *, untracked: bool) -> Iterator[tuple[str, os.stat_result]]:
        """The workspace's files, links and folders as they are now, by name."""
        root, waiting = self.workspace.resolve(), [""]
        store = self._store.resolve() if self._store and self._users_own else None
        store = None if store and is_part_of(str(root), store) else store
        while waiting:
            within = waiting.pop()
            with suppress(FileNotFoundError), os.scandir(root / within) as listing:
                for entry in listing:
                    name = within + entry.name
                    if _is_draft(entry.name) or not (untracked or self.tracks(name)):
                        continue
                    if store and is_part_of(entry.path, store):
                        continue
                    with suppress(FileNotFoundError):
                        facts = entry.stat(follow_symlinks=False)
                        if stat.S_IFMT(facts.st_mode) in (stat.S_IFREG, stat.S_IFLNK, stat.S_IFDIR):
                            yield name, facts
                        if stat.S_ISDIR(facts.st_mode):
                            waiting.append(f"{name}/")

    def _version(self, name: str, facts: os.stat_result) -> Version:
        path = self.workspace / name
        if stat.S_ISDIR(facts.st_mode):
            return Version("folder")
        if stat.S_ISLNK(facts.st_mode):
            return Version("link", os.fsencode(path.readlink()).hex())
        data, old = path.read_bytes(), self.latest.get(name)
        digest = _digest(data)
        if not (self.folder / digest).exists():
            # A file that grows is kept as the earlier version's digest, and what was added.
            grew = old and old.kind == "file" and _digest(data[: old.size]) == old.content
            base, start = (old.content, old.size) if old and grew else ("", 0)
            self._keep(digest, f"{base}\n".encode() + data[start:])
        return Version("file", digest, len(data), stat.S_IMODE(facts.st_mode) & 0o777)

    def _keep(self, digest: str, body: bytes) -> None:
        self._make_folder()
        with open(draft := self.folder / f"{digest}.part", "wb", opener=_private) as file:
            file.write(body)
        draft.replace(self.folder / digest)

    def _content(self, digest: str) -> bytes:
        parts, base = [], digest
        while base:
            head, _, part = (self.folder / base).read_bytes().partition(b"\n")
            base = head.decode("ascii", "replace")
            parts.append(part)
        if _digest(data := b"".join(reversed(parts))) != digest:
            raise OSError(f"{self.folder / digest} is damaged")
        return data

    def _make_folder(self) -> None:
        if not self.folder.is_dir():
            self.folder.parent.mkdir(0o700, parents=True, exist_ok=True)
            self.folder.mkdir(0o700)
            if self._store is None:
                # The run ends with the process, and nobody could fork it afterwards.
                weakref.finalize(self, shutil.rmtree, self.folder, ignore_errors=True)


def files_after(checkpoints: Iterable[Checkpoint]) -> dict[str, Version]:
    files: dict[str, Version] = {}
    for checkpoint in checkpoints:
        _apply(checkpoint, files)
    return files


def _apply(checkpoint: Checkpoint, files: dict[str, Version]) -> None:
    if checkpoint.gap:
        files.clear()
    for name, version in checkpoint.changes:
        if version:
            files[os.fsdecode(name)] = version
        else:
            files.pop(os.fsdecode(name), None)


def _is_draft(name: str) -> bool:
    return name.startswith(".") and name.endswith(".part")


def _digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


def _private(path: str, flags: int) -> int:
    return os.open(path, flags, 0o600)
