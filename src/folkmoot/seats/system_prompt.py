"""What a seat is told before anything else, and never loses to a cut."""

import sys
from datetime import date
from itertools import groupby

from folkmoot.citations.numbering import first_sources
from folkmoot.core.events import Start
from folkmoot.core.passages import Passage
from folkmoot.seats.context import TurnContext
from folkmoot.seats.hand_off import only_hands_off
from folkmoot.seats.history import History
from folkmoot.seats.seat_template import SeatTemplate
from folkmoot.seats.tool_prompts import menu, under_label
from folkmoot.text.authorship import continued


def new_history(turn: TurnContext) -> History:
    ask, cast, words = turn.ask, turn.cast, turn.words
    if ask.side_job_of:
        return History.opening(ask.seat, [words("errand")], (ask.seat,))
    # A fresh view names nobody.
    hearers = (ask.seat,) if ask.fresh else ask.audience if ask.remember else None
    agent, role = turn.agent, _role_of(turn)
    template = None if ask.fresh else agent.template
    system = (
        [words("seat.name", name=ask.seat)] if template else cast.system(ask.seat, role, hearers)
    )
    seeing = bool(cast.images) and turn.model.takes_images
    notes = _tool_notes(turn)
    if turn.dated or (turn.toolset and turn.toolset.dated):
        today = _first_day(turn.start)
        weekday = words("list.weekdays").split()[today.weekday() :][:1]
        notes.append(words("seat.date", weekday="".join(weekday), date=today))
    if cast.images and not seeing:
        notes.append(words("seat.unseen", names=words.names([i.name for i in cast.images])))
    if cast.multilingual:
        language = words.language_name(cast.language_of(ask.seat))
        notes.append(words("seat.language", language=language))
    sources = first_sources(turn.toolsets.files_of(turn.toolset)) if turn.toolset else {}
    files = (words("tool.files"), *_by_file(sources)) if sources else ()
    # Before the role, so that a service's prompt cache holds shared files once for all seats.
    parts = [*system[:1], *files, *system[1:], *notes]
    history = History.opening(ask.seat, parts, hearers, cast.images * seeing)
    history.sources, history.files = sources, files
    if template:
        stance, topic = cast.stance_of(ask.seat), continued(turn.start.topic)
        history.template = SeatTemplate.of(agent, role, stance, cast.rules, topic)
    return history


def _by_file(sources: dict[str, Passage]) -> list[str]:
    """Interned, so that a crowd holds one copy of each."""
    files = groupby(sources.items(), key=lambda each: each[1].source)
    return [sys.intern("\n\n".join(under_label(*each) for each in file)) for _, file in files]


def _role_of(turn: TurnContext) -> str:
    role = turn.agent.role
    return role if isinstance(role, str) else turn.seats[turn.ask.seat].persona


def _first_day(start: Start) -> date:
    """The day that the run began, so that a resume or a replay sends the same prompts."""
    return date.fromisoformat(start.date) if start.date else date.fromtimestamp(start.time)


def _tool_notes(turn: TurnContext) -> list[str]:
    toolset, notes = turn.toolset, []
    if toolset and toolset.tools and not (turn.model.takes_tools or only_hands_off(toolset)):
        notes.append(turn.words("tool.menu", tools=menu(toolset.tools)))
    if toolset and toolset.citing:
        notes.append(turn.words("tool.citing"))
        notes += [turn.words("tool.evidence")] * (turn.ask.seat in turn.cast.must_cite)
    return notes
