"""A bounded search of the served folder, which may be someone's whole home."""

import os
from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from folkmoot.core.store_files import web_folder_of, workspaces_of

_DEEPEST = 4
_MOST_FOLDERS = 2000
_NOT_THEIRS = ("node_modules", "site-packages", "__pycache__", "venv")


def files_under(top: Path) -> Iterator[Path]:
    """The nearest first. Nothing that is hidden, and no link."""
    waiting = deque([(top, 0)])
    for _ in range(_MOST_FOLDERS):
        if not waiting:
            return
        folder, depth = waiting.popleft()
        with suppress(OSError), os.scandir(folder) as listing:
            entries = sorted(listing, key=lambda each: each.name)
            # Any file may be a store. Visitors and models write in a store's uploads and
            # workspaces, so a file in those must never pass for the user's own.
            files = [Path(entry.path) for entry in entries if entry.is_file()]
            beside = (*map(web_folder_of, files), *map(workspaces_of, files))
            skipped = {*_NOT_THEIRS, *(each.name for each in beside)}
            for entry in entries:
                if entry.name.startswith(".") or not entry.name.isprintable():
                    continue
                if entry.is_file(follow_symlinks=False):
                    yield Path(entry.path)
                is_folder = entry.is_dir(follow_symlinks=False)
                if is_folder and depth < _DEEPEST and entry.name not in skipped:
                    waiting.append((Path(entry.path), depth + 1))
