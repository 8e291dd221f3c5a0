"""One reader's stream of a run, as server-sent events.

It reads the store and the speeches under way, and keeps only its place in each. So a slow reader
costs no memory, and a new one, or one that comes back, starts like any other.
"""

import asyncio
import time
from collections.abc import AsyncIterator, Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import islice

from folkmoot.core.codec import encode
from folkmoot.core.events import Token
from folkmoot.web.access import Access, Visitor
from folkmoot.web.active_run import Speech, settles
from folkmoot.web.errors import Refusal
from folkmoot.web.run_service import Usher
from folkmoot.web.visibility import Sight, told

KEEP_ALIVE = ": still here\n\n"
QUIET_SECONDS = 15.0
_POLL_SECONDS = 0.4
"""For what another process adds."""
_BREATH_SECONDS = 0.02
_BATCH = 500


def frame(data: object, seq: int | None = None) -> str:
    return ("" if seq is None else f"id: {seq}\n") + f"data: {encode(data)}\n\n"


class Follower:
    def __init__(
        self, usher: Usher, access: Access, visitor: Visitor, run: str, seat: str | None, after: int
    ) -> None:
        self._usher, self._access, self._player = usher, access, visitor.player
        self._run, self._seat, self._after = run, seat, after
        self._sent: dict[tuple[str, str], tuple[Speech, int]] = {}

    async def frames(self, *, until_rest: bool) -> AsyncIterator[str]:
        yield "retry: 1000\n\n"
        known, spoke = None, time.monotonic()
        while not self._player or await asyncio.to_thread(self._access.is_invited, self._player):
            bell, closing = self._usher.bell(self._run), self._usher.closing
            # Noted before the log is read, so that no token comes ahead of an earlier event.
            seq, speeches = self._under_way()
            try:
                sight, now = await self._usher.look(
                    self._run, self._seat, player=bool(self._player)
                )
            except Refusal:
                return  # The run was deleted.
            while self._after < sight.horizon:
                if batch := await asyncio.to_thread(self._stored, sight):
                    yield batch
            text = "".join(self._spoken(sight, seq, speeches))
            if (state := (now.status, now.reason, now.questions, now.steerable)) != known:
                known, text = state, frame({"type": "status", **now.model_dump()}) + text
            if text or time.monotonic() - spoke > QUIET_SECONDS:
                spoke = time.monotonic()
                yield text or KEEP_ALIVE
            if closing or now.status == "finished" or (until_rest and now.status != "running"):
                return
            await asyncio.sleep(_BREATH_SECONDS)
            with suppress(TimeoutError):
                await asyncio.wait_for(bell.wait(), _POLL_SECONDS)

    def _under_way(self) -> tuple[int, list[tuple[Speech, int]]]:
        if not (sitting := self._usher.sittings.get(self._run)):
            return 0, []
        speeches = (*sitting.speakers.values(), *sitting.speeches.values())
        return sitting.seq, [(speech, len(speech.pieces)) for speech in speeches]

    def _stored(self, sight: Sight) -> str:
        events = list(islice(sight.events(self._after), _BATCH))
        self._after = events[-1].seq if len(events) == _BATCH else sight.horizon
        return "".join(frame(told(event), event.seq) for event in events)

    def _spoken(self, sight: Sight, seq: int, speeches: list[tuple[Speech, int]]) -> Iterator[str]:
        since = max(seq, min((speech.opening.seq for speech, _ in speeches), default=seq))
        over = (
            {event.key for event in sight.log.events[since:] if settles(event)} if speeches else ()
        )
        sent, self._sent = self._sent, {}
        for speech, length in speeches:
            opening = speech.opening
            if opening.key in over or not sight.hears(opening):
                continue
            earlier, done = sent.get((opening.type, opening.key), (None, 0))
            self._sent[opening.type, opening.key] = speech, length
            new = earlier is not speech
            if isinstance(opening, Token) and (new or length > done):
                text = "".join(speech.pieces[0 if new else done : length])
                yield frame(replace(opening, text=text, first=new))
            elif new:
                yield frame(opening)
