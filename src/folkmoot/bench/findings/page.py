"""A bench as one HTML page."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from folkmoot.bench.findings import chart, tables
from folkmoot.bench.results import ArmResult
from folkmoot.core.events import Event, Message, Note, Pass, ToolResult
from folkmoot.report.standalone import standalone
from folkmoot.report.text import as_text, counted
from folkmoot.store import RunStore

_MOST_ROWS = 1000
_ROOM = 6_000_000
"""Characters of transcripts that the page holds. The rest are in the store."""

Lines = list[tuple[str, str]]


def to_html(summary: Mapping[str, Any], results: Sequence[ArmResult], store: RunStore) -> str:
    rows: dict[tuple[int, int], list[ArmResult]] = defaultdict(list)
    for result in results:
        rows[result.key].append(result)
    # Where there is no room for all, the rows on which something happened are the ones to read.
    telling = sorted(rows.values(), key=_is_dull)[:_MOST_ROWS]
    transcripts, room = dict[str, Lines](), _ROOM
    for result in (result for row in telling for result in row):
        if room > 0 and (lines := _lines(store.events(result.run))):
            transcripts[result.run] = lines
            room -= len(result.input + (result.response or "")) + sum(len(t) for _, t in lines)
    page = standalone(
        Path(__file__).with_suffix(".html"), outcome=_outcome, either=_either, counted=counted
    )
    return page(
        summary=summary,
        title=Path(summary["scenario"]).stem or summary["scenario"],
        data=summary["data"] and Path(summary["data"]).name,
        tables=tables,
        frame=chart,
        chart=chart.chart_of(summary["arms"]) if summary["scorer"] else None,
        rows=sorted(telling, key=lambda row: row[0].key),
        turned={
            right: [result for result in results if (not right, right) in result.turns]
            for right in (True, False)
        },
        transcripts=transcripts,
    )


def _has_turned(result: ArmResult) -> bool:
    return any(first != last for first, last in result.turns)


def _is_dull(row: Sequence[ArmResult]) -> bool:
    troubled = any(r.status != "ok" or r.gaps or _has_turned(r) for r in row)
    return not troubled and len({result.score for result in row}) == 1


def _outcome(result: ArmResult) -> str:
    if result.status != "ok" or result.score is None:
        return "finished" if result.status == "ok" else result.status
    return {0.0: "wrong", 1.0: "right"}.get(result.score, f"{result.score:.0%}")


def _either(target: object) -> str:
    return " or ".join(map(as_text, target if isinstance(target, list) else [target]))


def _lines(events: Sequence[Event]) -> Lines:
    lines: Lines = []
    for event in events:
        if isinstance(event, Message):
            lines.append((event.speaker, event.content))
        elif isinstance(event, ToolResult):
            lines.append((f"{event.seat} used {event.name}", f"{event.arguments}\n{event.text}"))
        elif isinstance(event, Pass):
            lines.append(("", f"{event.seat} passed. {event.reason}"))
        elif isinstance(event, Note):
            lines.append(("", event.text))
    return lines or ([("", "Nothing was said.")] if events else [])
