"""The command that serves the page and the HTTP API."""

import os
import secrets
import sys
from importlib.util import find_spec
from pathlib import Path
from typing import Annotated

from typer import Option

from folkmoot.cli import flags
from folkmoot.cli.destinations import print_destinations
from folkmoot.cli.files import chosen_store
from folkmoot.cli.screen import Screen
from folkmoot.core.errors import InputError
from folkmoot.models import open_model, problems
from folkmoot.store import open_store


def serve(
    port: flags.Port = 7860,
    host: Annotated[
        str, Option("--host", metavar="ADDRESS", help="0.0.0.0 lets other computers in.")
    ] = "127.0.0.1",
    names: Annotated[
        list[str] | None,
        Option("--allow-host", metavar="NAME", help="A name that it is reached by. Repeatable."),
    ] = None,
    model: Annotated[
        str | None,
        Option("--model", metavar="MODEL", help="For every seat, unless the page names another."),
    ] = None,
    most_runs: Annotated[
        int, Option("--max-runs", metavar="N", min=1, help="How many runs may go at once.")
    ] = 8,
    store: flags.Store = None,
) -> None:
    if not all(map(find_spec, ("fastapi", "uvicorn"))):
        raise InputError('serve needs more packages. Install them: pip install "folkmoot[web]"')
    from folkmoot.web.server import WebServer, address_of, is_exposed, listen
    from folkmoot.web.settings import Caps, Settings

    if model is not None:
        open_model(model)
    chosen = os.environ.get("FOLKMOOT_TOKEN", "").strip()
    with listen(host, port) as listener:
        settings = Settings(
            token=chosen or secrets.token_urlsafe(24),
            store=open_store(chosen_store(store)),
            folder=Path.cwd().resolve(),
            port=listener.getsockname()[1],
            names=frozenset(name.lower() for name in (host, *(names or ()))),
            exposed=is_exposed(listener),
            model=model,
            caps=Caps(runs=most_runs),
        )

        def announce() -> None:
            link = address_of(listener) + ("" if chosen else f"/?token={settings.token}")
            Screen(sys.stdout).line(f"Serving at {link}")
            notices = Screen(sys.stderr)
            if chosen:
                notices.line("In a browser, add /?token= and the value of FOLKMOOT_TOKEN.")
            if settings.exposed:
                notices.line("Other computers can connect, and nothing is encrypted.", "yellow")
            print_destinations([], model)
            for problem in problems(model) if model else ():
                notices.line(f"Warning: {problem}", "yellow")
            notices.line("Ctrl-C stops it. Runs can be resumed later.")

        WebServer(settings, announce).run([listener])
