"""`show --prompt`: what a call sent, and what it got."""

import json
from collections.abc import Iterable, Iterator
from typing import Any

from folkmoot.cli.screen import Screen
from folkmoot.core.codec import encode
from folkmoot.core.model import Image, ToolCall, Turn
from folkmoot.report.usage import usage_in_words
from folkmoot.report.view import CallDetails


def print_exchange(screen: Screen, exchange: CallDetails) -> None:
    """Nothing is wrapped or indented, so that it reads as it was sent."""
    call = exchange.call
    screen.line(f"=== call {call.seq}: {call.seat}, {call.purpose}, {call.model}", "bold")
    for title, text in _parts(exchange):
        screen.line(f"--- {title}", "cyan")
        if text is not None:
            screen.line(text)
    screen.line()


def exchange_as_json(stored: str, exchange: CallDetails) -> str:
    """The call's stored line, with its prompt and tools added."""
    tools = {"toolset": exchange.tools} if exchange.tools else {}
    return encode(json.loads(stored) | {"prompt": list(map(_sent, exchange.turns))} | tools)


def _sent(turn: Turn) -> dict[str, Any]:
    images = [{"name": image.name, "media_type": image.media_type} for image in turn.images]
    extras = {"calls": turn.calls, "answers": turn.answers, "images": images}
    return {"role": turn.role, "content": turn.text} | {k: v for k, v in extras.items() if v}


def _parts(exchange: CallDetails) -> Iterator[tuple[str, str | None]]:
    call, turns, tools = exchange
    used = "from the reply cache" if call.reused else usage_in_words(call.usage)
    if call.purpose == "embedding":
        yield f"an embedding call has no prompt or reply ({used})", None
        return
    if call.settings:
        yield "settings", encode(call.settings)
    if call.schema:
        yield "schema", encode(call.schema)
    if tools:
        yield "tools", "\n".join(map(encode, tools))
    for turn in turns:
        if turn.text or not turn.calls:
            yield turn.role + (f" (answers {turn.answers})" if turn.answers else ""), turn.text
        yield from _calls("assistant", turn.calls)
        yield from ((_image(image), None) for image in turn.images)
    if call.reasoning:
        yield "reasoning", call.reasoning
    yield f"reply ({call.finish}; {used})", None if call.calls and not call.text else call.text
    yield from _calls("reply", call.calls)


def _calls(who: str, calls: Iterable[ToolCall]) -> Iterator[tuple[str, str]]:
    return ((f"{who} calls {call.name} ({call.id})", call.arguments) for call in calls)


def _image(image: Image) -> str:
    return f"image: {image.name or 'unnamed'} ({image.media_type})"
