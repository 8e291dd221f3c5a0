"""A run's messages, or its measures, as a spreadsheet."""

import csv
import io
import json
import re
import unicodedata
from collections.abc import Iterable, Sequence
from datetime import UTC, datetime
from typing import Any, cast

from folkmoot.core.events import Event, Message, ToolResult
from folkmoot.report.blocks import citation_in_words, citations_of, passage_in_words
from folkmoot.report.exposure import Exposure, ExposureColumns
from folkmoot.report.measures import label_of, rows
from folkmoot.report.view import View
from folkmoot.text.escaping import visible

_COLUMNS = (
    *("run", "seq", "time", "speaker", "audience", "content", "flags", "citations", "metadata"),
    *("type", "tool", "arguments"),
)
_NEGATIVE = re.compile(r"-[0-9]+(\.[0-9]+)?")
_MEASURED = "run", "round", "seat", "question", "value"


def to_csv(events: Sequence[Event], seat: str | None = None) -> str:
    """Render a run as CSV, with a row for each message and tool call.

    Args:
        events: The run's whole log, such as `Conversation.events`.
        seat: A seat's name, to keep only what that seat knew.

    Raises:
        InputError: The log lacks its `start` event, or there is no such seat.
    """
    view = View(events, seat)
    shown = (event for event in view.ordered if isinstance(event, Message | ToolResult))
    return sheet_of(_COLUMNS, (map(_cell, _row(event, view)) for event in shown))


def measures_to_csv(events: Sequence[Event]) -> str:
    """Render a run's surveys and scores as CSV, with a row for each round, seat and question.

    The personas' columns come next, and then which events each seat got. A missing answer is an
    empty cell, and so is the seat of a value that belongs to the world.

    Args:
        events: The run's whole log, such as `Conversation.events`.
    """
    run, found = View(events).start.run, rows(events)
    traits = list(dict.fromkeys(name for row in found for name in row.traits))
    more = ExposureColumns([exposure := Exposure(events)])
    cells = (
        [
            *(run, row.round, row.seat, row.question, row.value),
            *map(row.traits.get, traits),
            *more.cells(exposure, row),
        ]
        for row in found
    )
    headings = [*_MEASURED, *persona_headings(traits, [*_MEASURED, *more.headings]), *more.headings]
    return sheet_of(headings, (map(measured, line) for line in cells))


def persona_headings(traits: Sequence[str], taken: Sequence[str]) -> list[str]:
    """A heading that is taken, in any case, gets `persona_` before it."""
    headings: list[str] = []
    taken = [name.casefold() for name in taken]
    for name in traits:
        heading = name
        while heading.casefold() in taken or (heading != name and heading in (*traits, *headings)):
            heading = f"persona_{heading}"
        headings.append(heading)
    return headings


def sheet_of(headings: Sequence[str], lines: Iterable[Iterable[str | float]]) -> str:
    sheet = io.StringIO()
    # With every cell quoted, a program that splits at semicolons finds no formula inside one.
    writer = csv.writer(sheet, quoting=csv.QUOTE_NONNUMERIC)
    plain = all(heading.isidentifier() for heading in headings)
    (csv.writer(sheet) if plain else writer).writerow(map(_inert, headings))
    writer.writerows(lines)
    return sheet.getvalue()


def _cell(value: Any) -> str | float:
    if type(value) in (int, float):
        return cast(float, value)
    return "" if value is None else _inert(label_of(value))


def measured(value: Any) -> str | float:
    """A persona's columns are all text, and a negative number among them must stay a number."""
    return value if isinstance(value, str) and _NEGATIVE.fullmatch(value) else _cell(value)


def _row(event: Message | ToolResult, view: View) -> list[str | int]:
    when = datetime.fromtimestamp(event.time, UTC).isoformat(timespec="seconds")
    audience = "" if event.audience is None else json.dumps(event.audience, ensure_ascii=False)
    if isinstance(event, ToolResult):
        found = "; ".join(passage_in_words(*each) for each in view.sources.found_by(event))
        what = [event.seat, audience, event.text, "error" if event.error else "", found, ""]
        return [event.run, event.seq, when, *what, event.type, event.name, event.arguments]
    cited = "; ".join(map(citation_in_words, citations_of(event)))
    metadata = json.dumps(event.metadata, ensure_ascii=False) if event.metadata else ""
    what = [event.speaker, audience, event.content, ", ".join(event.flags), cited, metadata]
    return [event.run, event.seq, when, *what, event.type, "", ""]


def _inert(cell: str) -> str:
    cell = visible(cell)
    # Spreadsheets skip leading space, and East Asian ones take the full-width signs too.
    opening = unicodedata.normalize("NFKC", cell.lstrip()[:1])
    return f"'{cell}" if opening in ("=", "+", "-", "@") or cell.startswith("\t") else cell
