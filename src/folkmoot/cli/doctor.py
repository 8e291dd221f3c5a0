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
from folkmoot.cli.files import existing_store
from folkmoot.cli.paragraph import Paragraph
from folkmoot.cli.screen import Screen
from folkmoot.cli.telemetry import endpoint_variable
from folkmoot.core.errors import InputError, StoreError
from folkmoot.core.finding import Finding
from folkmoot.models import close_connections, embedded, open_model
from folkmoot.models.diagnosis import diagnose, survey
from folkmoot.report.text import counted
from folkmoot.store import default_path

_SUBJECT = 16


def doctor(
    model: Annotated[
        str | None, Option("--model", metavar="MODEL", help="Also ask this model's service.")
    ] = None,
) -> int:
    screen, wrong = Screen(sys.stdout), 0
    for finding in dict.fromkeys(_findings(model)):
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


def _findings(model: str | None) -> Iterator[Finding]:
    yield from survey()
    yield _telemetry()
    yield from tools.survey()
    yield from embedded.diagnose()
    yield _store()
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


def _store() -> Finding:
    path = default_path()
    try:
        store = existing_store(None)
        held = len(store.summaries()) if store else 0
    except StoreError as error:
        return Finding(False, "store", str(error))
    folder = next(parent for parent in path.absolute().parents if parent.exists())
    for place in (folder, *([path] if store else [])):
        if not os.access(place, os.W_OK) or not folder.is_dir():
            advice = "Set FOLKMOOT_HOME to a folder that you can write to."
            return Finding(False, "store", f"Runs cannot be kept in {place}. {advice}")
    state = f"holds {counted(held, 'run')}" if store else "will be made by the first run"
    return Finding(True, "store", f"{path} {state}.")
