"""The exact command that goes on from where a run stopped."""

import os
import re
import shlex
import shutil
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path

from folkmoot.core.events import End, Event, Question, Setup
from folkmoot.engine.effects import OPERATOR

_REACHED = re.compile(r"Raise limits\.(\w+) and resume")
_LEAST_RISE = {"turns": 1, "tokens": 10_000, "cost": 0.1, "seconds": 60}
"""Doubling a tiny limit would leave no room for even one more call."""


def onward(
    events: Sequence[Event], end: End | None, questions: Sequence[Question], kept: Sequence[str]
) -> list[str]:
    """The lines to print. `kept` are the flags that the next command needs again."""
    if not events or (end and end.status == "finished"):
        return []
    resume = ["resume", events[0].run, *kept]
    if questions:
        several = len(questions) > 1
        return [
            f"{purpose} with: "
            + command(*resume, *(["--to", str(question.seq)] if several else []))
            + f" --say {answer}"
            for question in questions
            for purpose, answer in _answers(question)
        ]
    if end and end.status == "limit" and (reached := _REACHED.search(end.reason)):
        resume += ["--budget", _raised(reached[1], events)]
    return [f"Go on with: {command(*resume)}"]


def is_for_operator(question: Question) -> bool:
    """Whether it is for whoever runs the command. A seat may have the same name."""
    return question.seat == OPERATOR and not question.audience


def _answers(question: Question) -> list[tuple[str, str]]:
    if not is_for_operator(question):
        return [(f"Answer for {question.seat}", '"TEXT"')]
    if question.key.endswith("/approval"):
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
    return f"{key}={limit + max(limit, _LEAST_RISE.get(key, 1)):.12g}"
