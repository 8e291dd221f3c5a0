"""A turn taken by the user's Python code."""

import asyncio
import inspect
import logging
from collections.abc import Awaitable, Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from folkmoot.core.codec import as_json, encode, valid_text
from folkmoot.core.events import Message, Response
from folkmoot.core.tracebacks import describe
from folkmoot.runtime.loop import call_user
from folkmoot.runtime.pace import Suspension
from folkmoot.seats.agent import current_voice
from folkmoot.seats.model_call import Caller
from folkmoot.seats.model_seat import NoAnswer, from_model
from folkmoot.seats.prompt import Draft
from folkmoot.seats.system_prompt import opening_thread
from folkmoot.seats.transcript import Entry, line_of
from folkmoot.text.schemas import Shape

if TYPE_CHECKING:
    from folkmoot.seats.turn import SeatTurn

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
        run = turn.run
        await run.checkpoints.ready()
        run.go_live()
        if straggler := run.stragglers.get(agent.name):
            await asyncio.wait([straggler[0]])
            run.stragglers.pop(agent.name, None)
            agent.state = agent.state if straggler[1] is None else as_json(straggler[1])
        before = self._snapshot()
        exact = before if before == agent.state else None
        turn.undo = None if exact is None else (as_json(exact), run.states.version(agent.name))
        current_voice.set(self)
        try:
            said = await self._reply(exact)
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
        await run.checkpoints.take()
        after, change = self._snapshot(), None
        if after is not None and after != before:
            change = run.states.change(agent.name, after, len(run.journal.events) + 1)
            turn.undo = turn.undo and (turn.undo[0], run.states.version(agent.name))
        response = Response(
            **turn.stamp,
            step=0,
            text=text,
            metadata=metadata,
            state=change,
            truncated=text in self._truncated,
            declined=said is None,
        )
        return run.journal.add(response)

    async def _reply(self, state: dict[str, Any] | None) -> Any:
        run, agent = self._turn.run, self._turn.agent
        work = call_user(agent.reply, self._copies(), home=run.home)
        if inspect.iscoroutinefunction(agent.reply):
            return await work
        # A thread cannot be stopped, so the seat's next attempt waits for it.
        thread = asyncio.create_task(_outcome(work))
        try:
            said, error = await asyncio.shield(thread)
        except asyncio.CancelledError:
            run.stragglers[agent.name] = thread, state
            raise
        if error:
            raise error
        return said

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

    def _copies(self) -> list[Message]:
        """The seat's own, kept from turn to turn: what it does to their dicts reaches nobody."""
        own = self._turn.run.copies.setdefault(self._turn.ask.seat, {})
        for message in self._view:
            if message.key not in own:
                metadata, data = as_json(message.metadata), as_json(message.data)
                own[message.key] = replace(message, metadata=metadata, data=data)
        return [own[message.key] for message in self._view]

    def _draft(self, messages: Sequence[Message] | None) -> Draft:
        if messages is None or _same(messages, self._view):
            return replace(self._turn.draft)
        return self._aside(messages)

    def _aside(self, messages: Sequence[Message]) -> Draft:
        turn = self._turn
        thread, cue = opening_thread(turn), turn.run.cast.plain_cue(turn.ask.seat)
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
            fault = (
                f"{agent.name}'s `state` is not a dict of plain JSON values, so a resume or fork "
                "would not get it back as it was. Keep to dicts with text keys, lists, text and "
                "numbers, or use another attribute."
            )
            if self._turn.run.plan.store:
                raise Suspension("failed", fault, "state")
            self._turn.run.warn(fault)
        return state if isinstance(state, dict) else None


async def _outcome(work: Awaitable[Any]) -> tuple[Any, BaseException | None]:
    try:
        return await work, None
    except BaseException as error:
        return None, error


def _same(given: Sequence[Message], view: Sequence[Message]) -> bool:
    return [(m.speaker, m.content) for m in given] == [(m.speaker, m.content) for m in view]
