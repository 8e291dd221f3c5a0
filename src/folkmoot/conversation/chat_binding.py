"""Keeps a chat in step with its log, which other processes and other deployments add to."""

import time
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

from folkmoot.conversation.log_binding import LogBinding
from folkmoot.conversation.recaps import recap_due, stored_log
from folkmoot.core.events import Event, Message, Pass, Post, Response
from folkmoot.engine.driver import Driver
from folkmoot.engine.inbox import message_of
from folkmoot.engine.run import Mode
from folkmoot.log.queries import SEND, last_end, open_questions, unfinished_work
from folkmoot.protocols.chat import FLOOR
from folkmoot.runtime.loop import at_once


class ChatBinding(LogBinding):
    """A chat is never a program that is run again, and takes any change, on the record."""

    waits_its_turn = True

    def attach(
        self,
        run_id: str,
        events: Sequence[Event],
        mode: Mode = Mode.PROGRAM,
        *,
        named: bool = False,
    ) -> None:
        self.accepting = True
        super().attach(run_id, events, Mode.RESUME if events else Mode.PROGRAM, named=named)

    def require_fit(self, events: Sequence[Event]) -> None:
        """Any seats fit."""

    def onward(self) -> Driver:
        if not self.driver.busy:
            at_once(self._catch_up)
        return super().onward()

    async def ready(self) -> Driver:
        """Tools are known to have changed only once they are listed, which may take a while."""
        driver, toolsets = self.onward(), self.run.services.toolsets
        if not driver.busy and toolsets.any_recorded:
            with driver.claimed():
                retooled = await toolsets.changed()
            if retooled:
                self._recap(retooled)
        return self.driver

    def said(self) -> Callable[[], list[Message]]:
        """A message that waits behind an open turn is listed already."""
        delivered, recent = super().said(), self.recent
        since = recap.since if (recap := self.run.journal.recap) else 0
        count = sum(event.key.startswith("post/") for event in recent if event.seq >= since)
        posts = [event for event in recent if isinstance(event, Post)][count:]
        waiting = [
            replace(message_of(post, ""), run=post.run, seq=post.seq, time=post.time)
            for post in posts
            if post.patch is None
        ]
        return lambda: delivered() + waiting

    def post(self, post: Post) -> None:
        driver, seat = self.onward(), (post.patch or {}).get(FLOOR)
        if seat is not None:
            self.assembly.cast.name_of(seat)
            if not driver.busy and self._open_turn() not in (None, seat):
                self._add(recap_due(self._log, self.assembly, again=True))
        if driver.busy or post.patch is not None or not self.supersede(post):
            self.driver.post(post)

    def supersede(self, post: Post) -> bool:
        """An open turn gives way to a new message, unless a person is to say how it goes on."""
        journal, seat = self.run.journal, self._open_turn()
        recent = journal.since_recap()
        end = last_end(recent)
        failures = end.gaps if end and end.status == "failed" else ()
        refused = any(gap["cause"] == "refused" for gap in failures)
        if not (seat or refused) or open_questions(recent) or unfinished_work(recent):
            return False
        key = f"{journal.last_operation}#0"
        if journal.find(key, Response):
            return False
        closing: list[Event]
        if refused or not seat or seat in self.assembly.teams:
            closing = recap_due(self._log, self.assembly, again=True, refused=refused)
        else:
            why = "Another message came before it had answered."
            own: dict[str, Any] = {"key": key, "op": "ask", "audience": (seat,)}
            closing = [Pass(**own, seat=seat, cause="superseded", reason=why)]
        posts = [event.before for event in self.recent if isinstance(event, Post)]
        before = max([journal.last_operation + 1, *posts])
        # Together, so that no log holds a turn that was given up for nothing.
        self._add([*closing, replace(post, op=SEND, before=before)])
        return True

    @property
    def _log(self) -> list[Event]:
        return [*self.recent, *self._numbered(self.driver.preface)]

    def _catch_up(self) -> None:
        journal = self.run.journal
        if self.store and self.store.length(journal.run) != journal.stored:
            self._earlier = []
            self._reopen(stored_log(self.store, journal.run))
        elif self.driver.protocol.task and self.run.root.busy:
            # A protocol that is parked inside a turn would answer it before it heard any news.
            self._add([])
        self._recap()

    def _recap(self, retooled: Sequence[str] = ()) -> None:
        if events := recap_due(self._log, self.assembly, retooled):
            self._add(events)

    def _open_turn(self) -> str | None:
        """The seat whose turn the log has begun and not finished."""
        journal = self.run.journal
        key = f"{journal.last_operation}#0"
        if any(isinstance(event, Message | Pass) for event in journal.at(key)):
            return None
        recent = journal.since_recap()
        own = (e.audience[0] for e in recent if e.audience and e.key.partition("/")[0] == key)
        return next(own, None)

    def _add(self, events: Sequence[Event]) -> None:
        """Store them after whatever is due, and open the chat again with them."""
        journal = self.run.journal
        added = [*journal.pending(), *self._numbered([*self.driver.preface, *events])]
        log = [*(self.recent if self.store else self.events), *added]
        if self.store and added:
            self.store.claim(journal.run, journal.stored)
            try:
                self.store.append(added)
            finally:
                self.store.release(journal.run)
        self._reopen(log)

    def _numbered(self, events: Sequence[Event]) -> list[Event]:
        journal, now = self.run.journal, time.time()
        numbers = enumerate(events, journal.next_seq())
        return [replace(event, run=journal.run, seq=seq, time=now) for seq, event in numbers]

    def _reopen(self, events: Sequence[Event]) -> None:
        start = self.run.start
        self.release()
        self.attach(start.run, events, named=start.named)
