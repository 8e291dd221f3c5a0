"""What each type of event looks like to a reader, whatever the medium.

The terminal, Markdown, HTML and the web page each draw the five kinds of block. To show a new
type of event in all of them, add a row to `_RENDERERS`.
"""

import json
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any, ClassVar, Literal

from folkmoot.citations.labels import qualified, qualified_label
from folkmoot.core.events import (
    BY_CHOICE,
    Answer,
    Audience,
    Change,
    Cut,
    End,
    Event,
    Inner,
    Measure,
    Message,
    Note,
    Pass,
    Recap,
    Retry,
    Speaking,
    Tally,
    ToolResult,
)
from folkmoot.core.passages import Citation, Passage
from folkmoot.log.inner_logs import unwrapped
from folkmoot.memo.rewording import is_reworded
from folkmoot.memo.wording import MemoWords
from folkmoot.report.caveats import caveats
from folkmoot.report.language import joined, phrase
from folkmoot.report.measures import round_in_words
from folkmoot.report.sources import Sources
from folkmoot.report.text import as_text, brief, one_line, some_names


@dataclass(frozen=True, slots=True)
class SpeechBlock:
    kind: ClassVar[str] = "speech"
    speaker: str
    text: str
    asides: tuple[str, ...] = ()
    """How it was said, if not openly from a seat: `whispers to Bo`."""
    marks: tuple[str, ...] = ()
    citations: tuple[Citation, ...] = ()
    written: str = field(default="", compare=False)
    """`text`, without the owners of its labels."""

    @property
    def aside(self) -> str:
        return ", ".join(self.asides)


@dataclass(frozen=True, slots=True)
class RemarkBlock:
    kind: ClassVar[str] = "remark"
    body: str
    tone: Literal["plain", "warning", "detail"] = "plain"
    """A detail is shown only to those who ask for everything."""
    lead: str = ""
    """An opening sentence, which the page sets in bold."""

    @property
    def text(self) -> str:
        space = " " if self.lead and not self.lead.endswith("。") else ""
        return f"{self.lead}{space}{self.body}"


@dataclass(frozen=True, slots=True, kw_only=True)
class MeasureBlock(RemarkBlock):
    """Its words are so mixed with the seats' answers that each language writes them afresh."""

    measure: Measure


@dataclass(frozen=True, slots=True)
class ShiftBlock:
    """A seat's stance, or another tracked value, moved."""

    kind: ClassVar[str] = "shift"
    text: str
    seat: str
    moves: tuple[tuple[str, Any, Any], ...]
    """Each field's name, old value and new value."""
    moved_by: str
    why: str


@dataclass(frozen=True, slots=True)
class Bar:
    option: str
    count: float
    length: float
    """From 0 to 1, the longest being 1."""
    won: bool

    @property
    def number(self) -> str:
        return f"{round(self.count, 2):,}"


@dataclass(frozen=True, slots=True)
class TallyBlock:
    kind: ClassVar[str] = "count"
    method: str
    question: str
    bars: tuple[Bar, ...]
    outcome: tuple[str, ...]
    """Who won, and how many abstained: a sentence each."""
    reason_by_voter: dict[str, str]
    title: str

    @property
    def reasons(self) -> tuple[str, ...]:
        return tuple(f"{voter}: {one_line(why)}" for voter, why in self.reason_by_voter.items())


@dataclass(frozen=True, slots=True)
class ToolBlock:
    kind: ClassVar[str] = "tool"
    seat: str
    name: str
    arguments: str
    outcome: str
    """The start of the result or the error. Empty if it only found passages."""
    error: bool
    found: tuple[tuple[str, Passage], ...]
    """Each passage with its label."""


Block = SpeechBlock | RemarkBlock | ShiftBlock | TallyBlock | ToolBlock

REWORDED = "reworded by the user"
RESULT = "Result"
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
    return (
        None if isinstance(block, RemarkBlock) and block.tone == "detail" and not verbose else block
    )


def block_in_view(
    event: Event, seat: str | None, sources: Sources, *, verbose: bool = False
) -> Block | None:
    """A stored event's block in `seat`'s view of the run, or in the owner's."""
    if isinstance(event, ToolResult):
        return tool_use(event, sources)
    # An answer off the record may be a secret ballot, so only its own seat's view has it.
    return None if isinstance(event, Answer) and seat is None else block_of(event, verbose=verbose)


def aside_for(speaker: str, audience: Audience, *, acts: bool = False) -> str:
    """If a seat `acts`, its words say whether that was a whisper."""
    if audience is None:
        return ""
    hearers = [seat for seat in audience if seat != speaker]
    if not hearers:
        return "in private"
    if acts or len(hearers) > 1:
        return f"heard by {some_names(hearers)}"
    return f"whispers to {some_names(hearers)}"


def citations_of(said: Message) -> tuple[Citation, ...]:
    """With each label's owner, as in `Ada/S1`."""
    return tuple(replace(c, source=qualified_label(c.source, said.speaker)) for c in said.citations)


def citation_in_words(citation: Citation, language: str = "en") -> str:
    verdict = f"{citation.source} {phrase(citation.status, language, 'citation')}"
    place = _place(citation.document or "", citation.location or "", language)
    return joined(filter(None, (verdict, place)), language, ": ")


def passage_in_words(label: str, passage: Passage, language: str = "en") -> str:
    return f"[{label}] {_place(passage.source, passage.location, language)}"


def _place(document: str, location: str, language: str) -> str:
    if language == "zh" and document:
        return MemoWords(language).place(document, location)
    return ", ".join(filter(None, (document, location)))


def tool_use(result: ToolResult, sources: Sources) -> ToolBlock:
    """Unlike other blocks it depends on earlier events, which `sources` has taken in."""
    images = [f"(image: {image.name or image.media_type})" for image in result.images]
    outcome = " ".join(filter(None, (brief(result.text, _BRIEF), *images)))
    outcome = f"Error: {outcome}" if result.error else outcome
    return ToolBlock(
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


def _message(message: Message) -> SpeechBlock:
    outside = "from outside" if message.origin == "outside" else ""
    acts = isinstance(message.data, dict) and "action" in message.data
    asides = tuple(filter(None, (outside, aside_for(message.speaker, message.audience, acts=acts))))
    text, cited = qualified(message), citations_of(message)
    return SpeechBlock(message.speaker, text, asides, _marks(message), cited, message.content)


def _answer(answer: Answer) -> SpeechBlock:
    return SpeechBlock(answer.seat, answer.content, ("off the record",), _marks(answer))


def _marks(said: Message | Answer) -> tuple[str, ...]:
    edited = [REWORDED] if is_reworded(said) else []
    return (*edited, *(_FLAGS.get(flag, flag) for flag in said.flags))


def _pass(passed: Pass) -> RemarkBlock:
    seat, reason = passed.seat, passed.reason
    if passed.alias:
        # The reason may name its model.
        return RemarkBlock("An unsigned answer is missing.", "warning")
    if passed.op != "ask":
        lead = f"{seat} passes a question off the record."
        # The complaint about an unreadable ballot may quote it.
        if passed.cause in ("unreadable", "dropped"):
            reason = "Its answer could not be read."
        return RemarkBlock(reason, "warning", lead)
    if passed.to:
        return RemarkBlock(f"{seat} hands off to {passed.to}.")
    lead = f"{seat} loses the turn." if passed.cause == "dropped" else f"{seat} passes."
    return RemarkBlock(
        reason, "plain" if passed.cause in (*BY_CHOICE, "absent") else "warning", lead
    )


def _note(note: Note) -> RemarkBlock | ShiftBlock:
    if note.warning:
        return RemarkBlock(f"Warning: {note.text}", "warning")
    match note.data:
        case {"shift": {"seat": str(seat), "from": dict(old), "to": dict(new)} as shift}:
            moves = tuple((key, old.get(key), now) for key, now in new.items())
            causes = (str(shift.get(key) or "") for key in ("moved_by", "why"))
            return ShiftBlock(note.text, seat, moves, *causes)
        case {"authors": _}:
            # Without it, a parliament's tally is a list of letters.
            return RemarkBlock(note.text)
    return RemarkBlock(note.text, "detail")


def _tally(tally: Tally) -> TallyBlock:
    winner, longest = tally.winner, max([0, *tally.counts.values()]) or 1
    bars = tuple(
        Bar(option, count, max(count, 0) / longest, option == winner)
        for option, count in tally.counts.items()
    )
    if winner is None:
        why = tally.outcome if any(tally.counts.values()) or not tally.abstained else "no votes"
        outcome = [f"No winner: {why}."]
    elif tally.outcome == "tie broken":
        outcome = [f"{winner} wins a tie (rule: {tally.tie_rule})."]
    else:
        outcome = [f"{winner} wins."]
    if abstained := tally.abstained:
        outcome.append(f"{abstained:,} abstained.")
    title = f"Tally ({tally.method})"
    return TallyBlock(tally.method, tally.question, bars, tuple(outcome), tally.reasons, title)


def _measure(measure: Measure) -> MeasureBlock:
    return MeasureBlock(round_in_words(measure), measure=measure)


def _change(change: Change) -> RemarkBlock:
    patch = brief(json.dumps(change.patch, ensure_ascii=False), 4 * _BRIEF)
    return RemarkBlock(f"The world changes: {patch}", "detail")


def _retry(retry: Retry) -> RemarkBlock:
    again = f"tries again in {retry.wait:.1f} s" if retry.wait else "tries again"
    return RemarkBlock(f"{retry.seat} {again}. {retry.reason}", "detail")


def _cut(cut: Cut) -> RemarkBlock:
    window = f" Its model's window is {cut.window:,} tokens." if cut.window else ""
    fate = f"was cut to fit about {cut.room:,} tokens" if cut.room else "is sent again"
    return RemarkBlock(f"{cut.seat}'s prompt {fate}.{window}", "detail")


def _recap(recap: Recap) -> RemarkBlock | None:
    return RemarkBlock(" ".join(recap.changes)) if recap.changes else None


def _inner(inner: Inner) -> Block | None:
    """Of a team's own talk, what its seats say, how they vote, and who passes."""
    ((teams, event),) = unwrapped([inner])
    team = "/".join(each.seat for each in teams)
    within = f"within {team}"
    if isinstance(event, Tally):
        tally = _tally(event)
        return replace(tally, question=f"({within}) {tally.question}".strip())
    if isinstance(event, Pass):
        return _pass(replace(event, seat=f"{team}/{event.seat}"))
    if not isinstance(event, Message) or event.origin == "outside":
        return None
    speech = _message(event)
    marks = (*speech.marks, *map(citation_in_words, speech.citations))
    return replace(speech, asides=(within, *speech.asides), marks=marks, citations=(), written="")


def _speaking(speaking: Speaking) -> RemarkBlock:
    return RemarkBlock(f"{speaking.seat} has the floor ({speaking.purpose}).", "detail")


def _end(end: End) -> RemarkBlock | SpeechBlock:
    """An end that the run went on from. The last one is not a block but the report's ending."""
    if end.status == "finished" and end.result and not end.author and end.cause != "follow_up":
        return SpeechBlock(RESULT, as_text(end.result), marks=tuple(caveats(end)))
    routine = end.status in ("waiting", "finished")
    text = f"Stopped here ({end.status}). {end.reason}".strip()
    return RemarkBlock(text, "detail" if routine else "plain")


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
    Recap: _recap,
    Inner: _inner,
}
