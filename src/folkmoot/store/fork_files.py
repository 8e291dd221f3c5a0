"""Gives a fork its parent's workspace as it was at the event where they part."""

import shutil
import stat
from collections.abc import Sequence

from folkmoot.core.codec import valid_text
from folkmoot.core.errors import StoreError
from folkmoot.core.events import Event, Record, Response, ToolResult
from folkmoot.core.store_files import BACKUPS
from folkmoot.store.file_history import FileHistory

_NAMED = 10
_TICK = 0.02
"""Seconds by which a file's time may lag behind the clock."""


def fork_files(parent: FileHistory, fork: FileHistory, log: Sequence[Event], at: int) -> list[str]:
    """`log` is the parent's. Returns a warning for each way in which the copy may be inexact."""
    checkpoints, warnings = parent.until(at), []
    known = bool(checkpoints) and not checkpoints[-1].gap
    try:
        if checkpoints or parent.workspace.is_dir():
            fork.workspace.parent.mkdir(0o700, parents=True, exist_ok=True)
            fork.workspace.mkdir(0o700, exist_ok=True)
        fork.inherit(parent, checkpoints)
        fork.restore()
        warnings += _copy_the_rest(parent, fork, log, at, known=known)
    except OSError as error:
        for folder in (fork.workspace, fork.folder):
            shutil.rmtree(folder, ignore_errors=True)
        raise StoreError(
            f"Cannot copy the workspace {parent.workspace} for the fork: {error}"
        ) from None
    done = {event.key for event in log[:at] if isinstance(event, Record | ToolResult)}
    if any(key not in done for checkpoint in checkpoints for key in checkpoint.beside):
        warnings.append(
            f"Tools were running side by side at event {at}, so the fork's files may hold work "
            "that it will do again. For an exact copy, fork before or after those calls."
        )
    return warnings


def _copy_the_rest(
    parent: FileHistory, fork: FileHistory, log: Sequence[Event], at: int, *, known: bool
) -> list[str]:
    """Files that have no kept version are copied unless their times show a later change."""
    work = [event for event in log if isinstance(event, Record | ToolResult | Response)]
    worked_since = bool(work) and work[-1].seq > at
    cutoff = max([log[at - 1].time - _TICK, *(event.time for event in work if event.seq <= at)])
    later, copied = [], False
    for name, facts in parent.entries(untracked=True):
        if parent.tracks(name):
            if known:
                continue
        elif name.rpartition("/")[2].startswith(".env"):
            continue
        if stat.S_ISDIR(facts.st_mode):
            continue
        # A backup has the time of the file that it was made from.
        if (facts.st_ctime if name.startswith(f"{BACKUPS}/") else facts.st_mtime) > cutoff:
            later.append(name)
            if worked_since:
                continue
        (fork.workspace / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy2(parent.workspace / name, fork.workspace / name, follow_symlinks=False)
        copied = True
    unknown = f"Not every file's version at event {at} was kept."
    if later:
        fate = "left out of the fork" if worked_since else "copied as they are now"
        return [f"{unknown} These have changed since, and are {fate}: {some_of(later)}."]
    if copied and worked_since and not known:
        return [f"{unknown} The fork has the files whose times show no later change."]
    return []


def some_of(names: Sequence[str]) -> str:
    """The first few, and how many more there are."""
    more = f" and {len(names) - _NAMED:,} more" * (len(names) > _NAMED)
    return valid_text(", ".join(sorted(names)[:_NAMED])) + more
