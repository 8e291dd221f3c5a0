"""Lists and deletes the runs in a store."""

from dataclasses import dataclass
from pathlib import Path

from folkmoot.core.errors import InputError, StoreError
from folkmoot.core.usage import Usage
from folkmoot.store import RunSummary, StoreLike, default_path, find_store


@dataclass(frozen=True, slots=True)
class StoredRun:
    """A run in a store, as `list_runs` gives it."""

    run: str
    """Its id."""
    time: float
    """When it began, in seconds since the Unix epoch."""
    topic: str
    """The question or task."""
    protocol: str
    """The name of its protocol."""
    parent: str | None
    """The run that it was forked from."""
    status: str
    """`running`, or how it last stopped, as in `Result.status`."""
    messages: int
    """How many messages it holds."""
    usage: Usage | None
    """What it has used. None if it is in the middle of its work, or was killed there."""


@dataclass(frozen=True, slots=True)
class DeletedRun:
    """What `delete_run` removed, and what it left."""

    run: str
    """The run's id."""
    memories: int
    """How many long-term memories went with it."""
    folders: tuple[Path, ...]
    """Its own workspace and uploads, which were removed."""
    forks: tuple[str, ...]
    """The ids of its forks. They stay, and still hold what it said."""


def list_runs(
    *, store: StoreLike | None = None, limit: int | None = None, offset: int = 0, search: str = ""
) -> list[StoredRun]:
    """List the runs in a store, the one most recently added to first.

    Args:
        store: A SQLite file or a `postgresql://` URL. By default, the command line's store.
            One that does not exist yet has no runs, and is not created.
        limit: The most runs to list. By default, all.
        offset: How many to skip first.
        search: List only the runs that have each of these words in their id, topic or messages.
    """
    for key, number in (("limit", 0 if limit is None else limit), ("offset", offset)):
        if type(number) is not int or not 0 <= number < 2**63:
            raise InputError(f"{key} must be a whole number from 0 up, not {number!r:.40}.", key)
    if not isinstance(search, str):
        raise InputError(f"search must be text, not {search!r:.40}.", "search")
    kept = find_store(default_path() if store is None else store)
    if kept and search:
        # A search reads every message, and this process's runs must not wait for it.
        kept = kept.another()
    found = kept.summaries(-1 if limit is None else limit, offset, search) if kept else []
    return list(map(_listed, found))


def delete_run(run: str, *, store: StoreLike | None = None) -> DeletedRun:
    """Delete a run for good, with its cached replies, long-term memories and own files.

    Args:
        run: The run's whole id. The start of an id, or `last`, never stands for another run.
        store: A SQLite file or a `postgresql://` URL. By default, the command line's store.

    Raises:
        InputError: If there is no such run.
        RunError: If it is running, or if some of its files could not be removed.
    """
    from folkmoot.conversation.run_files import remove_files

    if not isinstance(run, str):
        raise InputError(f"run must be a run's id, as text, not {run!r:.40}.", "run")
    kept = find_store(default_path() if store is None else store)
    if not kept or not (events := kept.events(run)):
        where = f"in {kept.name}" if kept else "since that store does not exist"
        raise InputError(f'There is no run "{run:.200}" {where}. Give a whole id from list_runs.')
    memories = kept.delete(run)
    folders, troubles = remove_files(kept, events)
    try:
        kept.scrub()
    except StoreError as error:
        troubles.append(str(error))
    deleted = DeletedRun(run, memories, () if troubles else tuple(folders), tuple(kept.forks(run)))
    if troubles:
        raise PartlyDeletedError(deleted, troubles)
    return deleted


class PartlyDeletedError(StoreError):
    """The run's log is gone, but some of what was kept for it is not."""

    def __init__(self, deleted: DeletedRun, troubles: list[str]) -> None:
        super().__init__(" ".join([f"Deleted run {deleted.run}.", *troubles]))
        self.deleted, self.troubles = deleted, troubles


def _listed(summary: RunSummary) -> StoredRun:
    start, usage = summary.start, summary.end.usage if summary.end else None
    known = start.run, start.time, start.topic, start.protocol, start.parent
    return StoredRun(*known, summary.status, summary.messages, usage)
