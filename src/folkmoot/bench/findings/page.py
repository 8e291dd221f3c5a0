"""A bench as one HTML page."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from folkmoot.bench.findings import chart, tables
from folkmoot.bench.findings.summary import stop_note
from folkmoot.bench.results import ArmResult
from folkmoot.core.events import Event, Message, Note, Pass, ToolResult
from folkmoot.report.block_translation import in_language
from folkmoot.report.blocks import ShiftBlock, block_of
from folkmoot.report.language import full_stop, joined, phrase, translated
from folkmoot.report.standalone import standalone
from folkmoot.report.text import as_text, counted
from folkmoot.store import RunStore

_MOST_ROWS = 1000
_ROOM = 6_000_000
"""Characters of transcripts that the page holds. The rest are in the store."""

Lines = list[tuple[str, str]]


def to_html(summary: Mapping[str, Any], results: Sequence[ArmResult], store: RunStore) -> str:
    language = summary["language"]
    rows: dict[tuple[int, int], list[ArmResult]] = defaultdict(list)
    for result in results:
        rows[result.key].append(result)
    # Where there is no room for all, the rows on which something happened are the ones to read.
    telling = sorted(rows.values(), key=_is_dull)[:_MOST_ROWS]
    transcripts, room = dict[str, Lines](), _ROOM
    for result in (result for row in telling for result in row):
        if room > 0 and (lines := _lines(store.events(result.run), language)):
            transcripts[result.run] = lines
            room -= len(result.input + (result.response or "")) + sum(len(t) for _, t in lines)
    page = standalone(
        Path(__file__).with_suffix(".html"),
        outcome=_outcome,
        either=partial(_either, language=language),
        counted=counted,
    )
    return page(
        **page_words(language),
        summary=summary,
        stopped=stop_note(summary),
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


def page_words(language: str) -> dict[str, Any]:
    """What a template needs to write in `language`."""
    return {
        "language": language,
        "say": tables.wording(language),
        "phrase": partial(phrase, language=language),
        "translated": partial(translated, language=language),
        "full_stop": full_stop(language),
    }


def _has_turned(result: ArmResult) -> bool:
    return any(first != last for first, last in result.turns)


def _is_dull(row: Sequence[ArmResult]) -> bool:
    troubled = any(r.status != "ok" or r.gaps or _has_turned(r) for r in row)
    return not troubled and len({result.score for result in row}) == 1


def _outcome(result: ArmResult) -> str:
    if result.status != "ok" or result.score is None:
        return "finished" if result.status == "ok" else result.status
    return {0.0: "wrong", 1.0: "right"}.get(result.score, f"{result.score:.0%}")


def _either(target: object, language: str) -> str:
    targets = target if isinstance(target, list) else [target]
    return tables.wording(language)(" or ").join(map(as_text, targets))


def _lines(events: Sequence[Event], language: str) -> Lines:
    say = tables.wording(language)
    lines: Lines = []
    for event in events:
        if isinstance(event, Message):
            lines.append((event.speaker, event.content))
        elif isinstance(event, ToolResult):
            used = say(f"{event.seat} used {event.name}")
            lines.append((used, f"{event.arguments}\n{event.text}"))
        elif isinstance(event, Pass):
            passed = say(f"{event.seat} passed."), translated(event.reason, language)
            lines.append(("", joined(passed, language)))
        elif isinstance(event, Note):
            lines.append(("", _note(event, language)))
    return lines or ([("", translated("Nothing was said.", language))] if events else [])


def _note(note: Note, language: str) -> str:
    block = block_of(note)
    shift = block and in_language(block, language)
    return shift.text if isinstance(shift, ShiftBlock) else translated(note.text, language)
