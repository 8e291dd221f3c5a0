"""Calls a Python agent's `reply`, and passes its words on if it yields them piece by piece."""

import asyncio
import inspect
from collections.abc import AsyncIterator, Callable, Iterator
from functools import partial
from typing import Any

from folkmoot.core.codec import valid_text
from folkmoot.core.events import Message, Token
from folkmoot.seats.agent import context_parameter
from folkmoot.seats.context import TurnContext
from folkmoot.text.reply_cleaning import Cleaner
from folkmoot.text.speech_stream import SpeechStream

LONGEST_STREAM = 10_000_000
"""Characters that one reply may yield."""


class StreamedReply:
    """Made on the engine's loop. The function that it gives runs where the user's code belongs."""

    def __init__(self, turn: TurnContext) -> None:
        self._turn, self._loop = turn, asyncio.get_running_loop()
        self._pieces: list[str] = []
        self._size = 0
        self._stream: SpeechStream | None = None
        self.over = False
        """Set once the turn has ended, which stops a generator that a thread is still reading."""

    def function(self, messages: list[Message]) -> Callable[[], Any]:
        """`reply` with its arguments. It gives the whole text in place of any pieces."""
        agent, context = self._turn.agent, self._turn.cast.application
        asked = context is not None and context_parameter(agent)
        reply = partial(agent.reply, messages, **({"context": context} if asked else {}))
        waits = inspect.iscoroutinefunction(reply) or inspect.isasyncgenfunction(reply)
        return partial(self._awaited if waits else self._plain, reply)

    def finish(self) -> None:
        if self._stream:
            self._stream.finish(lambda text: text)

    def _plain(self, reply: Callable[[], Any]) -> Any:
        said = reply()
        if isinstance(said, AsyncIterator) or inspect.isawaitable(said):
            return self._awaited(lambda: said)
        return self._joined(said) if isinstance(said, Iterator) else said

    async def _awaited(self, reply: Callable[[], Any]) -> Any:
        said = reply()
        said = await said if inspect.isawaitable(said) else said
        if not isinstance(said, AsyncIterator):
            return self._joined(said) if isinstance(said, Iterator) else said
        async for piece in said:
            self._take(piece)
        return "".join(self._pieces) or None

    def _joined(self, pieces: Iterator[Any]) -> str | None:
        for piece in pieces:
            self._take(piece)
        return "".join(self._pieces) or None

    def _take(self, piece: object) -> None:
        if self.over:
            raise RuntimeError("its turn is over")
        if not isinstance(piece, str):
            raise TypeError(f"reply must yield text, not {piece!r:.60}")
        self._size += len(piece) or 1
        if self._size > LONGEST_STREAM:
            raise ValueError(f"reply yielded more than {LONGEST_STREAM:,} characters")
        self._pieces.append(piece)
        if self._turn.journal.streaming and self._turn.ask.is_speech:
            self._loop.call_soon_threadsafe(self._feed, piece)

    def _feed(self, piece: str) -> None:
        turn = self._turn
        if self._stream is None:
            cleaner = Cleaner(turn.agent, turn.cast.labels, verbatim=turn.verbatim)
            self._stream = SpeechStream(cleaner, None, self._show)
        if not self.over:
            self._stream.feed(piece)

    def _show(self, text: str, first: bool) -> None:
        stamp: dict[str, Any] = self._turn.stamp | {"audience": self._turn.ask.audience}
        self._turn.journal.announce(Token(**stamp, text=valid_text(text), first=first))
