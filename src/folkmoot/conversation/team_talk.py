"""Holds the talk by which a team answers for its seat: a run of its own, within the run."""

import hashlib
from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import islice, takewhile
from typing import Any

from folkmoot.citations.labels import qualified
from folkmoot.conversation.replay import first_difference
from folkmoot.core.codec import encode
from folkmoot.core.events import End, Event, Inner, Note, PassCause, Post, Start
from folkmoot.core.suspension import Mismatch, Suspension
from folkmoot.engine.driver import Driver
from folkmoot.engine.run import Mode, Run
from folkmoot.log.inner_logs import event_in, id_within
from folkmoot.log.queries import open_questions
from folkmoot.seats.context import TurnContext
from folkmoot.seats.earlier_work import earlier_work
from folkmoot.seats.outcomes import NoAnswer
from folkmoot.text.authorship import quoted
from folkmoot.text.tokens import clip

Opener = Callable[[str, str, int, list[Event], Mode, tuple[Run, Inner]], tuple[Driver, int | None]]
"""From a topic, an id, a seed and a log, the driver of a team's talk and the turns that it has."""

_NO_ANSWER = ("outage", "no_answer", "no_result", "seats")
"""The failures of a team's talk that are its seat's, and do not stop the run by themselves."""
_FELL_SHORT = ("not_accepted", "cut_short")
_LATEST_ROOM = 1000
"""Tokens of the latest message that go into the team's topic, which is never cut."""


class TeamTalk:
    def __init__(self, run: Run, turn: TurnContext, opener: Opener) -> None:
        self._run, self._turn, self._opener = run, turn, opener
        stamp: dict[str, Any] = turn.stamp | {"key": f"{turn.key}/team"}
        self._place = Inner(**stamp, run=run.start.run, event={})

    async def result(self) -> str:
        """Raises NoAnswer, or Suspension with the talk open at the step that it had come to."""
        turn, seat = self._turn, self._place.seat
        if turn.replaying:
            await self._verify()
        while not (end := self._finish()):
            end = await self._go_on()
            if end.status == "failed" and end.cause in _NO_ANSWER:
                raise NoAnswer(_cause_of(end), f"Within the team: {end.reason}")
            if end.status not in ("finished", "waiting"):
                reason = end.reason if end.status == "limit" else f"Within {seat}: {end.reason}"
                raise Suspension(end.status, reason, end.cause)
        if end.result is None:
            raise NoAnswer("empty", "The team came to no result.")
        lacks = [f"The part of {gap['seat']} fell short ({gap['cause']})." for gap in end.gaps]
        lacks += [end.reason] if end.cause in _FELL_SHORT else []
        if lacks and not turn.journal.at(key := f"{self._place.key}/gap"):
            text = " ".join([f"Within {seat}:", *lacks])
            note = Note(key=key, op=turn.ask.op, text=text, warning=True, gap=(seat, "team"))
            turn.journal.add_note(note)
        return end.result if isinstance(end.result, str) else encode(end.result)

    def _log(self) -> list[Event]:
        held = self._turn.journal.at(self._place.key)
        log = [event_in(event) for event in held if isinstance(event, Inner)]
        if log and isinstance(start := log[0], Start):
            log[0] = replace(start, parent=self._run.start.parent)
        return log

    def _finish(self) -> End | None:
        return next((e for e in self._log() if isinstance(e, End) and e.status == "finished"), None)

    def _open(self, mode: Mode) -> tuple[Driver, int | None]:
        log, run = self._log(), self._run
        topic = log[0].topic if log and isinstance(log[0], Start) else self._topic()
        place = hashlib.sha256(f"{run.start.seed}/{self._place.key}".encode())
        seed = int.from_bytes(place.digest()[:4]) >> 1
        return self._opener(topic, id_within(self._place), seed, log, mode, (run, self._place))

    async def _verify(self) -> None:
        if self._log():
            driver, turns = self._open(Mode.REPLAY)
            if difference := await first_difference(driver, endless=turns is not None):
                raise Mismatch(f"within {self._place.seat}: {difference.rstrip('.')}")

    async def _go_on(self) -> End:
        turn = self._turn
        turn.go_live()
        # As a program that is run again, so that recorded turns count among those that it has.
        driver, turns = self._open(Mode.PROGRAM)
        inner = driver.run
        inner.pace.home = self._run.pace.home
        inner.services.effects.rehearsing = turn.effects.rehearsing
        inner.inbox.stop_matching()
        try:
            with driver.claimed():
                posted = sum(isinstance(event, Post) for event in inner.journal.events)
                for post in islice(self._posts(), posted, None):
                    inner.inbox.add(post, 0, rerun=False)
                for asked in open_questions(inner.journal.events):
                    key, cue = (
                        f"{self._place.key}/{asked.seq}",
                        f"Within {self._place.seat}: {asked.cue}",
                    )
                    driver.respond(
                        asked, turn.effects.ask_operator(key, turn.ask.op, asked.kind, cue)
                    )
                await driver.drive(turns, Suspension("finished", "Three rounds were held."))
        except Exception as error:
            if not (end := driver.protocol.end) or end.cause != "protocol":
                raise Suspension(
                    "failed", f"Within {self._place.seat}: {error}", "protocol"
                ) from error
        finally:
            driver.abandon()
        end = driver.protocol.end
        if end is None or (end.status == "waiting" and not open_questions(inner.journal.events)):
            raise NoAnswer("empty", "The team had nothing to answer.")
        return end

    def _topic(self) -> str:
        """The run's, and what is asked now, since a blind step of the team's sees only this."""
        turn, words = self._turn, self._turn.words
        heard = (entry.message for entry in reversed(turn.entries(last=1)))
        parts = [turn.start.topic]
        for said in takewhile(lambda said: said.origin == "outside", heard):
            text = clip(said.content, _LATEST_ROOM, words("cut.middle"))
            parts.append(words("nested.latest", asker=said.speaker, text=quoted(text)))
        if turn.ask.cue != turn.cast.plain_cue(turn.ask.seat):
            parts.append(words("nested.asked", name=turn.ask.seat, cue=turn.draft.cue))
        return "\n\n".join(parts)

    def _posts(self) -> Iterator[Post]:
        """All that the seat has said and heard, and what it is shown with the question."""
        turn = self._turn
        for said in (entry.message for entry in turn.entries()):
            yield Post(speaker=said.speaker, content=qualified(said), before=1)
        for exhibit in (*earlier_work(turn), *turn.ask.material):
            yield Post(speaker=turn.words("narrator"), content=exhibit, before=1)


def _cause_of(failure: End) -> PassCause:
    if failure.cause == "outage":
        return "outage"
    return "refused" if any(gap["cause"] == "refused" for gap in failure.gaps) else "empty"
