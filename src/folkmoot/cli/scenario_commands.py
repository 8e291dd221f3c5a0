"""The commands that help to write a scenario. They call no model."""

import json
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from folkmoot.cli import flags
from folkmoot.cli.destinations import print_destinations
from folkmoot.cli.files import create
from folkmoot.cli.paragraph import Paragraph
from folkmoot.cli.resume_hint import command
from folkmoot.cli.screen import Screen
from folkmoot.cli.set_flag import settings_of
from folkmoot.conversation import Conversation
from folkmoot.core.errors import InputError
from folkmoot.report.text import counted, some_names
from folkmoot.report.usage import dollars
from folkmoot.scenario import Estimate, bundled, estimate, json_schema, starter
from folkmoot.scenario.overriding import with_overrides
from folkmoot.scenario.readiness import readiness


def check(
    scenario: Annotated[
        str | None,
        Argument(metavar="SCENARIO", help="A file, a folder that holds one, or a bundled name."),
    ] = None,
    schema: Annotated[
        bool, Option("--schema", help="Print the JSON Schema of scenario files.")
    ] = False,
    changes: flags.Set = None,
) -> None:
    screen = Screen(sys.stdout)
    if schema:
        screen.document(json.dumps(json_schema(), indent=2, ensure_ascii=False) + "\n")
        return
    if scenario is None:
        raise InputError("check needs a SCENARIO, or --schema.")
    loaded = with_overrides(scenario, settings_of(changes))
    talk = Conversation.from_file(loaded, topic="-" if loaded.lacks_topic else None)
    seats, ready = [agent.name for agent in talk.agents], readiness(loaded, talk.agents)
    valid = "is valid with these settings" if changes else "is valid"
    lines = [f"{scenario} {valid}. {counted(len(seats), 'seat')}: {some_names(seats)}."]
    lines += [f"It runs on {some_names(ready.models)}."] if ready.models else []
    lines += ["It has no topic, so run it with --topic TEXT."] if loaded.lacks_topic else []
    for line in (*lines, *_forecast(estimate(loaded))):
        Paragraph(screen, "", 0).close(line)
    print_destinations([loaded])
    for warning in ready.warnings:
        Screen(sys.stderr).line(f"Warning: {warning}", "yellow")


def _forecast(likely: Estimate) -> Iterator[str]:
    if likely.unknown:
        yield "The protocol is your own, so its calls and tokens cannot be estimated."
        return
    yield (
        f"Estimate: about {counted(likely.calls, 'call')}, {likely.input_tokens:,} tokens in and "
        f"{likely.output_tokens:,} out, cost {dollars(likely.cost)}."
    )
    if likely.limit:
        yield f"limits.{likely.limit} is likely to stop the run early, and the estimate ends there."


def new(
    file: Annotated[Path, Argument(metavar="FILE", help="It is never overwritten.")] = Path(
        "scenario.yaml"
    ),
    language: Annotated[str, Option("--language", metavar="CODE", help="en or zh.")] = "en",
) -> None:
    create(file, starter(language))
    Screen(sys.stdout).line(f"Wrote {file}. Edit it, then: {command('run', str(file))}")


def scenarios() -> None:
    screen = Screen(sys.stdout)
    rows = [[each.name, each.description] for each in bundled()]
    screen.table([["Name", "About"], *rows])
    screen.line(f"\nRun one with: {command('run', 'NAME')}", "dim")
