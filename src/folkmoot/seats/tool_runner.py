"""Runs the calls in one reply: at once, each only once, and every one with an answer."""

import asyncio
import json
import time
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from folkmoot.core.codec import valid_text
from folkmoot.core.errors import suggest
from folkmoot.core.events import Intent, ToolResult
from folkmoot.core.model import ToolCall
from folkmoot.core.passages import Passage
from folkmoot.core.tool import Output, Tool, ToolError
from folkmoot.core.tracebacks import describe
from folkmoot.log.effects import doubt_about, means_retry
from folkmoot.seats.context import TurnContext
from folkmoot.text.declared_types import as_declared
from folkmoot.text.tokens import clip, estimate

_YES = ("y", "yes", "ok", "allow", "approve", "是", "好", "同意", "批准", "允许")
_LABEL_ROOM = 15
_MOST_IMAGES = 4


def recorded_results(turn: TurnContext, step: int) -> list[ToolResult]:
    results: list[ToolResult] = []
    while result := turn.journal.find(f"{turn.key}/{step}.{len(results)}", ToolResult):
        results.append(result)
    return results


async def run_calls(
    turn: TurnContext, step: int, calls: Sequence[ToolCall], *, allowed: int, room: int
) -> list[ToolResult]:
    """Only the first `allowed` calls are turn. Each result is kept within `room` tokens."""
    jobs = [_Job(turn, step, index, call, room) for index, call in enumerate(calls)]
    outcomes = await asyncio.gather(
        *(job.result(allowed=index < allowed) for index, job in enumerate(jobs)),
        return_exceptions=True,
    )
    results = []
    for outcome in outcomes:
        if isinstance(outcome, BaseException):
            raise outcome
        results.append(outcome)
    return results


class _Job:
    def __init__(self, turn: TurnContext, step: int, index: int, call: ToolCall, room: int) -> None:
        self._turn, self._call, self._room = turn, call, room
        self._key = f"{turn.key}/{step}.{index}"
        self._stamp: dict[str, Any] = turn.stamp | {
            "key": self._key,
            "name": call.name,
            "arguments": call.arguments,
        }

    async def result(self, *, allowed: bool) -> ToolResult:
        turn, words = self._turn, self._turn.words
        if recorded := turn.journal.find(self._key, ToolResult):
            return recorded
        tools = await turn.toolsets.tools_of(self._turn.ask.seat)
        try:
            if not allowed:
                raise ToolError(words("tool.used_up"))
            if (tool := tools.get(self._call.name)) is None:
                # The tool has been renamed or removed since this call was cut off.
                if turn.journal.find(self._key, Intent) and (told := self._told_of_it()):
                    return told
                raise ToolError(f"{words('tool.unknown')} {suggest(self._call.name, tools)}")
            arguments = self._arguments(tool)
            if not tool.idempotent and self._is_still_running(tool):
                raise ToolError(words("tool.in_doubt"))
            # What a person has been asked holds, though the tool may no longer need approval.
            if tool.approval or turn.journal.at(f"{self._key}/approval"):
                self._require_approval()
        except ToolError as error:
            return turn.journal.add(self._outcome(Output(str(error)), error=True))
        return await turn.effects.once(
            Intent(**self._stamp),
            ToolResult,
            lambda: self._work(tool, arguments),
            lambda text: self._outcome(Output(text)),
            idempotent=tool.idempotent,
        )

    def _told_of_it(self) -> ToolResult | None:
        """The result that a person gives for it, or None if they say that it had no effect."""
        intent = Intent(**self._stamp)
        answer = self._turn.effects.ask_operator(self._key, intent.op, "doubt", doubt_about(intent))
        return (
            None if means_retry(answer) else self._turn.journal.add(self._outcome(Output(answer)))
        )

    def _is_still_running(self, tool: Tool) -> bool:
        """Whether the same call has timed out in this turn, and so may yet take effect."""
        same = self._call.name, self._call.arguments, self._late(tool)
        return any((each.name, each.arguments, each.text) == same for each in self._turn.results)

    def _late(self, tool: Tool) -> str:
        words = self._turn.words
        late = words("tool.late", seconds=f"{tool.timeout:g}")
        return late if tool.idempotent else f"{late} {words('tool.in_doubt')}"

    def _arguments(self, tool: Tool) -> dict[str, Any]:
        try:
            arguments = json.loads(self._call.arguments.strip() or "{}", strict=False)
            arguments = as_declared(arguments, {"type": "object", **tool.parameters})
        except (ValueError, RecursionError):
            arguments = None
        if not isinstance(arguments, dict):
            raise ToolError(self._turn.words("tool.bad_arguments"))
        return arguments

    def _require_approval(self) -> None:
        ask, call = self._turn.ask, self._call
        cue = f"{ask.seat} asks to run {call.name}({call.arguments})."
        key = f"{self._key}/approval"
        answer = self._turn.effects.ask_operator(key, ask.op, "approval", cue).strip()
        if answer.casefold().rstrip(".!。！") not in _YES:
            raise ToolError(self._turn.words("tool.refused", answer=answer))

    async def _work(self, tool: Tool, arguments: dict[str, Any]) -> ToolResult:
        context = self._turn.toolsets.context(self._turn.ask.seat, self._room)
        began = time.monotonic()
        error, clock = True, asyncio.timeout(tool.timeout)
        try:
            async with clock:
                output, error = await tool.run(arguments, context), False
        except ToolError as refusal:
            output = Output(str(refusal))
        except Exception as fault:
            output = Output(self._late(tool) if clock.expired() else describe(fault))
        return self._outcome(output, error=error, seconds=round(time.monotonic() - began, 3))

    def _outcome(self, output: Output, *, error: bool = False, seconds: float = 0) -> ToolResult:
        room = self._room // 2 if output.passages else self._room
        text = clip(valid_text(output.text), room, self._turn.words("cut.middle"))
        return ToolResult(
            **self._stamp,
            id=self._call.id,
            text=text,
            passages=_fitting(output.passages, self._room - estimate(text)),
            images=tuple(output.images[:_MOST_IMAGES]),
            bookmark=output.bookmark,
            error=error,
            seconds=seconds,
        )


def _fitting(passages: Sequence[Passage], room: int) -> tuple[Passage, ...]:
    """The best passages that fit. Only these are kept, as only these were given."""
    kept: list[Passage] = []
    for passage in passages:
        room -= _LABEL_ROOM + estimate(passage.source)
        text, size = valid_text(passage.text), estimate(passage.text)
        if size > room:
            if kept:
                break
            text = text[: len(text) * max(room, _LABEL_ROOM) // size]
        kept.append(replace(passage, text=text, source=valid_text(passage.source)))
        room -= size
    return tuple(kept)
