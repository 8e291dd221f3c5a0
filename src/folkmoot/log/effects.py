"""Outside work that must happen once, however often the protocol is rerun."""

import asyncio
import json
from collections.abc import Awaitable, Callable
from dataclasses import replace
from typing import TYPE_CHECKING, Any, Generic, TypeVar

from folkmoot.core.codec import as_json
from folkmoot.core.events import (
    Intent,
    Question,
    QuestionKind,
    Record,
    Reopen,
    Response,
    ToolResult,
)
from folkmoot.core.tracebacks import describe
from folkmoot.runtime.loop import call_user
from folkmoot.runtime.pace import Suspension

if TYPE_CHECKING:
    from folkmoot.engine.run import Run

_E = TypeVar("_E", Record, ToolResult)
OPERATOR = "user"
"""Whom a question is put to when it is for the person running the show, and not for a seat."""

_AGAIN = ("retry", "重试")


class Effect(Generic[_E]):
    """The intent is stored first, so a resume can tell work not begun from work in doubt."""

    def __init__(self, run: "Run", intent: Intent, kind: type[_E], *, idempotent: bool) -> None:
        self._run, self._intent, self._idempotent = run, intent, idempotent
        self._kind: type[_E] = kind

    async def once(self, work: Callable[[], Awaitable[_E]], told: Callable[[str], _E]) -> _E:
        """The event that `work` makes, or that `told` makes of a person's word on how it went."""
        run, key = self._run, self._intent.key
        while not (result := run.journal.find(key, self._kind)):
            if key not in run.effects:
                if run.journal.find(key, Intent) and not self._idempotent:
                    self._settle_doubt(told)
                    continue
                self._start(work)
            # An interrupt does not cancel it: given a moment it ends, and nobody has to be asked.
            if suspension := await asyncio.shield(run.effects[key]):
                raise suspension
        return result

    def _start(self, work: Callable[[], Awaitable[_E]]) -> None:
        run, intent = self._run, self._intent
        run.go_live()
        run.journal.add(intent)
        if not run.journal.flush():
            run.journal.add(Reopen(key=intent.key, op=intent.op))
            run.go_live()
        launch = run.pace.launch if self._idempotent else asyncio.create_task
        run.effects[intent.key] = task = launch(self._work(work))
        run.pace.add_strands(1)
        task.add_done_callback(self._ended)

    async def _work(self, work: Callable[[], Awaitable[_E]]) -> Suspension | None:
        run = self._run
        try:
            async with run.checkpoints.around(self._intent):
                result = await work()
            run.journal.add(replace(result, files=run.checkpoints.has_files))
        except Suspension as suspension:
            self._run.journal.add(Reopen(key=self._intent.key, op=self._intent.op))
            return suspension
        except asyncio.CancelledError:
            return self._run.pace.suspension or Suspension("interrupted", "Interrupted.")
        return None

    def _ended(self, _: object) -> None:
        del self._run.effects[self._intent.key]
        self._run.pace.add_strands(-1)

    def _settle_doubt(self, told: Callable[[str], _E]) -> None:
        intent = self._intent
        cue = (
            f"{intent.name}({intent.arguments:.300}) was running when the run stopped, and may or "
            'may not have taken effect. Answer "retry" to run it again, or give its result.'
        )
        answer = ask_operator(self._run, intent.key, intent.op, "doubt", cue)
        again = answer.strip().casefold() in _AGAIN
        self._run.journal.add(Reopen(key=intent.key, op=intent.op) if again else told(answer))


def ask_operator(run: "Run", key: str, op: str, kind: QuestionKind, cue: str) -> str:
    """A person's answer. Until there is one, raises Suspension."""
    if response := run.journal.find(key, Response):
        return response.text
    if not run.journal.find(key, Question):
        run.go_live()
        run.journal.add(Question(key=key, op=op, kind=kind, seat=OPERATOR, step=0, cue=cue))
    raise Suspension("waiting", cue)


def _json_or_text(value: object) -> Any:
    try:
        return as_json(value)
    except TypeError:
        return as_json(repr(value))


async def record(
    run: "Run", key: str, name: str, function: Callable[[], Any], *, idempotent: bool
) -> Any:
    """The work behind `Floor.record`."""
    op = f"record {name}"

    async def work() -> Record:
        try:
            value = await call_user(function, home=run.home)
        except Exception as error:
            reason = f'"{name}" failed: {describe(error)}. Mend that, then resume.'
            raise Suspension("failed", reason, "record") from error
        try:
            value = as_json(value)
        except TypeError:
            run.warn(f'"{name}" returned something that is not JSON, which is kept as text.')
            # The rest of a mapping may steer the run, and so must stay as it is.
            parts = value.items() if isinstance(value, dict) else ()
            value = {str(k): _json_or_text(v) for k, v in parts} or as_json(repr(value))
        return Record(key=key, op=op, name=name, value=value)

    def told(text: str) -> Record:
        try:
            value = as_json(json.loads(text))
        except (ValueError, TypeError, RecursionError):
            value = text
        return Record(key=key, op=op, name=name, value=value)

    while True:
        effect = Effect(run, Intent(key=key, op=op, name=name), Record, idempotent=idempotent)
        try:
            done = await effect.once(work, told)
        except Suspension as suspension:
            run.pace.suspend(suspension)
            await run.pace.park()
        else:
            run.pace.follow_caller()
            return as_json(done.value)
