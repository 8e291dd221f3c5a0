"""A turn taken by the user's Python code."""

import asyncio
import logging
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from folkmoot.core.codec import as_json, encode, valid_text
from folkmoot.core.events import Message, Response
from folkmoot.engine.agent import current_voice
from folkmoot.engine.answers import NoAnswer, from_model
from folkmoot.engine.caller import Caller
from folkmoot.engine.draft import Draft
from folkmoot.engine.loop import call_user
from folkmoot.engine.opening import opening_thread
from folkmoot.engine.pace import Suspension
from folkmoot.engine.tracebacks import describe
from folkmoot.engine.typed import Shape
from folkmoot.engine.view import Entry, line_of

if TYPE_CHECKING:
    from folkmoot.engine.turn import SeatTurn

_log = logging.getLogger("folkmoot")


class Program:
    """One attempt at `reply`, and the Voice through which it reaches its model."""

    def __init__(self, turn: "SeatTurn") -> None:
        self._turn, self._caller = turn, Caller(turn)
        self._view = [entry.message for entry in turn.entries()]
        self._calls: set[asyncio.Task[Message]] = set()
        self._stopped: Suspension | None = None
        self._truncated: set[str] = set()

    @property
    def cue(self) -> str:
        return "\n\n".join([*self._turn.ask.exhibits, self._turn.ask.cue])

    @property
    def schema(self) -> dict[str, Any] | None:
        return self._turn.ask.shape.schema if self._turn.ask.shape else None

    async def respond(self) -> Response:
        """Run `reply`, and record what it returned. Raises NoAnswer."""
        turn, agent = self._turn, self._turn.agent
        turn.run.go_live()
        before = self._snapshot()
        if before == agent.state:
            turn.state_before = before
        current_voice.set(self)
        try:
            said = await call_user(agent.reply, self._view.copy(), home=turn.run.home)
            text, metadata = self._unpack(said)
        except Exception as error:
            if self._stopped or isinstance(error, NoAnswer):
                raise self._stopped or error from None
            _log.debug("%s raised in reply", agent.name, exc_info=True)
            raise NoAnswer("exception", describe(error)) from error
        finally:
            swallowed, self._stopped = self._stopped, Suspension("interrupted", "The turn is over.")
            for call in self._calls:
                call.cancel()
        if swallowed:
            raise swallowed
        after = self._snapshot()
        response = Response(
            **turn.stamp,
            step=0,
            text=text,
            metadata=metadata,
            state=None if after == before else after,
            truncated=text in self._truncated,
        )
        return turn.run.journal.add(response)

    async def generate(
        self, instruction: str, messages: Sequence[Message] | None, schema: Any
    ) -> Any:
        if self._stopped:
            raise self._stopped
        if not isinstance(instruction, str):
            raise TypeError("generate() takes an instruction as text; pass `messages=` by name")
        draft = self._draft(messages)
        draft.instruction = valid_text(instruction)
        if schema is not None:
            draft.ask = replace(draft.ask, shape=Shape(schema), check=None, lenient=False)
        call = asyncio.create_task(from_model(self._turn, self._caller, draft))
        self._calls.add(call)
        try:
            message = await call
        except Suspension as suspension:
            self._stopped = self._stopped or suspension
            raise
        if "truncated" in message.flags:
            self._truncated.add(message.content)
        return message.content if schema is None else message.data

    def openai_messages(self, messages: Sequence[Message]) -> list[dict[str, str]]:
        draft = replace(self._aside(messages), work=[])
        room = self._turn.run.ledger.limits.context
        if room and (keep := draft.plan_cut(room)) is not None:
            draft.thread.cut(keep, draft.words)
        return [{"role": turn.role, "content": turn.text} for turn in draft.prompt()[0]]

    def _draft(self, messages: Sequence[Message] | None) -> Draft:
        if messages is None or list(messages) == self._view:
            return replace(self._turn.draft)
        return self._aside(messages)

    def _aside(self, messages: Sequence[Message]) -> Draft:
        turn = self._turn
        thread, cue = opening_thread(turn), turn.words("turn", name=turn.ask.seat)
        thread.read(Entry(0, message, line_of(message), cue) for message in messages)
        return replace(turn.draft, thread=thread, aside=True, room=None)

    def _unpack(self, said: object) -> tuple[str, dict[str, Any]]:
        if said is None or isinstance(said, str):
            return valid_text(said or ""), {}
        if isinstance(said, Mapping) and isinstance(said.get("content"), str):
            if not isinstance(metadata := said.get("metadata") or {}, Mapping):
                raise TypeError(f"`metadata` must be a dict, not {metadata!r:.60}")
            try:
                return valid_text(said["content"]), as_json(dict(metadata))
            except TypeError as error:
                raise TypeError(f"`metadata` must hold only JSON values: {error}") from None
        if self.schema:
            return encode(as_json(said)), {}
        raise TypeError(f"reply must return text, or a dict with `content`, not {said!r:.60}")

    def _snapshot(self) -> dict[str, Any] | None:
        agent = self._turn.agent
        try:
            state = as_json(agent.state)
        except TypeError:
            state = None
        if not isinstance(state, dict) or state != agent.state:
            self._turn.run.warn(
                f"{agent.name}'s `state` is not a dict of plain JSON values, so a resumed run will "
                "not get it back as it was. Keep to dicts with text keys, lists, text and numbers."
            )
        return state if isinstance(state, dict) else None
