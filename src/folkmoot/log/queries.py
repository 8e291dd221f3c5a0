"""Questions that a log's events can answer, with no protocol run."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from folkmoot.core.errors import InputError
from folkmoot.core.events import (
    Call,
    End,
    Event,
    Inner,
    Intent,
    Message,
    Post,
    Question,
    Recap,
    Record,
    Reopen,
    Response,
    Setup,
    Start,
    ToolResult,
)
from folkmoot.core.usage import Usage
from folkmoot.log.inner_logs import unwrapped

SEND = "send"
"""The `op` of a post that must be answered, by a follow-up if the protocol does not."""
LISTENING = ("message", "answered")
"""The causes of an ending at which the protocol waits for a message."""


def open_questions(events: Sequence[Event]) -> list[Question]:
    """What people have been asked and have not answered."""
    waiting: dict[str, Question] = {}
    for event in events:
        if isinstance(event, Question):
            waiting[event.key] = event
        elif isinstance(event, Response | Reopen):
            waiting.pop(event.key, None)
    return list(waiting.values())


def briefing_of(events: Sequence[Event], seat: str) -> str:
    """What the person in a seat was last told of it."""
    asked = (e for e in reversed(events) if isinstance(e, Question) and e.seat == seat)
    return next((question.briefing for question in asked if question.briefing), "")


def unfinished_work(events: Iterable[Event]) -> list[Intent]:
    """The tools and recorded functions that were begun and have no result, in teams too."""
    begun: dict[tuple[str, ...], Intent] = {}
    for teams, event in unwrapped(events):
        place = (*(team.key for team in teams), event.key)
        if isinstance(event, Intent):
            begun[place] = event
        elif isinstance(event, Record | ToolResult | Reopen):
            begun.pop(place, None)
    return list(begun.values())


def question_for(events: Sequence[Event], seat: str | None, seq: int | None) -> Question | None:
    """The open question that an answer is meant for. None if number `seq` is already answered."""
    waiting = open_questions(events)
    fitting = [q for q in waiting if seat in (None, q.seat) and seq in (None, q.seq)]
    if len(fitting) == 1:
        return fitting[0]
    answered = (e for e in events if isinstance(e, Question) and e not in waiting)
    if any(question.seq == seq for question in answered):
        return None
    if not waiting:
        run = f"Run {events[0].run}" if events else "The run"
        raise InputError(f"{run} is not waiting for anyone's answer.")
    listed = ", ".join(f"{question.seat} (question {question.seq})" for question in waiting)
    raise InputError(f"Say which question this answers. The run is waiting for: {listed}.")


def last_end(events: Sequence[Event]) -> End | None:
    """The ending that the run still stands at. From outside, only a follow-up moves it."""
    for event in reversed(events):
        aside = isinstance(event, Setup | Post | Response | Recap) or event.op == "post"
        if not aside or event.op == SEND:
            return event if isinstance(event, End) else None
    return None


def has_finished(events: Sequence[Event]) -> bool:
    return bool((end := last_end(events)) and end.status == "finished")


def open_send(events: Sequence[Event]) -> Post | None:
    """The latest message that asked for an answer, unless the run has finished since."""
    for event in reversed(events):
        if isinstance(event, End) and event.status == "finished":
            return None
        if isinstance(event, Post) and event.op == SEND:
            return event
    return None


def request_in(events: Sequence[Event], key: str) -> Post | None:
    return next((e for e in reversed(events) if isinstance(e, Post) and e.request == key), None)


def before_follow_ups(events: Sequence[Event]) -> Sequence[Event]:
    """The log up to the first question that was put to it once it had finished."""
    finished = False
    for place, event in enumerate(events):
        if finished and event.op == SEND:
            return events[:place]
        if event.op != "post" and not isinstance(event, Setup | Post | Response):
            finished = isinstance(event, End) and event.status == "finished"
    return events


def latest_recap(events: Sequence[Event]) -> Recap | None:
    return next((event for event in reversed(events) if isinstance(event, Recap)), None)


def from_recap(events: Sequence[Event]) -> Sequence[Event]:
    """As much of a log as a run needs in order to go on: in a chat, what its recap names."""
    if (recap := latest_recap(events)) is None:
        return events
    kept = {1, *recap.kept}
    return [event for event in events if event.seq >= recap.since or event.seq in kept]


def with_later_seats(start: Start, events: Iterable[Event]) -> Start:
    """A run's start, with every seat that a chat has had since."""
    later = [seat for event in events if isinstance(event, Recap) for seat in event.seats]
    return replace(start, agents=tuple(dict.fromkeys([*start.agents, *later]))) if later else start


def known_to(seat: str, events: Iterable[Event]) -> Iterator[Event]:
    """The part of a log that one seat may see."""
    used = Usage()
    for event in events:
        if isinstance(event, End):
            # The result and the reason may quote what this seat never heard, and the run's totals
            # would tell how much was said out of its hearing.
            own = [gap for gap in event.gaps if gap["seat"] == seat]
            yield replace(event, result=None, author=None, reason="", gaps=own, usage=used)
        elif event.audience is None or seat in event.audience:
            if isinstance(event, Call):
                used += event.usage
            elif isinstance(event, Inner) and event.spent:
                used += event.spent.usage
            if isinstance(event, Message) and event.citations and event.speaker != seat:
                # The rest of a quoted sentence may be from the speaker's private documents.
                cited = tuple(replace(citation, sentence="") for citation in event.citations)
                yield replace(event, citations=cited)
            else:
                yield event
