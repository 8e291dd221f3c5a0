"""Builds the exact command that resumes a stopped run."""

import os
import shlex
import shutil
import subprocess
import sys
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from folkmoot.conversation import Conversation
from folkmoot.core.errors import InputError
from folkmoot.core.events import End, Event, Message, Pass, Question, Setup
from folkmoot.log.queries import LISTENING

_LEAST_RISE = {"turns": 1, "tokens": 10_000, "cost": 0.1, "seconds": 60}
"""Doubling a tiny limit would leave no room for even one more call."""


def resume_hints(
    events: Sequence[Event], end: End | None, questions: Sequence[Question], kept: Sequence[str]
) -> list[str]:
    """The lines to print. `kept` are the flags that the next command needs again."""
    resume = ["resume", events[0].run, *kept] if events else []
    if end and end.cause in LISTENING:
        return [f'Send a message with: {command(*resume)} --say "TEXT"']
    if not events or (end and end.status == "finished"):
        return []
    if questions:
        several = len(questions) > 1
        return [
            f"{purpose} with: "
            + command(*resume, *(["--to", str(question.seq)] if several else []))
            + f" --say {answer}"
            for question in questions
            for purpose, answer in _answers(question)
        ]
    if end and end.status == "limit" and end.cause in _LEAST_RISE:
        resume += ["--budget", _raised(end.cause, events)]
    if end and end.status == "failed":
        return _after_failure(events, end, kept)
    return [f"Go on with: {command(*resume)}"]


def _after_failure(events: Sequence[Event], end: End, kept: Sequence[str]) -> list[str]:
    run = events[0].run
    resume = command("resume", run, *kept)
    # A pass is final, so a resume would not have those turns again.
    if end.cause in ("seats", "no_result") and (lost := _first_lost_turn(events)):
        fork = command("fork", run, *kept, "--at", str(lost - 1))
        again = f"Have the lost turns again with: {fork} --model MODEL"
        return [again] if end.cause == "no_result" else [f"Go on with: {resume}", again]
    lines = [f"Go on with: {resume}"]
    if end.cause in ("outage", "no_answer"):
        lines.append(f"Or with another model: {resume} --model MODEL")
        passed = {(e.seat, e.cause) for e in events if isinstance(e, Pass)}
        seats = [g["seat"] for g in end.gaps if (g["seat"], g["cause"]) not in passed]
        if len(seats) == 1 and end.cause == "outage" and _can_do_without(seats[0], events):
            absent = command("resume", run, *kept, "--set", f"agents.{seats[0]}.absent=true")
            lines.append(f"Or without {seats[0]}, until you set this to false: {absent}")
    return lines


def _can_do_without(seat: str, events: Sequence[Event]) -> bool:
    from folkmoot.scenario.overriding import with_overrides

    for setup in [event for event in events if isinstance(event, Setup)][-1:]:
        with suppress(InputError):
            Conversation.from_file(with_overrides(setup, {f"agents.{seat}.absent": True}))
            return True
    return False


def _first_lost_turn(events: Sequence[Event]) -> int:
    """The number of the event with which the last unbroken series of passes begins, or 0."""
    answers = (e.seq for e in events if isinstance(e, Message) and e.origin == "seat")
    since = events[max(answers, default=0) :]
    lost = {event.key for event in since if isinstance(event, Pass)}
    return next((event.seq for event in since if event.key in lost), 0)


def _answers(question: Question) -> list[tuple[str, str]]:
    if question.kind == "turn":
        return [(f"Answer for {question.seat}", '"TEXT"')]
    if question.kind == "approval":
        return [("Refuse it", "no"), ("Allow it", "yes")]
    return [("If it took effect, give its result", '"RESULT"'), ("Run it again", "retry")]


def command(*words: str) -> str:
    whole = [*_program(), *words]
    return subprocess.list2cmdline(whole) if os.name == "nt" else shlex.join(whole)


def _program() -> list[str]:
    """How to start this program again, even from an environment that is not activated."""
    started = Path(sys.argv[0])
    if started.stem == "folkmoot":
        found = shutil.which("folkmoot")
        on_path = found and Path(found).resolve().parent == started.resolve().parent
        return ["folkmoot" if on_path else sys.argv[0]]
    if started.parts[-2:] == ("folkmoot", "__main__.py"):
        return [sys.orig_argv[0], "-m", "folkmoot"]
    return ["folkmoot"]


def _raised(key: str, events: Sequence[Event]) -> str:
    setups = [event for event in events if isinstance(event, Setup)]
    limit = (setups[-1].scenario.get("limits") or {}).get(key, 0) if setups else 0
    return f"{key}={limit + max(limit, _LEAST_RISE[key]):.12g}"
