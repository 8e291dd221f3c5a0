"""A run's messages, or its measures, as a spreadsheet."""

import csv
import io
import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from datetime import UTC, datetime
from typing import Any, cast

from folkmoot.core.events import Event, Measure, Message, ToolResult
from folkmoot.memo.rewording import is_reworded
from folkmoot.report.blocks import citation_in_words, citations_of, passage_in_words
from folkmoot.report.exposure import Exposure, ExposureColumns
from folkmoot.report.measures import label_of, rows
from folkmoot.report.view import View
from folkmoot.text.escaping import visible

_COLUMNS = (
    *("run", "seq", "time", "speaker", "audience", "content", "flags", "citations", "metadata"),
    *("type", "tool", "arguments", "round", "question"),
)
_NEGATIVE = re.compile(r"-[0-9]+(\.[0-9]+)?")
_MEASURED = "run", "round", "seat", "question", "value"


def to_csv(events: Sequence[Event], seat: str | None = None) -> str:
    """Render a run as CSV, with a row for each message, tool call and measured value.

    Args:
        events: The run's whole log, such as `Conversation.events`.
        seat: A seat's name, to keep only what that seat knew.

    Raises:
        InputError: The log lacks its `start` event, or there is no such seat.
    """
    view = View(events, seat)
    shown = (event for event in view.ordered if isinstance(event, Message | ToolResult | Measure))
    lines = (row for event in shown for row in _rows(event, view))
    return sheet_of(_COLUMNS, ([_cell(row.get(name)) for name in _COLUMNS] for row in lines))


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


def _rows(event: Message | ToolResult | Measure, view: View) -> Iterator[dict[str, Any]]:
    """By column. One that is left out is empty."""
    when = datetime.fromtimestamp(event.time, UTC).isoformat(timespec="seconds")
    stamp = {"run": event.run, "seq": event.seq, "time": when, "type": event.type}
    stamp["audience"] = event.audience
    if isinstance(event, Measure):
        for each in rows([event]):
            where = {"round": each.round, "question": each.question}
            yield stamp | where | {"speaker": each.seat, "content": each.value}
    elif isinstance(event, ToolResult):
        yield stamp | {
            "speaker": event.seat,
            "content": event.text,
            "flags": "error" if event.error else "",
            "citations": "; ".join(passage_in_words(*e) for e in view.sources.found_by(event)),
            "tool": event.name,
            "arguments": event.arguments,
        }
    else:
        yield stamp | {
            "speaker": event.speaker,
            "content": event.content,
            "flags": ", ".join(["edited", *event.flags] if is_reworded(event) else event.flags),
            "citations": "; ".join(map(citation_in_words, citations_of(event))),
            "metadata": event.metadata or None,
        }


def _inert(cell: str) -> str:
    cell = visible(cell)
    # Spreadsheets skip leading space, and East Asian ones take the full-width signs too.
    opening = unicodedata.normalize("NFKC", cell.lstrip()[:1])
    return f"'{cell}" if opening in ("=", "+", "-", "@") or cell.startswith("\t") else cell
