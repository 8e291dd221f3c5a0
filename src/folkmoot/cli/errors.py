"""Prints a command's errors and warnings on standard error."""

import logging
import sys
import traceback
from collections.abc import Iterator
from contextlib import contextmanager, suppress

import typer

from folkmoot.cli.screen import PipeClosed, Screen
from folkmoot.core.errors import FolkmootError, InputError
from folkmoot.core.secrets import redact, without_database_passwords, without_keys
from folkmoot.core.tracebacks import describe


def report(error: Exception, *, verbose: bool) -> int:
    """Returns the exit status."""
    if isinstance(error, PipeClosed):
        return 0
    errors, (message, status) = Screen(sys.stderr), _explained(error)
    with suppress(PipeClosed, FolkmootError):
        if verbose and status == 1:
            errors.line(redact("".join(traceback.format_exception(error))))
        errors.write("Error: ", "bold red")
        errors.line(without_database_passwords(without_keys(message)))
    return status


def _explained(error: Exception) -> tuple[str, int]:
    if isinstance(error, typer.TyperException):
        context = getattr(error, "ctx", None)
        hint = f"\nSee: {context.command_path} --help" if context else ""
        return error.format_message() + hint, error.exit_code
    if isinstance(error, FolkmootError):
        return str(error), 2 if isinstance(error, InputError) else 1
    return describe(error), 1


@contextmanager
def showing_warnings() -> Iterator[None]:
    """Logging's own fallback would print a warning's escape codes raw."""
    errors = Screen(sys.stderr)

    class Shown(logging.Handler):
        def emit(self, record: logging.LogRecord) -> None:
            with suppress(PipeClosed, FolkmootError):
                errors.line(record.getMessage(), "yellow")

    fallback, logging.lastResort = logging.lastResort, Shown(logging.WARNING)
    try:
        yield
    finally:
        logging.lastResort = fallback
