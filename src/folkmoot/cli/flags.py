"""The arguments and flags that several commands share."""

import math
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import fields
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from folkmoot.core.errors import InputError, suggest
from folkmoot.core.limits import Limits

Scenario = Annotated[
    str, Argument(metavar="SCENARIO", help="A file, a folder that holds one, or a bundled name.")
]
Run = Annotated[str, Argument(metavar="RUN", help="A run's id, the start of one, or `last`.")]
Store = Annotated[
    str | None,
    Option(
        "--store",
        metavar="STORE",
        help="A file or a postgresql:// URL, in place of the store in FOLKMOOT_HOME.",
    ),
]
Json = Annotated[bool, Option("--json", help="Print one event a line, as JSON.")]
Verbose = Annotated[
    bool, Option("-v", "--verbose", help="Also show each decision, change, cut and retry.")
]
Model = Annotated[
    str | None, Option("--model", metavar="MODEL", help="Use this model for every seat.")
]
Seed = Annotated[int | None, Option("--seed", metavar="N", help="Fix every random choice.")]
MaxTurns = Annotated[
    int | None, Option("--max-turns", metavar="N", min=0, help="Stop after this many more turns.")
]
NoStream = Annotated[bool, Option("--no-stream", help="Print each message once it is whole.")]
ResultFile = Annotated[
    Path | None, Option("--out", metavar="FILE", help="Save the result in this file.")
]
Cache = Annotated[bool, Option("--cache", help="Reuse the replies of earlier runs with --cache.")]
Budget = Annotated[
    list[str] | None,
    Option(
        "--budget",
        metavar="KEY=VALUE",
        help="Set a limit: turns, tokens, cost, seconds, context or concurrency. Repeatable.",
    ),
]
Set = Annotated[
    list[str] | None,
    Option(
        "--set",
        metavar="KEY=VALUE",
        help="Change a scenario key, as in agents.Ada.temperature=0.9. @FILE or @- gives a text. "
        "Repeatable.",
    ),
]
Expect = Annotated[
    list[str] | None,
    Option(
        "--expect",
        metavar="KEY=VALUE",
        help="Exit with status 4 unless the typed result is whole and has this value. Repeatable.",
    ),
]
AcceptChanges = Annotated[
    bool,
    Option("--accept-changes", help="Go on though code, documents or pictures have changed."),
]
Folder = Annotated[
    Path | None, Option("--folder", metavar="PATH", help="Where the scenario's folder now is.")
]
Port = Annotated[
    int, Option("--port", metavar="N", min=0, max=65535, help="0 takes any free port.")
]
Viewer = Annotated[str | None, Option("--as", metavar="SEAT", help="Only what this seat knew.")]


def limits_of(budget: Sequence[str] | None) -> dict[str, float | None]:
    limits, keys = dict[str, float | None](), [key.name for key in fields(Limits)]
    for item in budget or ():
        key, _, value = (part.strip() for part in item.partition("="))
        if key not in keys:
            raise InputError(f'--budget has no key "{key}". {suggest(key, keys)}')
        limits[key] = None if value == "none" else _number(value, key)
    return limits


def _number(text: str, key: str) -> float:
    with suppress(ValueError):
        if math.isfinite(number := float(text)):
            return int(number) if number.is_integer() else number
    raise InputError(f'--budget takes a number or "none", as in {key}=100, not "{text}".')
