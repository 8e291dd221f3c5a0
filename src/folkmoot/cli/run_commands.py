"""The command that runs a scenario."""

from functools import partial
from typing import Annotated

from typer import Option

from folkmoot.cli import flags
from folkmoot.cli.display_options import DisplayOptions
from folkmoot.cli.expectations import Gate
from folkmoot.cli.files import chosen_store, store_file
from folkmoot.cli.output_checks import outputs_of, require_writable
from folkmoot.cli.set_flag import piped_setting, settings_of
from folkmoot.cli.terminal_run import TerminalRun
from folkmoot.conversation import Conversation
from folkmoot.scenario.overriding import with_overrides
from folkmoot.scenario.refitting import piped_variable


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
    expect: flags.Expect = None,
    cache: flags.Cache = False,
    out: flags.ResultFile = None,
    no_stream: flags.NoStream = False,
    json: flags.Json = False,
    verbose: flags.Verbose = False,
    store: flags.Store = None,
) -> int:
    gate = Gate(expect)
    display = DisplayOptions(
        json, not no_stream, verbose, max_turns, out, store, cache, expect or ()
    )
    require_writable(out, store_file(store), changes, scenario=scenario)
    with display.guarding_output():
        limits, settings = flags.limits_of(budget), settings_of(changes)
        load = partial(with_overrides, scenario, topic=topic, model=model, limits=limits)
        loaded = load(settings)
        if piped := piped_setting(piped_variable(loaded.keys), changes):
            loaded = load([*settings, piped])
        talk = Conversation.from_file(
            loaded,
            seed=seed,
            store=chosen_store(store),
            cache=cache,
            outputs=outputs_of(out),
        )
        gate.require_possible(talk)
        return TerminalRun(talk, display).run(gate)
