"""Outside work that must happen once, however often the protocol is rerun."""

import asyncio
import json
from collections.abc import Awaitable, Callable
from dataclasses import replace
from typing import Any, TypeVar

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
from folkmoot.core.secrets import json_without_keys
from folkmoot.core.suspension import Suspension
from folkmoot.core.tracebacks import describe
from folkmoot.log.journal import Journal
from folkmoot.runtime.pace import Pace
from folkmoot.store.checkpoints import Checkpoints

_E = TypeVar("_E", Record, ToolResult)
_OPERATOR = "user"
"""Whom a question is put to when it is for the person running the show, and not for a seat."""
_AGAIN = ("retry", "重试")


class Effects:
    """Runs tools and `Floor.record` functions.

    The intent is stored first, so a resume can tell work not begun from work in doubt.
    """

    def __init__(
        self, journal: Journal, pace: Pace, checkpoints: Checkpoints, go_live: Callable[[], None]
    ) -> None:
        self.checkpoints, self.rehearsing = checkpoints, False
        self._journal, self._pace, self._go_live = journal, pace, go_live
        self._running: dict[str, asyncio.Task[Suspension | None]] = {}

    async def once(
        self,
        intent: Intent,
        kind: type[_E],
        work: Callable[[], Awaitable[_E]],
        told: Callable[[str], _E],
        *,
        idempotent: bool,
    ) -> _E:
        """The event that `work` makes, or that `told` makes of a person's word on how it went."""
        journal, key = self._journal, intent.key
        while not (result := journal.find(key, kind)):
            if key not in self._running:
                if journal.find(key, Intent) and not idempotent:
                    self._settle_doubt(intent, told)
                    continue
                self._start(intent, work, idempotent=idempotent)
            # An interrupt does not cancel it: given a moment it ends, and nobody has to be asked.
            if suspension := await asyncio.shield(self._running[key]):
                raise suspension
        return result

    async def record(
        self, key: str, name: str, function: Callable[[], Any], *, idempotent: bool
    ) -> Any:
        """The JSON result of a protocol's function. The protocol parks until there is one."""
        intent, pace = Intent(key=key, op=f"record {name}", name=name), self._pace

        async def work() -> Record:
            try:
                value = None if self.rehearsing else await pace.call_user(function)
            except Exception as error:
                reason = f'"{name}" failed: {describe(error)}. Mend that, then resume.'
                raise Suspension("failed", reason, "record") from error
            value = json_without_keys(self._storable(name, value))
            return Record(key=key, op=intent.op, name=name, value=value)

        def told(text: str) -> Record:
            try:
                value = as_json(json.loads(text))
            except (ValueError, TypeError, RecursionError):
                value = text
            return Record(key=key, op=intent.op, name=name, value=value)

        while True:
            try:
                done = await self.once(intent, Record, work, told, idempotent=idempotent)
            except Suspension as suspension:
                pace.suspend(suspension)
                await pace.park()
            else:
                pace.follow_caller()
                return as_json(done.value)

    def ask_operator(self, key: str, op: str, kind: QuestionKind, cue: str) -> str:
        """A person's answer. Until there is one, raises Suspension."""
        if response := self._journal.find(key, Response):
            return response.text
        if not self._journal.find(key, Question):
            self._go_live()
            self._journal.add(Question(key=key, op=op, kind=kind, seat=_OPERATOR, step=0, cue=cue))
        raise Suspension("waiting", cue)

    def _start(
        self, intent: Intent, work: Callable[[], Awaitable[_E]], *, idempotent: bool
    ) -> None:
        def ended(_: object) -> None:
            del self._running[intent.key]
            self._pace.add_strands(-1)

        self._go_live()
        self._journal.add(intent)
        if not self._journal.flush():
            self._journal.add(Reopen(key=intent.key, op=intent.op))
            self._go_live()
        launch = self._pace.launch if idempotent else asyncio.create_task
        self._running[intent.key] = task = launch(self._work(intent, work))
        self._pace.add_strands(1)
        task.add_done_callback(ended)

    async def _work(self, intent: Intent, work: Callable[[], Awaitable[_E]]) -> Suspension | None:
        try:
            async with self.checkpoints.around(intent):
                result = await work()
            self._journal.add(replace(result, files=self.checkpoints.has_files))
        except Suspension as suspension:
            self._journal.add(Reopen(key=intent.key, op=intent.op))
            return suspension
        except asyncio.CancelledError:
            return self._pace.suspension or Suspension("interrupted", "Interrupted.")
        return None

    def _settle_doubt(self, intent: Intent, told: Callable[[str], _E]) -> None:
        answer = self.ask_operator(intent.key, intent.op, "doubt", doubt_about(intent))
        again = means_retry(answer)
        self._journal.add(Reopen(key=intent.key, op=intent.op) if again else told(answer))

    def _storable(self, name: str, value: object, *, whole: bool = True) -> Any:
        try:
            return as_json(value)
        except TypeError:
            self._journal.warn(
                f'"{name}" returned something that is not JSON, which is kept as text.'
            )
        # The rest of a mapping may steer the run, and so must stay as it is.
        if whole and isinstance(value, dict):
            return {str(k): self._storable(name, part, whole=False) for k, part in value.items()}
        return as_json(repr(value))


def doubt_about(intent: Intent) -> str:
    return (
        f"{intent.name}({intent.arguments:.300}) was running when the run stopped, and may or "
        'may not have taken effect. Answer "retry" to run it again, or give its result.'
    )


def means_retry(answer: str) -> bool:
    return answer.strip().casefold() in _AGAIN
