"""The commands put together, and the exit status of whatever goes wrong in one."""

import logging
import sys
import traceback
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Annotated

import typer

from folkmoot.cli import agentverse, authoring, bench, doctor, reading, running, serve
from folkmoot.cli.interrupts import on_interrupt
from folkmoot.cli.screen import PipeClosed, Screen
from folkmoot.core.errors import FolkmootError, InputError
from folkmoot.engine.tracebacks import describe
from folkmoot.models.environment import load_dotenv

app = typer.Typer(
    add_completion=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
for _command in (
    *(running.run, running.ask, authoring.check, authoring.new, authoring.scenarios),
    *(reading.runs, reading.show, reading.export),
    *(running.resume, running.replay, running.fork, doctor.doctor),
    agentverse.convert,
    bench.bench,
    serve.serve,
):
    app.command()(_command)
app.add_typer(agentverse.agentverse, name="agentverse")


def _print_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        Screen(sys.stdout).line(f"folkmoot {version('folkmoot')}")
        raise typer.Exit


@app.callback()
def _folkmoot(
    _: Annotated[
        bool,
        typer.Option("--version", callback=_print_version, is_eager=True, help="Show the version."),
    ] = False,
) -> None:
    """Conversations among language-model agents. Try: folkmoot run debate"""


def main(arguments: Sequence[str] | None = None) -> int:
    """Carry out one command, and return the exit status."""
    words = list(sys.argv[1:] if arguments is None else arguments)
    errors = Screen(sys.stderr)
    try:
        with on_interrupt(_raise_interrupt), _warnings_on(errors):
            load_dotenv()
            return app(words or ["--help"], prog_name="folkmoot", standalone_mode=False) or 0
    except PipeClosed:
        return 0
    except KeyboardInterrupt:
        return 130
    except Exception as error:
        message, status = _explained(error)
        with suppress(PipeClosed, FolkmootError):
            if {"-v", "--verbose"} & set(words) and status == 1:
                errors.line("".join(traceback.format_exception(error)))
            errors.write("Error: ", "bold red")
            errors.line(message)
        return status


def _explained(error: Exception) -> tuple[str, int]:
    if isinstance(error, typer.TyperException):
        context = getattr(error, "ctx", None)
        hint = f"\nSee: {context.command_path} --help" if context else ""
        return error.format_message() + hint, error.exit_code
    if isinstance(error, FolkmootError):
        return str(error), 2 if isinstance(error, InputError) else 1
    return describe(error), 1


def _raise_interrupt() -> None:
    raise KeyboardInterrupt


@contextmanager
def _warnings_on(errors: Screen) -> Iterator[None]:
    """Logging's own fallback would print a warning's escape codes raw."""

    class Shown(logging.Handler):
        def emit(self, record: logging.LogRecord) -> None:
            with suppress(PipeClosed, FolkmootError):
                errors.line(record.getMessage(), "yellow")

    fallback, logging.lastResort = logging.lastResort, Shown(logging.WARNING)
    try:
        yield
    finally:
        logging.lastResort = fallback
