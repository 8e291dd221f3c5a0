"""A run's calls, tokens and cost, in total and as tables."""

from collections import defaultdict
from collections.abc import Iterable
from typing import Literal

from folkmoot.core.events import Event
from folkmoot.core.usage import Usage
from folkmoot.log.inner_logs import calls_in
from folkmoot.report.language import phrase
from folkmoot.report.text import counted

Part = Literal["seat", "purpose", "model"]
_UNKNOWN = "unknown"
_HEADINGS = ("Calls", "Tokens in", "Cached", "Tokens out", "Cost")


def total_usage(events: Iterable[Event]) -> Usage:
    return sum((call.usage for call in calls_in(events)), Usage())


def usage_by(events: Iterable[Event], part: Part) -> dict[str, Usage]:
    """The usage of each seat, purpose or model, in the order of their first calls."""
    parts: dict[str, Usage] = defaultdict(Usage)
    for call in calls_in(events):
        parts[getattr(call, part)] += call.usage
    return dict(parts)


def usage_tables(events: Iterable[Event], language: str = "en") -> list[list[list[str]]]:
    """A table by seat and one by purpose, each with its headings as the first row."""
    calls = list(calls_in(events))
    parts: tuple[Part, ...] = ("seat", "purpose") if calls else ()

    def row(part: Part, name: str, used: Usage) -> list[str]:
        cells = (phrase(cell, language, "amount") for cell in _cells(used))
        return [phrase(name, language, "purpose") if part == "purpose" else name, *cells]

    return [
        [
            [phrase(heading, language) for heading in (part.capitalize(), *_HEADINGS)],
            *(row(part, *each) for each in usage_by(calls, part).items()),
        ]
        for part in parts
    ]


def usage_in_words(usage: Usage) -> str:
    calls = counted(usage.calls, "call")
    if usage.input_tokens is None and usage.output_tokens is None:
        return f"{calls}, tokens unknown, cost {dollars(usage.cost)}"
    _, read, cached, written, cost = _cells(usage)
    share = f"cached share {_UNKNOWN}" if cached == _UNKNOWN else f"{cached} cached"
    return f"{calls}, {read} tokens in ({share}), {written} out, cost {cost}"


def dollars(cost: float | None) -> str:
    if cost is None:
        return _UNKNOWN
    if 0 < cost < 0.0001:
        return "under $0.0001"
    return f"${cost:.4f}" if 0 < cost < 1 else f"${cost:,.2f}"


def _cells(usage: Usage) -> list[str]:
    read, cached = usage.input_tokens, usage.cached_tokens
    share = _UNKNOWN if read is None or cached is None else f"{cached / (read or 1):.0%}"
    written = _number(usage.output_tokens)
    return [_number(usage.calls), _number(read), share, written, dollars(usage.cost)]


def _number(value: int | None) -> str:
    return _UNKNOWN if value is None else f"{value:,}"
