"""The errors that users see. Each message names the cause and the next step."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from difflib import get_close_matches


class FolkmootError(Exception):
    """The base class of every error that Folkmoot raises on purpose."""


class InputError(FolkmootError, ValueError):
    """An argument, scenario or file is invalid. It is also a `ValueError`.

    Args:
        message: What is wrong, and what to do about it.
        *path: The keys and indexes that lead to the bad value, so that a loader can name its line.
    """

    def __init__(self, message: str, *path: str | int) -> None:
        super().__init__(message)
        self.path = path
        self.place = path
        """The same keys, which stay once the message names the line and `path` is spent."""

    def under(self, *path: str | int) -> "InputError":
        """The same error, seen from the mapping that holds this one at `path`."""
        return InputError(str(self), *path, *self.path)


class FilesChangedError(InputError):
    """A run's code, documents or workspace have changed since it last ran."""

    code = "files_changed"


HOW_TO_ACCEPT = "--accept-changes (`accept_changes` in Python and over HTTP)"


@contextmanager
def inside(*path: str | int) -> Iterator[None]:
    """Places any InputError from this block under `path`."""
    try:
        yield
    except InputError as error:
        raise error.under(*path) from None


class RunError(FolkmootError):
    """A run has failed, or cannot continue. What it has recorded is kept."""


class StoreError(RunError):
    """The store cannot be read or written."""


class RunBusyError(StoreError):
    """Another process or conversation is adding to the run, or has since this one opened it."""


def suggest(word: str, choices: Iterable[str]) -> str:
    """A sentence with the nearest choice or, when none is near, the first few."""
    names = list(choices)
    folded = {name.casefold(): name for name in names[:1000]}
    if near := get_close_matches(word[:200].casefold(), folded, n=1):
        return f'Did you mean "{folded[near[0]]}"?'
    more = ", ..." if len(names) > 20 else "."
    return f"Choose from: {', '.join(names[:20])}{more}"
