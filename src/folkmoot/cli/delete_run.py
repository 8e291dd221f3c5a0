"""Deletes a run, and says what went with it."""

from folkmoot.conversation.stored_runs import DeletedRun, PartlyDeletedError, delete_run
from folkmoot.core.errors import FolkmootError
from folkmoot.report.text import counted, some_names
from folkmoot.store import RunStore


def delete_and_tell(store: RunStore, run: str) -> list[str]:
    """Returns what to tell the user."""
    try:
        return _in_words(delete_run(run, store=store))
    except PartlyDeletedError as error:
        raise FolkmootError(" ".join([*_in_words(error.deleted), *error.troubles])) from None


def _in_words(deleted: DeletedRun) -> list[str]:
    noun = "memory" if deleted.memories == 1 else "memories"
    files = f" and its files in {', '.join(map(str, deleted.folders))}" if deleted.folders else ""
    lines = [f"Deleted run {deleted.run}{files}, with {deleted.memories:,} long-term {noun}."]
    if forks := deleted.forks:
        lines.append(
            f"What it said is still in {counted(len(forks), 'fork')}: {some_names(forks)}."
        )
    return lines
