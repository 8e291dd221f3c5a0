"""What each type of event looks like to a reader, whatever the medium.

The terminal, Markdown and HTML each draw the five kinds of block. To show a new type of event in
all of them, add a row to `_RENDERERS`.
"""

import json
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any, ClassVar, Literal, NamedTuple

from folkmoot.citations.labels import qualified, qualified_label
from folkmoot.core.events import (
    Answer,
    Audience,
    Change,
    Cut,
    End,
    Event,
    Measure,
    Message,
    Note,
    Pass,
    Retry,
    Speaking,
    Tally,
    ToolResult,
)
from folkmoot.core.passages import Citation, Passage
from folkmoot.report.measures import series
from folkmoot.report.sources import Sources
from folkmoot.report.text import as_text, brief, one_line, some_names


@dataclass(frozen=True, slots=True)
class Speech:
    kind: ClassVar[str] = "speech"
    speaker: str
    text: str
    aside: str = ""
    """How it was said, if not openly from a seat: `whispers to Bo`."""
    marks: tuple[str, ...] = ()
    citations: tuple[Citation, ...] = ()
    written: str = field(default="", compare=False)
    """`text`, without the owners of its labels."""


@dataclass(frozen=True, slots=True)
class Remark:
    kind: ClassVar[str] = "remark"
    text: str
    tone: Literal["plain", "warning", "detail"] = "plain"
    """A detail is shown only to those who ask for everything."""


@dataclass(frozen=True, slots=True)
class Shift:
    """A seat's stance, or another tracked value, moved."""

    kind: ClassVar[str] = "shift"
    text: str
    seat: str
    moves: tuple[tuple[str, str, str], ...]
    """Each field's name, old value and new value."""
    moved_by: str
    why: str


class Bar(NamedTuple):
    option: str
    number: str
    length: float
    """From 0 to 1, the longest being 1."""
    won: bool


@dataclass(frozen=True, slots=True)
class Count:
    kind: ClassVar[str] = "count"
    title: str
    question: str
    bars: tuple[Bar, ...]
    outcome: str
    reasons: tuple[str, ...] = ()


@dataclass(frozen=True, slots=True)
class ToolUse:
    kind: ClassVar[str] = "tool"
    seat: str
    name: str
    arguments: str
    outcome: str
    """The start of the result or the error. Empty if it only found passages."""
    error: bool
    found: tuple[tuple[str, Passage], ...]
    """Each passage with its label."""


Block = Speech | Remark | Shift | Count | ToolUse

_BRIEF = 240

_FLAGS = {
    "truncated": "truncated by max_tokens",
    "trimmed": "trimmed where it spoke for another seat",
    "impersonating": "has a line in another seat's name",
    "unreadable": "does not have the shape that was asked for",
    "shortened": "had room to read only a part of what it was given",
    "breach": "breach of a speaking rule",
    "uncited": "cites no source, though evidence is required",
    "picked": "its quotation was picked from a list of sentences",
    "invented": "reports a result that no tool gave",
}


def block_of(event: Event, *, verbose: bool = False) -> Block | None:
    renderer = _RENDERERS.get(type(event))
    block = renderer(event) if renderer else None
    return None if isinstance(block, Remark) and block.tone == "detail" and not verbose else block


def aside_for(speaker: str, audience: Audience) -> str:
    if audience is None:
        return ""
    hearers = [seat for seat in audience if seat != speaker]
    return f"whispers to {some_names(hearers)}" if hearers else "in private"


def citation_in_words(citation: Citation) -> str:
    place = ", ".join(filter(None, (citation.document, citation.location)))
    return f"{citation.source} {citation.status}" + (f": {place}" if place else "")


def passage_in_words(label: str, passage: Passage) -> str:
    return f"[{label}] {', '.join(filter(None, (passage.source, passage.location)))}"


def tool_use(result: ToolResult, sources: Sources) -> ToolUse:
    """Unlike other blocks it depends on earlier events, which `sources` has taken in."""
    images = [f"(image: {image.name or image.media_type})" for image in result.images]
    outcome = " ".join(filter(None, (brief(result.text, _BRIEF), *images)))
    outcome = f"Error: {outcome}" if result.error else outcome
    return ToolUse(
        result.seat,
        brief(result.name, _BRIEF),
        brief(_readable(result.arguments), _BRIEF),
        outcome or ("" if result.passages else "(nothing)"),
        result.error,
        tuple(sources.found_by(result)),
    )


def _readable(arguments: str) -> str:
    """Some services write all but ASCII as escapes."""
    try:
        return json.dumps(json.loads(arguments), ensure_ascii=False)
    except (ValueError, RecursionError):
        return arguments


def _message(message: Message) -> Speech:
    outside = "from outside" if message.origin == "outside" else ""
    aside = ", ".join(filter(None, (outside, aside_for(message.speaker, message.audience))))
    cited = (
        replace(c, source=qualified_label(c.source, message.speaker)) for c in message.citations
    )
    return Speech(
        message.speaker, qualified(message), aside, _marks(message), tuple(cited), message.content
    )


def _answer(answer: Answer) -> Speech:
    return Speech(answer.seat, answer.content, "off the record", _marks(answer))


def _marks(said: Message | Answer) -> tuple[str, ...]:
    return tuple(_FLAGS.get(flag, flag) for flag in said.flags)


def _pass(passed: Pass) -> Remark:
    if passed.op == "ask" and passed.cause == "dropped":
        return Remark(f"{passed.seat} loses the turn. {passed.reason}", "warning")
    if passed.op == "ask":
        text = f"{passed.seat} passes. {passed.reason}"
        return Remark(text) if passed.cause in ("declined", "absent") else Remark(text, "warning")
    # The complaint about an unreadable ballot may quote it.
    reason = (
        "Its answer could not be read."
        if passed.cause in ("unreadable", "dropped")
        else passed.reason
    )
    return Remark(f"{passed.seat} passes a question off the record. {reason}", "warning")


def _note(note: Note) -> Remark | Shift:
    if note.warning:
        return Remark(f"Warning: {note.text}", "warning")
    match note.data:
        case {"shift": {"seat": str(seat), "from": dict(old), "to": dict(new)} as shift}:
            moves = tuple((key, _value(old.get(key)), _value(now)) for key, now in new.items())
            causes = (str(shift.get(key) or "") for key in ("moved_by", "why"))
            return Shift(note.text, seat, moves, *causes)
        case {"authors": _}:
            # Without it, a parliament's tally is a list of letters.
            return Remark(note.text)
    return Remark(note.text, "detail")


def _value(value: Any) -> str:
    return "?" if value is None else as_text(value)


def _tally(tally: Tally) -> Count:
    longest = max([0, *tally.counts.values()]) or 1
    bars = tuple(
        Bar(option, f"{round(number, 2):,}", max(number, 0) / longest, option == tally.winner)
        for option, number in tally.counts.items()
    )
    outcome = f"No winner: {tally.outcome}." if tally.winner is None else f"{tally.winner} wins."
    if tally.outcome == "tie broken":
        outcome = f"{tally.winner} wins a tie (rule: {tally.tie_rule})."
    if tally.abstained:
        outcome += f" {tally.abstained:,} abstained."
    reasons = tuple(f"{voter}: {one_line(reason)}" for voter, reason in tally.reasons.items())
    return Count(f"Tally ({tally.method})", tally.question, bars, outcome, reasons)


def _measure(measure: Measure) -> Remark:
    when = f"After round {measure.round}" if measure.round else "At the start"
    told = "; ".join(each.in_words(measure.round) for each in series([measure]))
    return Remark(f"{when}, {told or 'nothing was measured'}.")


def _change(change: Change) -> Remark:
    patch = brief(json.dumps(change.patch, ensure_ascii=False), 4 * _BRIEF)
    return Remark(f"The world changes: {patch}", "detail")


def _retry(retry: Retry) -> Remark:
    again = f"tries again in {retry.wait:.1f} s" if retry.wait else "tries again"
    return Remark(f"{retry.seat} {again}. {retry.reason}", "detail")


def _cut(cut: Cut) -> Remark:
    window = f" Its model's window is {cut.window:,} tokens." if cut.window else ""
    fate = f"was cut to fit about {cut.room:,} tokens" if cut.room else "is sent again"
    return Remark(f"{cut.seat}'s prompt {fate}.{window}", "detail")


def _speaking(speaking: Speaking) -> Remark:
    return Remark(f"{speaking.seat} has the floor ({speaking.purpose}).", "detail")


def _end(end: End) -> Remark:
    """An end that the run went on from. The last one is not a block but the report's ending."""
    routine = end.status in ("waiting", "finished")
    text = f"Stopped here ({end.status}). {end.reason}".strip()
    return Remark(text, "detail" if routine else "plain")


_RENDERERS: dict[type[Event], Callable[[Any], Block | None]] = {
    Message: _message,
    Answer: _answer,
    Pass: _pass,
    Note: _note,
    Tally: _tally,
    Measure: _measure,
    Change: _change,
    Retry: _retry,
    Cut: _cut,
    Speaking: _speaking,
    End: _end,
}
