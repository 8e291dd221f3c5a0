"""The commands that help to write a scenario. They call no model."""

import json
import os
import sys
from collections.abc import Mapping
from contextlib import ExitStack, suppress
from dataclasses import replace
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from folkmoot.cli import flags
from folkmoot.cli.destinations import print_destinations
from folkmoot.cli.estimate import estimate_in_words
from folkmoot.cli.files import create
from folkmoot.cli.paragraph import Paragraph
from folkmoot.cli.resume_hint import command
from folkmoot.cli.screen import Screen
from folkmoot.cli.set_flag import settings_of
from folkmoot.conversation import Conversation
from folkmoot.core.errors import InputError
from folkmoot.report.text import counted, some_names
from folkmoot.scenario import Scenario, bundled, estimate, json_schema, starter
from folkmoot.scenario.copying import copy_of
from folkmoot.scenario.overriding import with_overrides
from folkmoot.scenario.readiness import readiness
from folkmoot.scenario.variables import how_to_give, missing_from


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
    missing = missing_from(loaded.keys)
    talk = Conversation.from_file(_with_stand_ins(loaded))
    seats, ready = [agent.name for agent in talk.agents], readiness(loaded, talk.agents)
    valid = "is valid with these settings" if changes else "is valid"
    lines = [f"{scenario} {valid}. {counted(len(seats), 'seat')}: {some_names(seats)}."]
    lines += [f"It runs on {some_names(ready.models)}."] if ready.models else []
    lines += ["It has no topic, so run it with --topic TEXT."] if loaded.lacks_topic else []
    lines += [f"To run, it needs {how_to_give(missing)}"] if missing else []
    for line in (*lines, *estimate_in_words(estimate(loaded))):
        Paragraph(screen, "", 0).close(line)
    print_destinations([loaded])
    # Putting the conversation together has already given the advice on its topic.
    for warning in (each for each in ready.warnings if each not in loaded.topic_advice):
        Screen(sys.stderr).line(f"Warning: {warning}", "yellow")


def _with_stand_ins(scenario: Scenario) -> Scenario:
    """It can be put together, though not run, without what each run is to be given."""
    keys = scenario.keys
    values = keys.vars | {name: f"<{name}>" for name in missing_from(keys)}
    topic = "-" if scenario.lacks_topic else keys.topic
    return replace(scenario, keys=replace(keys, topic=topic, vars=values))


def new(
    file: Annotated[Path, Argument(metavar="FILE", help="It is never overwritten.")] = Path(
        "scenario.yaml"
    ),
    language: Annotated[str | None, Option("--language", metavar="CODE", help="en or zh.")] = None,
    original: Annotated[
        str | None,
        Option("--from", metavar="NAME", help="Copy a bundled scenario, and the files it needs."),
    ] = None,
) -> None:
    beside = list[Path]()
    if original is None:
        create(file, starter(language or "en"))
    else:
        beside = _create_all(copy_of(original, language, file))[1:]
    also = f", with {some_names([str(each) for each in beside])}" if beside else ""
    Screen(sys.stdout).line(f"Wrote {file}{also}. Edit it, then: {command('run', str(file))}")


def _create_all(texts: Mapping[Path, str]) -> list[Path]:
    """All or none. A file after the first may be there already, if it is the same."""
    first, *others = texts
    for file in (each for each in others if os.path.lexists(each)):
        if (
            not (os.access(file, os.R_OK) and file.is_file())
            or file.read_bytes() != texts[file].encode()
        ):
            raise InputError(
                f"the copy needs {file}, which exists and is left as it is. Make the copy in "
                "another folder."
            )
    with ExitStack() as undo:
        made = [first, *(each for each in others if not each.exists())]
        for file in made:
            for folder in () if file == first else reversed(file.parents):
                with suppress(OSError):
                    folder.mkdir()
                    undo.callback(folder.rmdir)
            create(file, texts[file])
            undo.callback(file.unlink)
        undo.pop_all()
    return made


def scenarios() -> None:
    screen = Screen(sys.stdout)
    rows = [[each.name, each.description] for each in bundled()]
    screen.table([["Name", "About"], *rows])
    screen.line(f"\nRun one with: {command('run', 'NAME')}", "dim")
    screen.line(f"Copy one to edit with: {command('new', '--from', 'NAME')}", "dim")
