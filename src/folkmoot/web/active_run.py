"""A run that this server is advancing, with its speeches in progress."""

import asyncio
from collections.abc import Callable
from contextlib import aclosing
from dataclasses import dataclass, field

from folkmoot.conversation import Conversation
from folkmoot.core.events import End, Event, Speaking, Token
from folkmoot.web.visibility import run_status

_SETTLING = ("message", "answer", "pass", "question", "reopen")


@dataclass(slots=True)
class PartialSpeech:
    opening: Speaking | Token
    """A speech that starts over gets a new object."""
    pieces: list[str] = field(default_factory=list)


class ActiveRun:
    """Consumes a run's stream. Nothing is pushed at readers, so none can hold the run back."""

    def __init__(self, talk: Conversation, on_change: Callable[[], None]) -> None:
        self.talk, self._on_change = talk, on_change
        self.speakers: dict[str, PartialSpeech] = {}
        self.speeches: dict[str, PartialSpeech] = {}
        self.seq = 0
        """The last stored event that has been taken."""
        self.end: End | None = None
        self.error: Exception | None = None
        self.answered = False
        """An answer or a message came in while the run was going, perhaps too late for it."""
        self.pausing = False
        self.begun, self.over = asyncio.Event(), asyncio.Event()
        self._stopped = False
        self._work: asyncio.Task[None] | None = None

    async def advance(self, turns: int | None) -> None:
        self.end, self.answered = None, False
        if not self._stopped:
            self._work = asyncio.create_task(self._follow(turns))
            await asyncio.wait([self._work])
        self.speakers.clear()
        self.speeches.clear()

    @property
    def should_go_on(self) -> bool:
        at_rest = run_status(self.end) in ("waiting", "finished")
        return at_rest and self.answered and not self.halted

    @property
    def halted(self) -> bool:
        return self.pausing or self._stopped

    async def pause(self) -> None:
        self.pausing = True
        await asyncio.to_thread(self.talk.pause)

    async def stop(self) -> None:
        if not self._stopped:
            self._stopped = True
            if self._work:
                self._work.cancel()
        await self.over.wait()

    async def _follow(self, turns: int | None) -> None:
        first = True
        try:
            async with aclosing(self.talk.stream(turns)) as events:
                async for event in events:
                    # Starting a stream clears a pause that came just before it.
                    if first and self.pausing:
                        await self.pause()
                    first = False
                    self._take(event)
        except Exception as error:
            # What a protocol raises has become the run's end, which says it better.
            if not (self.end and self.end.status == "failed"):
                self.error = error

    def _take(self, event: Event) -> None:
        if isinstance(event, Speaking):
            self.speakers[event.key] = PartialSpeech(event)
        elif isinstance(event, Token):
            if event.first or event.key not in self.speeches:
                self.speeches[event.key] = PartialSpeech(event)
            self.speeches[event.key].pieces.append(event.text)
        else:
            self.seq = max(self.seq, event.seq)
            if isinstance(event, End):
                self.end = event
            elif settles(event):
                self.speakers.pop(event.key, None)
                self.speeches.pop(event.key, None)
        self.begun.set()
        self._on_change()


def settles(event: Event) -> bool:
    """Whether the speech under this event's key is over."""
    return event.type in _SETTLING
