"""`folkmoot doctor`: checks this installation, and says how to fix it."""

import asyncio
import os
import sys
from collections.abc import Iterator
from importlib.util import find_spec
from typing import Annotated

from rich.cells import cell_len
from typer import Option

from folkmoot import tools
from folkmoot.cli import flags
from folkmoot.cli.files import chosen_store, store_file
from folkmoot.cli.paragraph import Paragraph
from folkmoot.cli.screen import Screen
from folkmoot.cli.telemetry import endpoint_variable
from folkmoot.core.errors import InputError, StoreError
from folkmoot.core.finding import Finding
from folkmoot.core.store_files import workspaces_of
from folkmoot.models import close_connections, embedded, open_model
from folkmoot.models.diagnosis import diagnose, survey
from folkmoot.report.text import counted
from folkmoot.store import find_store
from folkmoot.store.urls import is_url, shown

_SUBJECT = 16


def doctor(
    model: Annotated[
        str | None, Option("--model", metavar="MODEL", help="Also ask this model's service.")
    ] = None,
    store: flags.Store = None,
) -> int:
    screen, wrong = Screen(sys.stdout), 0
    for finding in dict.fromkeys(_findings(model, store)):
        wrong += not finding.ok
        screen.write("ok    " if finding.ok else "WRONG ", "green" if finding.ok else "bold red")
        screen.write(finding.subject, "bold")
        text = Paragraph(screen, indent=6 + _SUBJECT + 1, chop=False)
        if (gap := _SUBJECT - cell_len(finding.subject)) >= 0:
            screen.write(" " * (gap + 1))
            text.continuing()
        else:
            screen.line()
        text.close(finding.text)
    screen.line(f"\n{counted(wrong, 'thing')} to mend." if wrong else "\nNothing needs mending.")
    return 1 if wrong else 0


def _findings(model: str | None, store: str | None) -> Iterator[Finding]:
    yield from survey()
    yield _telemetry()
    yield from tools.survey()
    yield from embedded.diagnose()
    yield _store(store)
    yield from asyncio.run(_named_model(model))


async def _named_model(model: str | None) -> list[Finding]:
    try:
        # This is what finds a mistake in the name of an embedded model.
        open_model(model)
        return await diagnose(model)
    except InputError as error:
        return [Finding(False, "model", str(error))] if model is not None else []
    finally:
        await close_connections()


def _telemetry() -> Finding:
    try:
        installed = find_spec("opentelemetry.exporter.otlp.proto.http") is not None
    except ImportError:
        installed = False
    text = (
        "Installed." if installed else 'Not installed. To send spans: pip install "folkmoot[otel]"'
    )
    variable = endpoint_variable()
    return Finding(True, "otel extra", f"{variable} is set. {text}" if variable else text)


def _store(given: str | None) -> Finding:
    try:
        store, path = find_store(where := chosen_store(given)), store_file(given)
        held = len(store.summaries()) if store else 0
    except (InputError, StoreError) as error:
        return Finding(False, "store", str(error))
    folder = next(parent for parent in path.absolute().parents if parent.exists())
    on_server = is_url(where)
    for place in (folder, *([store.path] if store and not on_server else [])):
        if not os.access(place, os.W_OK) or not folder.is_dir():
            what = "Workspaces" if on_server else "Runs"
            how = "Set --store to a file in" if given and not on_server else "Set FOLKMOOT_HOME to"
            advice = f"{how} a folder that you can write to."
            return Finding(False, "store", f"{what} cannot be kept in {place}. {advice}")
    state = f"holds {counted(held, 'run')}" if store else "will be made by the first run"
    files = f" Its workspaces are in {workspaces_of(store.path)}." if store and on_server else ""
    return Finding(True, "store", f"{shown(str(where))} {state}.{files}")
