"""The commands put together. Only the one that is asked for is imported, so `--help` is quick."""

import gc
import sys
from collections.abc import Collection, Sequence
from importlib import import_module
from typing import Annotated

import typer

COMMANDS = {
    "decide": ("question_commands", "Put a question and files to a council, and get a memo."),
    "run": ("run_commands", "Run a scenario."),
    "ask": ("question_commands", "Have several models answer a question, then vote."),
    "resume": ("resume_commands", "Go on with a run from where it stopped."),
    "fork": ("resume_commands", "Start a new run from any event of another."),
    "replay": ("resume_commands", "Rerun a run's protocol against its log, with no request."),
    "runs": ("read_commands", "List the stored runs, the latest first."),
    "show": ("read_commands", "Print a run's transcript, result and usage."),
    "export": ("read_commands", "Write a run's transcript, or a memo of it, to a file."),
    "scenarios": ("scenario_commands", "List the bundled scenarios."),
    "new": ("scenario_commands", "Write a commented scenario file to start from."),
    "check": ("scenario_commands", "Check a scenario and estimate its use, calling no model."),
    "doctor": ("doctor", "Check keys, models, extras, tools and the store."),
    "serve": ("serve", "Serve the web page, the HTTP API, and scenarios as models."),
    "mcp": ("mcp_server", "Offer `decide` and scenarios as tools to an MCP client."),
    "bench": ("bench", "Score a scenario against baselines, or repeat it as a study."),
    "tune": ("tune", "Find the panel of a scenario's seats that earns its cost."),
    "convert": ("agentverse", "Print an AgentVerse config as a scenario file."),
    "agentverse": ("agentverse", "AgentVerse's commands, with their own flags."),
}
"""For each, the module that has a function or a group of that name, and what its help says."""


def main(arguments: Sequence[str] | None = None) -> int:
    """Carry out one command, and return the exit status."""
    words = list(sys.argv[1:] if arguments is None else arguments) or ["--help"]
    try:
        return application(words)(words, prog_name="folkmoot", standalone_mode=False) or 0
    except KeyboardInterrupt:
        return 130
    except Exception as error:
        from folkmoot.cli.errors import report

        return report(error, verbose=not {"-v", "--verbose"}.isdisjoint(words))


def application(wanted: Collection[str] = COMMANDS) -> typer.Typer:
    """The commands that are not `wanted` are only listed."""
    app = typer.Typer(
        callback=_folkmoot,
        add_completion=False,
        rich_markup_mode=None,
        context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
    )
    for name, (module, summary) in COMMANDS.items():
        if name not in wanted:
            app.command(name, help=summary)(lambda: None)
            continue
        command = getattr(import_module(f"folkmoot.cli.{module}"), name)
        if isinstance(command, typer.Typer):
            app.add_typer(command, name=name, help=summary)
        else:
            app.command(name, help=summary)(command)
    return app


def _print_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        typer.echo(f"folkmoot {version('folkmoot')}")
        raise typer.Exit


def _folkmoot(
    context: typer.Context,
    _: Annotated[
        bool,
        typer.Option("--version", callback=_print_version, is_eager=True, help="Show the version."),
    ] = False,
) -> None:
    """Conversations among language-model agents. Try: folkmoot run debate"""
    from folkmoot.cli.errors import showing_warnings
    from folkmoot.cli.interrupts import on_interrupt, raise_interrupt
    from folkmoot.models.environment import load_dotenv

    # At Python's usual threshold, the collector goes over a crowd's logs again and again.
    gc.set_threshold(50_000)
    context.with_resource(on_interrupt(raise_interrupt))
    context.with_resource(showing_warnings())
    load_dotenv()
