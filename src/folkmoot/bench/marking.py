"""Scores what a run gave: its result, and the answers that its seats gave on the way."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from folkmoot.answers.comparing import COMPARABLE
from folkmoot.bench.data import Row
from folkmoot.bench.results import ArmResult, SeatAnswers
from folkmoot.bench.scoring.scorers import Mark, Scorer
from folkmoot.core.events import End, Event, Message, Note
from folkmoot.report.text import as_text


def own_end(events: Sequence[Event]) -> End | None:
    """A follow-up that someone has since put to the run is no part of the bench."""
    ends = [event for event in events if isinstance(event, End)]
    return next((end for end in ends if end.status == "finished"), ends[-1] if ends else None)


def response_of(events: Sequence[Event]) -> str | None:
    """The result as text. A panel's is without its line on how many agreed."""
    if rounds := _panel_rounds(events):
        return rounds[-1]
    end = own_end(events)
    return None if end is None or end.result is None else as_text(end.result)


def with_mark(result: ArmResult, mark: Mark) -> ArmResult:
    return replace(result, score=float(mark.score), status=mark.status, detail=mark.detail)


async def marked(result: ArmResult, row: Row, scorer: Scorer, events: Sequence[Event]) -> ArmResult:
    """With its answer and its score. A judge has yet to give that, if the scorer has one."""
    result = replace(result, target=row.target, first_score=None, seats={}, rounds=[])
    if result.status == "failed":
        return replace(result, score=0.0)
    answer = scorer.extract(result.response or "", row)
    result = replace(result, answer=answer, status="ok", detail="", score=0.0)
    if answer is None:
        result = replace(result, status="unparsed", detail="The result holds no answer.")
    elif not scorer.judged:
        result = with_mark(result, await scorer.mark(answer, row))
    if scorer.judged:
        return result
    scores: dict[str | None, float] = {None: 0.0, answer: result.score or 0.0}

    async def scored(text: str) -> tuple[str | None, float]:
        if (found := scorer.extract(text, row)) not in scores:
            scores[found] = (await scorer.mark(found or "", row)).score
        return found, scores[found]

    seats = {}
    for seat, texts in _answers_by_seat(events, scorer, row).items():
        if len(texts) > 1:
            (first, before), (last, after) = await scored(texts[0]), await scored(texts[-1])
            seats[seat] = SeatAnswers(before, after, first != last)
    end = own_end(events)
    author = seats.get(end.author or "") if end else None
    rounds = [(await scored(text))[1] for text in _panel_rounds(events)]
    return replace(result, seats=seats, rounds=rounds, first_score=author.first if author else None)


def _answers_by_seat(events: Sequence[Event], scorer: Scorer, row: Row) -> dict[str, list[str]]:
    """A remark may hold a number without being an answer, unless the result is that seat's."""
    found: dict[str, list[str]] = {}
    end = own_end(events)
    formless = scorer.name not in (*COMPARABLE, "code")
    for said in events[: end.seq] if end else ():
        if isinstance(said, Message) and said.origin == "seat":
            by_author = end and said.speaker == end.author
            final = by_author and (formless or said.content == (end and end.result))
            if final or scorer.is_stated(said.content, row):
                found.setdefault(said.speaker, []).append(said.content)
    return found


def _panel_rounds(events: Sequence[Event]) -> list[str]:
    """The reply that led a panel's count after each round."""
    notes: list[Any] = [e.data for e in events if isinstance(e, Note) and isinstance(e.data, dict)]
    if not (panel := next((each["panel"] for each in notes if "panel" in each), None)):
        return []
    said = {event.key: event.content for event in events if isinstance(event, Message)}
    return [said.get(key, "") for key in panel["rounds"]]
