"""What a seat is told before anything else, and never loses to a cut."""

from typing import TYPE_CHECKING

from folkmoot.seats.history import Thread
from folkmoot.seats.seat_template import Frame
from folkmoot.seats.tool_prompts import menu

if TYPE_CHECKING:
    from folkmoot.seats.turn import SeatTurn


def opening_thread(turn: "SeatTurn") -> Thread:
    ask, cast, words = turn.ask, turn.run.cast, turn.words
    if ask.errand:
        return Thread.opening(ask.seat, [words("errand")], (ask.seat,))
    # A fresh view names nobody.
    hearers = (ask.seat,) if ask.fresh else ask.audience if ask.remember else None
    agent, role = turn.agent, turn.run.role_of(ask.seat)
    template = None if ask.fresh else agent.template
    system = (
        [words("seat.name", name=ask.seat)] if template else cast.system(ask.seat, role, hearers)
    )
    seeing = bool(cast.images) and turn.model.takes_images
    notes = _tool_notes(turn)
    if getattr(turn.run.plan.protocol, "dated", False) or (turn.toolset and turn.toolset.dated):
        today = turn.run.today
        weekday = words("list.weekdays").split()[today.weekday() :][:1]
        notes.append(words("seat.date", weekday="".join(weekday), date=today))
    if cast.images and not seeing:
        notes.append(words("seat.unseen", names=words.names([i.name for i in cast.images])))
    if turn.run.interpreter:
        language = words.language_name(cast.language_of(ask.seat))
        notes.append(words("seat.language", language=language))
    thread = Thread.opening(ask.seat, [*system, *notes], hearers, cast.images * seeing)
    if template:
        own = {"name": ask.seat, "role": role, "stance": agent.stance, "rules": cast.rules}
        thread.frame = Frame(template, {**agent.traits, **own, "topic": turn.run.start.topic})
    return thread


def _tool_notes(turn: "SeatTurn") -> list[str]:
    toolset, notes = turn.toolset, []
    if toolset and toolset.tools and not turn.model.takes_tools:
        notes.append(turn.words("tool.menu", tools=menu(toolset.tools)))
    if toolset and toolset.citing:
        notes.append(turn.words("tool.citing"))
        notes += [turn.words("tool.evidence")] * (turn.ask.seat in turn.run.cast.must_cite)
    return notes
