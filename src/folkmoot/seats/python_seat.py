"""A turn taken by the user's Python code."""

import asyncio
import inspect
import logging
from collections.abc import Awaitable, Mapping, Sequence
from dataclasses import replace
from typing import Any

from folkmoot.core.codec import as_json, encode, valid_text
from folkmoot.core.events import Message, Response, give_type, type_of
from folkmoot.core.suspension import Suspension
from folkmoot.core.tracebacks import describe
from folkmoot.seats.agent import HandOff, current_voice
from folkmoot.seats.context import TurnContext
from folkmoot.seats.model_call import ModelCaller, restore_calls
from folkmoot.seats.model_seat import answer_to
from folkmoot.seats.outcomes import NoAnswer, handed_to
from folkmoot.seats.prompt import PromptDraft
from folkmoot.seats.replies import interpret
from folkmoot.seats.streamed_reply import StreamedReply
from folkmoot.seats.system_prompt import new_history
from folkmoot.seats.transcript import TranscriptEntry, line_of
from folkmoot.text.schemas import Shape

_log = logging.getLogger("folkmoot")


async def answer(turn: TurnContext) -> Message:
    """Raises NoAnswer. A reply that the log already has is not run again."""
    if response := turn.journal.find(turn.key, Response):
        restore_calls(turn)
        restore_state(turn)
    else:
        response = await PythonReply(turn).respond()
    if response.to:
        raise handed_to(response.to)
    if response.declined:
        raise NoAnswer("declined", "It chose to pass.")
    text, metadata = response.text, response.metadata
    return interpret(turn, turn.ask, text, metadata, truncated=response.truncated)[0]


def restore_state(turn: TurnContext) -> None:
    """Give the agent the state that the log has for the end of this turn."""
    if response := turn.journal.find(turn.key, Response):
        turn.agent_states.restore(turn.agent, response)


def undo_state(turn: TurnContext) -> None:
    """Give the agent the state that it had before a reply that came to nothing."""
    if turn.attempt.undo:
        (state, version), turn.attempt.undo = turn.attempt.undo, None
        # Unless a turn in another branch has recorded a state since.
        if version == turn.agent_states.version(turn.ask.seat) and state != turn.agent.state:
            turn.agent.state = state


class PythonReply:
    """One attempt at `reply`, and the Voice through which it reaches its model."""

    def __init__(self, turn: TurnContext) -> None:
        self._turn, self._caller = turn, ModelCaller(turn)
        self._view = [entry.message for entry in turn.entries()]
        self._calls: set[asyncio.Task[Message]] = set()
        self._stopped: Suspension | None = None
        self._truncated: set[str] = set()
        self._streamed = StreamedReply(turn)

    @property
    def cue(self) -> str:
        return "\n\n".join([*self._turn.ask.material, self._turn.ask.cue])

    @property
    def schema(self) -> dict[str, Any] | None:
        return self._turn.ask.shape.schema if self._turn.ask.shape else None

    async def respond(self) -> Response:
        """Run `reply`, and record what it returned. Raises NoAnswer."""
        turn, agent = self._turn, self._turn.agent
        seat, states, checkpoints = (
            turn.seats[agent.name],
            turn.agent_states,
            turn.effects.checkpoints,
        )
        await checkpoints.ready()
        turn.go_live()
        if straggler := seat.straggler:
            await asyncio.wait([straggler[0]])
            seat.straggler = None
            agent.state = agent.state if straggler[1] is None else as_json(straggler[1])
        before = self._snapshot()
        exact = before if before == agent.state else None
        turn.attempt.undo = None if exact is None else (as_json(exact), states.version(agent.name))
        current_voice.set(self)
        try:
            said = await self._reply(exact)
            text, metadata = self._unpack(said)
            # Pieces that were yielded on this very loop are still in its queue.
            await asyncio.sleep(0)
            self._streamed.finish()
        except Exception as error:
            if self._stopped or isinstance(error, NoAnswer):
                raise self._stopped or error from None
            _log.debug("%s raised in reply", agent.name, exc_info=True)
            raise NoAnswer("exception", describe(error)) from error
        finally:
            swallowed, self._stopped = self._stopped, Suspension("interrupted", "The turn is over.")
            self._streamed.over = True
            for call in self._calls:
                call.cancel()
        if swallowed:
            raise swallowed
        await checkpoints.take()
        after = self._snapshot()
        changed = after is not None and after != before
        response = Response(
            **turn.stamp,
            step=0,
            text=text,
            metadata=metadata,
            state=states.change(agent.name, after or {}) if changed else None,
            truncated=text in self._truncated,
            declined=said is None,
            to=said.seat if isinstance(said, HandOff) else "",
        )
        turn.journal.add(response)
        if changed:
            states.note(response)
            turn.attempt.undo = turn.attempt.undo and (turn.attempt.undo[0], response.seq)
        return response

    async def _reply(self, state: dict[str, Any] | None) -> Any:
        turn, agent = self._turn, self._turn.agent
        function = self._streamed.function(self._copies())
        work = turn.call_user(function)
        if inspect.iscoroutinefunction(function):
            return await work
        # A thread cannot be stopped, so the seat's next attempt waits for it.
        thread = asyncio.create_task(_outcome(work))
        try:
            said, error = await asyncio.shield(thread)
        except asyncio.CancelledError:
            turn.seats[agent.name].straggler = thread, state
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
        call = asyncio.create_task(answer_to(self._turn, self._caller, draft))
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
        room = self._turn.ledger.limits.context
        if room and (keep := draft.plan_cut(room)) is not None:
            draft.history.cut(keep, draft.words)
        return [{"role": turn.role, "content": turn.text} for turn in draft.prompt()[0]]

    def _copies(self) -> list[Message]:
        """The seat's own, kept from turn to turn: what it does to their dicts reaches nobody."""
        own = self._turn.seats[self._turn.ask.seat].copies
        for message in self._view:
            if message.key not in own:
                metadata, data = as_json(message.metadata), as_json(message.data)
                own[message.key] = copy = replace(message, metadata=metadata, data=data)
                give_type(copy, type_of(message))
        return [own[message.key] for message in self._view]

    def _draft(self, messages: Sequence[Message] | None) -> PromptDraft:
        if messages is None or _same(messages, self._view):
            return replace(self._turn.draft)
        return self._aside(messages)

    def _aside(self, messages: Sequence[Message]) -> PromptDraft:
        turn = self._turn
        history, cue = new_history(turn), turn.cast.plain_cue(turn.ask.seat)
        history.read(TranscriptEntry(0, message, line_of(message), cue) for message in messages)
        return replace(turn.draft, history=history, aside=True, room=None)

    def _unpack(self, said: object) -> tuple[str, dict[str, Any]]:
        if isinstance(said, HandOff):
            if self._turn.ask.tools is False:
                raise ValueError("it handed off, and this message has had all its hand-offs")
            return "", {}
        if said is None or isinstance(said, str):
            return valid_text(said or ""), {}
        # An answer such as {"action": "post", "content": "Hi."} has `content` as one of its fields.
        fields = (self.schema or {}).get("properties", {}).keys() - {"content", "metadata"}
        typed = isinstance(said, Mapping) and "content" in said and fields & said.keys()
        if isinstance(said, Mapping) and isinstance(said.get("content"), str) and not typed:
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
            if self._turn.durable:
                raise Suspension("failed", fault, "state")
            self._turn.journal.warn(fault)
        return state if isinstance(state, dict) else None


async def _outcome(work: Awaitable[Any]) -> tuple[Any, BaseException | None]:
    try:
        return await work, None
    except BaseException as error:
        return None, error


def _same(given: Sequence[Message], view: Sequence[Message]) -> bool:
    return [(m.speaker, m.content) for m in given] == [(m.speaker, m.content) for m in view]
