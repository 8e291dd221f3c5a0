"""The command that offers `decide` and scenarios as tools to an MCP client."""

import asyncio
import sys
from contextlib import redirect_stdout
from importlib.util import find_spec
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from folkmoot.cli import flags
from folkmoot.cli.files import chosen_store
from folkmoot.cli.mcp.budget import CallBudget
from folkmoot.cli.mcp.folders import AllowedFolders
from folkmoot.cli.mcp.offers import offers_of
from folkmoot.cli.screen import Screen
from folkmoot.core.errors import InputError
from folkmoot.store import open_store


def mcp(
    scenarios: Annotated[
        list[str] | None,
        Argument(metavar="[SCENARIO]...", help="Each becomes a tool, beside `decide`."),
    ] = None,
    models: Annotated[
        list[str] | None,
        Option(
            "--model",
            metavar="MODEL",
            help="Up to five share the seats of `decide`. The first fills the scenarios' seats.",
        ),
    ] = None,
    folders: Annotated[
        list[Path] | None,
        Option("--allow-folder", metavar="PATH", help="`decide` may read files here. Repeatable."),
    ] = None,
    budget: flags.Budget = None,
    store: flags.Store = None,
) -> None:
    if not find_spec("mcp"):
        raise InputError('mcp needs another package. Install it: pip install "folkmoot[mcp]"')
    from folkmoot.cli.mcp.tool_server import ToolServer

    allowed, limits = AllowedFolders(folders or ()), CallBudget(flags.limits_of(budget))
    # A scenario's own Python may print as it is loaded.
    with redirect_stdout(sys.stderr):
        offers = offers_of(scenarios or (), models or (), allowed, limits)
    server = ToolServer(offers, open_store(chosen_store(store)), own_store=bool(store))
    notices = Screen(sys.stderr)
    for warning in dict.fromkeys(text for offer in offers for text in offer.warnings):
        notices.line(f"Warning: {warning}", "yellow")
    notices.line(f"Offering over MCP: {', '.join(offer.name for offer in offers)}.")
    asyncio.run(server.serve())
