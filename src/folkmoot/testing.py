"""A fake model with scripted replies, for tests that need no network."""

import asyncio
import inspect
import itertools
import json
from collections import Counter
from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any

from folkmoot.core.errors import InputError
from folkmoot.core.model import ModelFault, Reply, Request, ToolCall, Turn
from folkmoot.core.options import parse
from folkmoot.core.usage import Usage
from folkmoot.models.calls import identified
from folkmoot.models.prices import charge
from folkmoot.models.spec import Price

__all__ = ["ScriptedModel", "call"]

Entry = str | Mapping[str, Any] | ToolCall | tuple[ToolCall, ...] | Reply | BaseException
Answerer = Callable[[Request], Entry | Awaitable[Entry]]
Lines = Entry | Sequence[Entry] | Answerer

_BYTES_A_TOKEN = 4
_PIECE = 7
_numbers = itertools.count(1)


def call(tool: str, /, **arguments: Any) -> ToolCall:
    """A tool call, as an entry of a script. A tuple of them is one reply with several calls.

    Args:
        tool: The tool's name.
        **arguments: The arguments to call it with.
    """
    return ToolCall("", tool, json.dumps(arguments, ensure_ascii=False))


class ScriptedModel:
    """A fake model that replies from a script, and fails on a call that the script does not cover.

    An entry of the script is text, a dict (sent as JSON), a `call` or a tuple of them, or an
    exception to raise.

    Args:
        script: A list of entries to play in order, or one text or `call` to give every time, or
            a function from the request to an entry; or a dict from each seat's name to its own.
        name: The model's name in the log.
        tokens: The usage of each call, as (input, output) or as a total. By default it follows
            the length of the text.
        window: The context window in tokens. A longer prompt is refused as too long.
        price: US dollars for a million tokens, as in `{"input": 1, "output": 4}`. None is unknown.
        tools: Whether it accepts tools. If not, a request that has them fails.
        images: Whether it accepts images. If not, a request that has them fails.
    """

    def __init__(
        self,
        script: str | ToolCall | Sequence[Entry] | Mapping[str, Lines] | Answerer,
        *,
        name: str = "scripted:model",
        tokens: int | tuple[int, int] | None = None,
        window: int | None = None,
        price: Mapping[str, float] | Price | None = Price(input=0, output=0),  # noqa: B008
        tools: bool = True,
        images: bool = False,
    ) -> None:
        self.name = name
        self.endpoint = f"{name}@{next(_numbers)}"
        self.window = window
        self.takes_tools = tools
        self.takes_images = images
        self.requests: list[Request] = []
        """Every request so far, oldest first."""
        self._script = script
        self._played: Counter[str] = Counter()
        self._price = parse(Price, price, "price") if isinstance(price, Mapping) else price
        if isinstance(tokens, int):
            tokens = (tokens - tokens // 5, tokens // 5)
        self._tokens = tokens

    def cost(self, input_tokens: int, output_tokens: int) -> float | None:
        return charge(self._price, input_tokens, 0, output_tokens) if self._price else None

    async def __call__(self, request: Request) -> Reply:
        # The caller's list of turns goes on growing after this call.
        self.requests.append(replace(request, turns=tuple(request.turns)))
        size = self._tokens[0] if self._tokens else sum(map(_turn_size, request.turns))
        if self.window and size > self.window:
            message = f"{self.name} takes {self.window} tokens, and the prompt has {size}."
            raise ModelFault("overflow", message, window=self.window, size=size)
        if request.tools and not self.takes_tools:
            raise ModelFault("lasting", f"{self.name} was given tools, and has tools=False.")
        if not self.takes_images and any(turn.images for turn in request.turns):
            raise ModelFault("lasting", f"{self.name} was given an image, and has images=False.")
        entry = self._next(request)
        # Any real model lets other calls begin before it answers.
        await asyncio.sleep(0)
        reply = self._reply(await entry if inspect.isawaitable(entry) else entry, request, size)
        if request.on_text:
            for start in range(0, len(reply.text), _PIECE):
                request.on_text(reply.text[start : start + _PIECE])
        return reply

    def _next(self, request: Request) -> Entry | Awaitable[Entry]:
        lines: Lines
        if isinstance(self._script, Mapping):
            lines, whose = self._script.get(request.seat, ()), f' for "{request.seat}"'
        else:
            lines, whose = self._script, ""
        if callable(lines):
            return lines(request)
        if request.purpose == "probe":
            # The engine's check on whether a service is up is no part of a written script.
            return "OK"
        if isinstance(lines, str) or not isinstance(lines, Sequence):
            return lines
        if calls := _calls_in(lines):
            return calls
        if self._played[whose] == len(lines):
            raise ModelFault(
                "lasting", f"The script{whose} ran out after {len(lines)} replies. Add another."
            )
        self._played[whose] += 1
        return lines[self._played[whose] - 1]

    def _reply(self, entry: object, request: Request, size: int) -> Reply:
        if isinstance(entry, BaseException):
            raise entry
        if isinstance(entry, Reply):
            return entry
        if isinstance(entry, Mapping):
            entry = json.dumps(dict(entry), ensure_ascii=False)
        if calls := identified(_calls_in(entry), request):
            entry = ""
        if not isinstance(entry, str):
            raise InputError(
                f"a script's entry is text, a dict, a call or an exception, not {entry!r}."
            )
        said = Turn("assistant", (entry,), calls)
        spoken = self._tokens[1] if self._tokens else _turn_size(said)
        usage = Usage(1, size, 0, spoken, self.cost(size, spoken))
        return Reply(entry, self.name, usage, calls=calls)


def _calls_in(entry: object) -> tuple[ToolCall, ...]:
    calls = entry if isinstance(entry, tuple) else (entry,)
    return calls if all(isinstance(each, ToolCall) for each in calls) else ()


def _turn_size(turn: Turn) -> int:
    return _size(turn.text) + sum(_size(each.name + each.arguments) for each in turn.calls)


def _size(text: str) -> int:
    return -(-len(text.encode(errors="replace")) // _BYTES_A_TOKEN)
