"""What each seat was shown before it was measured: which events, and the questions' order."""

import json
import re
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from folkmoot.core.events import Event, Message, Note
from folkmoot.report.measures import MeasureRow

_ORDER_HEADINGS = ("position", "options")
_LONGEST_HEADING = 36


class EventLabel(NamedTuple):
    """An event is known by its name, or else by its words."""

    name: str
    words: str


class Exposure:
    """Read from one run's log."""

    def __init__(self, events: Iterable[Event]) -> None:
        self.hearers: dict[EventLabel, set[str] | None] = {}
        """None is everyone."""
        self.design: dict[str, Any] = {}
        """What a survey drew: its `treatments`, its `forms`, and which of them the `seats` got."""
        for event in events:
            match event:
                case Message(origin="protocol", metadata={"event": str(name)}):
                    label = EventLabel(name, "" if name else event.content)
                    earlier, now = self.hearers.get(label, set()), event.audience
                    self.hearers[label] = (
                        None if earlier is None or now is None else {*earlier, *now}
                    )
                case Note(data={"survey": {"treatments": _} as design}):
                    self.design = design

    def got(self, label: EventLabel, seat: str) -> bool:
        hearers = self.hearers.get(label, ())
        return hearers is None or seat in hearers

    def order(self, seat: str, question: str) -> list[Any]:
        """The question's place in the seat's survey, from 1, and its options as they were shown."""
        number = self.design.get("seats", {}).get(seat)
        for place, (name, options) in enumerate(
            () if number is None else self.design["forms"][number], 1
        ):
            if name == question:
                return [place, json.dumps(options, ensure_ascii=False) if options else None]
        return [None, None]


class ExposureColumns:
    """The columns that a sheet of these runs' measures needs. Most runs need none."""

    def __init__(self, exposures: Sequence[Exposure]) -> None:
        self._labels = [*dict.fromkeys(label for each in exposures for label in each.hearers)]
        self._ordered = any("forms" in each.design for each in exposures)
        self.headings = [*_ORDER_HEADINGS] if self._ordered else []
        for label in self._labels:
            opening = "_".join(re.findall(r"\w+", label.words.lower()))[:_LONGEST_HEADING]
            heading = stem = f"event_{label.name or opening.rstrip('_')}"
            number = 1
            while heading in self.headings:
                heading = f"{stem}_{(number := number + 1)}"
            self.headings.append(heading)

    def cells(self, exposure: Exposure, row: MeasureRow) -> list[Any]:
        order = exposure.order(row.seat, row.question) if self._ordered else []
        return [
            *order,
            *(exposure.got(each, row.seat) if row.seat else None for each in self._labels),
        ]
