"""The command that runs a scenario."""

from typing import Annotated

from typer import Option

from folkmoot.cli import flags
from folkmoot.cli.display_options import DisplayOptions
from folkmoot.cli.output_checks import outputs_of, require_writable
from folkmoot.cli.set_flag import settings_of
from folkmoot.cli.terminal_run import TerminalRun
from folkmoot.conversation import Conversation
from folkmoot.store import default_path


def run(
    scenario: flags.Scenario,
    topic: Annotated[
        str | None, Option("--topic", metavar="TEXT", help="Replace the scenario's topic.")
    ] = None,
    model: flags.Model = None,
    seed: flags.Seed = None,
    max_turns: flags.MaxTurns = None,
    budget: flags.Budget = None,
    changes: flags.Set = None,
    cache: flags.Cache = False,
    out: flags.ResultFile = None,
    no_stream: flags.NoStream = False,
    json: flags.Json = False,
    verbose: flags.Verbose = False,
) -> int:
    display = DisplayOptions(json, not no_stream, verbose, max_turns, out, cache=cache)
    require_writable(out, default_path(), changes, scenario=scenario)
    with display.guarding_output():
        talk = Conversation.from_file(
            scenario,
            topic=topic,
            model=model,
            limits=flags.limits_of(budget),
            overrides=settings_of(changes),
            seed=seed,
            store=default_path(),
            cache=cache,
            outputs=outputs_of(out),
        )
        return TerminalRun(talk, display).run()
