"""A run's messages as a spreadsheet."""

import csv
import io
import json
import unicodedata
from collections.abc import Sequence
from datetime import UTC, datetime

from folkmoot.core.events import Event, Message
from folkmoot.report.blocks import citation_in_words
from folkmoot.report.text import visible
from folkmoot.report.view import View

_COLUMNS = "run", "seq", "time", "speaker", "audience", "content", "flags", "citations", "metadata"


def to_csv(events: Sequence[Event], seat: str | None = None) -> str:
    """A row for each message or, with `seat`, for each that the seat said or heard."""
    sheet = io.StringIO()
    # With every cell quoted, a program that splits at semicolons finds no formula inside one.
    writer = csv.writer(sheet, quoting=csv.QUOTE_NONNUMERIC)
    csv.writer(sheet).writerow(_COLUMNS)
    for event in View(events, seat).events:
        if isinstance(event, Message):
            writer.writerow(_inert(cell) if isinstance(cell, str) else cell for cell in _row(event))
    return sheet.getvalue()


def _row(message: Message) -> list[str | int]:
    return [
        message.run,
        message.seq,
        datetime.fromtimestamp(message.time, UTC).isoformat(timespec="seconds"),
        message.speaker,
        "" if message.audience is None else json.dumps(message.audience, ensure_ascii=False),
        message.content,
        ", ".join(message.flags),
        "; ".join(map(citation_in_words, message.citations)),
        json.dumps(message.metadata, ensure_ascii=False) if message.metadata else "",
    ]


def _inert(cell: str) -> str:
    cell = visible(cell)
    # Spreadsheets skip leading space, and East Asian ones take the full-width signs too.
    opening = unicodedata.normalize("NFKC", cell.lstrip()[:1])
    return f"'{cell}" if opening in ("=", "+", "-", "@") or cell.startswith("\t") else cell
