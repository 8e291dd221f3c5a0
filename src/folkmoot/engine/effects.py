"""Outside work that must happen once, however often the protocol is rerun."""

import asyncio
import json
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from folkmoot.core.codec import as_json
from folkmoot.core.events import Intent, Question, Record, Reopen, Response
from folkmoot.engine.loop import call_user
from folkmoot.engine.pace import Suspension
from folkmoot.engine.program import describe

if TYPE_CHECKING:
    from folkmoot.engine.run import Run

OPERATOR = "user"
_AGAIN = ("retry", "重试")


class Effect:
    def __init__(self, run: "Run", key: str, name: str, *, idempotent: bool) -> None:
        self._run, self._key, self._name, self._idempotent = run, key, name, idempotent
        self._stamp: dict[str, Any] = {"key": key, "op": f"record {name}"}

    async def result(self, function: Callable[[], Any]) -> Any:
        while not (record := self._run.journal.find(self._key, Record)):
            try:
                await self._attempt(function)
            except Suspension as suspension:
                self._run.pace.suspend(suspension)
                await self._run.pace.park()
        return as_json(record.value)

    async def _attempt(self, function: Callable[[], Any]) -> None:
        journal = self._run.journal
        if journal.find(self._key, Intent) and not self._idempotent:
            self._ask_a_person()
            return
        self._run.go_live()
        journal.add(Intent(**self._stamp, name=self._name))
        try:
            if not journal.flush():
                self._run.go_live()
            # Not cancelled by an interrupt: given a moment, it ends and nobody has to be asked.
            value = await asyncio.create_task(call_user(function, home=self._run.home))
        except Suspension:
            journal.add(Reopen(**self._stamp))
            raise
        except Exception as error:
            journal.add(Reopen(**self._stamp))
            reason = f'"{self._name}" failed: {describe(error)}. Mend that, then resume.'
            raise Suspension("failed", reason) from error
        try:
            value = as_json(value)
        except TypeError:
            self._run.warn(
                f'"{self._name}" returned something that is not JSON; it is kept as text.'
            )
            value = as_json(repr(value))
        journal.add(Record(**self._stamp, name=self._name, value=value))

    def _ask_a_person(self) -> None:
        """It was begun, and whether it took effect is something only a person can find out."""
        journal = self._run.journal
        if response := journal.find(self._key, Response):
            if response.text.strip().casefold() in _AGAIN:
                journal.add(Reopen(**self._stamp))
            else:
                journal.add(Record(**self._stamp, name=self._name, value=_value(response.text)))
            return
        cue = (
            f'"{self._name}" was running when the run stopped, and may or may not have taken '
            'effect. Answer "retry" to run it again, or give its result to go on without that.'
        )
        if not journal.find(self._key, Question):
            journal.add(Question(**self._stamp, seat=OPERATOR, step=0, cue=cue))
        raise Suspension("waiting", cue)


def _value(text: str) -> Any:
    try:
        return as_json(json.loads(text))
    except (ValueError, TypeError, RecursionError):
        return text
