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
from folkmoot.web.active_run import PartialSpeech, settles
from folkmoot.web.dependencies import ServerState
from folkmoot.web.errors import ApiError
from folkmoot.web.event_json import event_json, status_json
from folkmoot.web.visibility import Viewer, VisibleLog

KEEP_ALIVE = ": still here\n\n"
QUIET_SECONDS = 15.0
_POLL_SECONDS = 0.4
"""For what another process adds."""
_BREATH_SECONDS = 0.02
_BATCH = 500


def frame(data: object, seq: int | None = None) -> str:
    return ("" if seq is None else f"id: {seq}\n") + f"data: {encode(data)}\n\n"


class RunStream:
    def __init__(self, server: ServerState, run: str, viewer: Viewer, after: int) -> None:
        self._service, self._auth, self._player = server.runs, server.auth, viewer.player
        self._run, self._viewer, self._after = run, viewer, after
        self._sent: dict[tuple[str, str], tuple[PartialSpeech, int]] = {}

    async def frames(self, *, until_rest: bool) -> AsyncIterator[str]:
        yield "retry: 1000\n\n"
        known, spoke = None, time.monotonic()
        while not self._player or await asyncio.to_thread(self._auth.is_invited, self._player):
            changed, closing = self._service.change_event(self._run), self._service.closing
            # Noted before the log is read, so that no token comes ahead of an earlier event.
            seq, speeches = self._under_way()
            try:
                visible, now = await self._service.read(self._run, self._viewer)
            except ApiError:
                return  # The run was deleted.
            while self._after < visible.last_seq:
                if batch := await asyncio.to_thread(self._stored, visible):
                    yield batch
            text = "".join(self._spoken(visible, seq, speeches))
            # In a seat's view, the owner must still learn of each question that it does not show.
            unseen = () if self._player else visible.log.questions
            if (state := (now.status, now.reason, now.questions, now.steerable, unseen)) != known:
                status = status_json(now, visible.log.events, visible.language)
                known, text = state, frame(status) + text
            if text or time.monotonic() - spoke > QUIET_SECONDS:
                spoke = time.monotonic()
                yield text or KEEP_ALIVE
            if closing or now.status == "finished" or (until_rest and now.status != "running"):
                return
            await asyncio.sleep(_BREATH_SECONDS)
            with suppress(TimeoutError):
                await asyncio.wait_for(changed.wait(), _POLL_SECONDS)

    def _under_way(self) -> tuple[int, list[tuple[PartialSpeech, int]]]:
        if not (active := self._service.active_runs.get(self._run)):
            return 0, []
        speeches = (*active.speakers.values(), *active.speeches.values())
        return active.seq, [(speech, len(speech.pieces)) for speech in speeches]

    def _stored(self, visible: VisibleLog) -> str:
        events = list(islice(visible.events(self._after), _BATCH))
        self._after = events[-1].seq if len(events) == _BATCH else visible.last_seq
        seat, language = visible.seat, visible.language
        return "".join(frame(event_json(event, seat, language), event.seq) for event in events)

    def _spoken(
        self, visible: VisibleLog, seq: int, speeches: list[tuple[PartialSpeech, int]]
    ) -> Iterator[str]:
        since = max(seq, min((speech.opening.seq for speech, _ in speeches), default=seq))
        over = (
            {event.key for event in visible.log.events[since:] if settles(event)}
            if speeches
            else ()
        )
        sent, self._sent = self._sent, {}
        for speech, length in speeches:
            opening = speech.opening
            if opening.key in over or not visible.hears(opening):
                continue
            earlier, done = sent.get((opening.type, opening.key), (None, 0))
            self._sent[opening.type, opening.key] = speech, length
            new = earlier is not speech
            if isinstance(opening, Token) and (new or length > done):
                text = "".join(speech.pieces[0 if new else done : length])
                yield frame(replace(opening, text=text, first=new))
            elif new:
                yield frame(opening)
