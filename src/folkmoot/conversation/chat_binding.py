"""Keeps a chat in step with its log, which other processes and other deployments add to."""

import time
from collections.abc import Sequence
from dataclasses import replace

from folkmoot.conversation.log_binding import LogBinding
from folkmoot.conversation.recaps import recap_due, stored_log
from folkmoot.core.events import Event, Message, Pass, Post, Reopen
from folkmoot.engine.driver import Driver
from folkmoot.engine.run import Mode
from folkmoot.log.queries import SEND, open_questions, unfinished_work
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

    def post(self, post: Post) -> None:
        if self.onward().busy or not self.supersede(post):
            self.driver.post(post)

    def supersede(self, post: Post) -> bool:
        if (passed := self._superseded()) is None:
            return False
        posts = [event.before for event in self.recent if isinstance(event, Post)]
        before = max([self.run.journal.last_operation + 1, *posts])
        # Together, so that no log holds a turn that was given up for nothing.
        self._add([passed, replace(post, op=SEND, before=before)])
        return True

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
        log = [*self.recent, *self._numbered(self.driver.preface)]
        if recap := recap_due(log, self.assembly, retooled):
            given_up = [q for q in open_questions(log) if q.seq < recap.since]
            self._add([*(Reopen(key=q.key, op="post") for q in given_up), recap])

    def _superseded(self) -> Pass | None:
        """What closes an open turn, unless a person is to decide how it goes on."""
        journal = self.run.journal
        key = f"{journal.last_operation}#0"
        if any(isinstance(event, Message | Pass) for event in journal.at(key)):
            return None
        recent = journal.after(journal.recap.since - 1 if journal.recap else 0)
        own = (e for e in recent if e.key.partition("/")[0] == key and e.audience)
        if not (event := next(own, None)) or open_questions(recent) or unfinished_work(recent):
            return None
        assert event.audience
        seat, reason = event.audience[0], "Another message came before it had answered."
        return Pass(
            key=key, op="ask", audience=(seat,), seat=seat, cause="superseded", reason=reason
        )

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
