"""Loopback stand-ins for a Chat Completions service.

    with FakeService(["Hello.", failure(429), Say("Bye.", finish="length")]) as service:
        model = open_model(service.spec())

The script is a list (its last entry repeats), one entry, or a plain or async function from the
request's body to an entry. An entry is text, a dict (said as JSON), a Say or a Raw.
"""

import asyncio
import inspect
import json
import subprocess
import sys
import threading
import urllib.request
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from itertools import pairwise
from pathlib import Path

import pytest
from aiohttp import web

WIRE_SERVER = Path(__file__).resolve().parents[2] / "shared" / "tools" / "wire_server.py"


@dataclass
class Say:
    """A well-formed reply. `usage` is (input, output), True to count the text, or None."""

    text: str = ""
    finish: str = "stop"
    reasoning: str = ""
    usage: tuple[int, int] | bool | None = True
    delay: float = 0
    cut: bool = False
    """Send half of it, and drop the connection."""
    calls: tuple | list = ()
    """Each is a `folkmoot.testing.call`, or (name, arguments) with a dict or raw text."""


@dataclass
class Raw:
    """Exactly this response: bytes, a list of bytes sent one by one, or a value as JSON."""

    body: object
    status: int = 200
    headers: dict = field(default_factory=dict)
    then: str = "end"
    """After the pieces: `end` the response, `drop` the connection, or `hang`."""


@dataclass
class Seen:
    path: str
    headers: object
    body: dict | None


def failure(status, code="error", message="It went wrong.", headers=None):
    return Raw({"error": {"message": message, "type": code, "code": code}}, status, headers or {})


def events(*chunks, then="end"):
    """A stream of server-sent events: bytes go as they are, and the rest as data lines."""
    lines = [
        chunk
        if isinstance(chunk, bytes)
        else f"data: {chunk if isinstance(chunk, str) else json.dumps(chunk)}\n\n".encode()
        for chunk in chunks
    ]
    return Raw(lines, headers={"Content-Type": "text/event-stream"}, then=then)


def delta(finish=None, **fields):
    return {"choices": [{"index": 0, "delta": fields, "finish_reason": finish}]}


class FakeService:
    """Serves from its own thread, so that blocking and async tests can both use it."""

    def __init__(self, script="Fine.", *, models=("fake",)):
        self.script = script
        self.models = models
        self.seen = []
        """Every request, with its path and headers."""
        self.requests = []
        """The body of every POST."""
        self.input_tokens = self.output_tokens = 0
        self.in_flight = self.peak = 0
        self._played = 0

    def spec(self, model="fake", **options):
        return {"name": f"compatible:{model}", "base_url": self.url, **options}

    def __enter__(self):
        self._loop = asyncio.new_event_loop()
        self._thread = threading.Thread(target=self._loop.run_forever, daemon=True)
        self._thread.start()
        asyncio.run_coroutine_threadsafe(self._start(), self._loop).result()
        return self

    def __exit__(self, *_):
        asyncio.run_coroutine_threadsafe(self._runner.cleanup(), self._loop).result()
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._loop.close()

    async def _start(self):
        app = web.Application(client_max_size=2**26)
        app.router.add_route("*", "/{path:.*}", self._handle)
        self._runner = web.AppRunner(app, shutdown_timeout=0.05, handler_cancellation=True)
        await self._runner.setup()
        await web.TCPSite(self._runner, "127.0.0.1", 0, backlog=1024).start()
        self.origin = f"http://127.0.0.1:{self._runner.addresses[0][1]}"
        self.url = f"{self.origin}/v1"

    async def _handle(self, request):
        body = await request.json() if request.method == "POST" else None
        self.seen.append(Seen(request.raw_path, request.headers, body))
        if body is None:
            listed = self.models
            if not isinstance(listed, Raw):
                listed = Raw({"data": [{"id": name} for name in listed]})
            return await _send(request, listed)
        self.requests.append(body)
        if request.path.endswith("/chat/completions") and (why := _disorder(body["messages"])):
            return await _send(request, failure(400, "invalid_request_error", why))
        self.in_flight += 1
        self.peak = max(self.peak, self.in_flight)
        try:
            entry = await self._next(body)
        finally:
            self.in_flight -= 1
        return await _send(request, entry if isinstance(entry, Raw) else self._render(entry, body))

    async def _next(self, body):
        entry = self.script
        if callable(entry):
            entry = entry(body)
            entry = await entry if inspect.isawaitable(entry) else entry
        elif isinstance(entry, list):
            entry = entry[min(self._played, len(entry) - 1)]
            self._played += 1
        if isinstance(entry, dict):
            entry = json.dumps(entry, ensure_ascii=False)
        if isinstance(entry, str):
            entry = Say(entry)
        if isinstance(entry, Say) and entry.delay:
            await asyncio.sleep(entry.delay)
        return entry

    def _render(self, say, body):
        head = {"id": "fake", "created": 0, "model": body["model"]}
        usage = self._count(say, body)
        thought = {"reasoning_content": say.reasoning} if say.reasoning else {}
        turn = len(body["messages"])
        calls = [_wire_call(call, f"call_{turn}_{n}") for n, call in enumerate(say.calls)]
        finish = "tool_calls" if calls and say.finish == "stop" else say.finish
        if not body.get("stream"):
            message = {"role": "assistant", "content": say.text, **thought}
            if calls:
                message |= {"content": say.text or None, "tool_calls": calls}
            choices = [{"index": 0, "message": message, "finish_reason": finish}]
            whole = {**head, "object": "chat.completion", "choices": choices, **usage}
            return Raw([json.dumps(whole).encode()[:80]], then="drop") if say.cut else Raw(whole)
        chunks = [delta(role="assistant", **thought)]
        chunks += [delta(content=say.text[at : at + 5]) for at in range(0, len(say.text), 5)]
        chunks += _call_deltas(calls)
        if say.cut:
            return events(*chunks[: len(chunks) // 2 + 1], then="drop")
        chunks.append(delta(finish))
        if usage and body.get("stream_options", {}).get("include_usage"):
            chunks.append({"choices": [], **usage})
        head["object"] = "chat.completion.chunk"
        return events(*({**head, **chunk} for chunk in chunks), "[DONE]")

    def _count(self, say, body):
        if not say.usage or say.cut:
            return {}
        prompt = "".join(map(text_of, body["messages"]))
        counted = (len(text.encode(errors="replace")) // 4 + 1 for text in (prompt, say.text))
        read, said = counted if say.usage is True else say.usage
        self.input_tokens += read
        self.output_tokens += said
        usage = {"prompt_tokens": read, "completion_tokens": said, "total_tokens": read + said}
        return {"usage": usage}


def text_of(message):
    content = message.get("content") or ""
    if isinstance(content, str):
        return content
    return "".join(part.get("text", f"<{part['type']}>") for part in content)


_MAY_FOLLOW = {
    None: ("system", "user"),
    "system": ("user",),
    "user": ("assistant",),
    "assistant": ("user", "tool"),
    "tool": ("tool", "user", "assistant"),
}


def _disorder(messages):
    roles = [message["role"] for message in messages]
    in_order = all(role in _MAY_FOLLOW.get(last, ()) for last, role in pairwise([None, *roles]))
    if not in_order or roles[-1:] not in (["user"], ["tool"]):
        return f"Roles must alternate, from user to user or tool: {roles}"
    if any("name" in message for message in messages):
        return "Messages take no name."
    unanswered = set()
    for message in messages:
        if message["role"] == "tool":
            if message.get("tool_call_id") not in unanswered:
                return "A result answers no call."
            unanswered.remove(message["tool_call_id"])
        elif unanswered:
            break
        elif not (text_of(message).strip() or message.get("tool_calls")):
            return "A message is blank."
        else:
            unanswered = {call["id"] for call in message.get("tool_calls") or ()}
    return "A call has no result." if unanswered else None


def _wire_call(call, invented_id):
    name, arguments = call if isinstance(call, tuple) else (call.name, call.arguments)
    written = arguments if isinstance(arguments, str) else json.dumps(arguments)
    function = {"name": name, "arguments": written}
    return {"id": getattr(call, "id", "") or invented_id, "type": "function", "function": function}


def _call_deltas(calls):
    for index, call in enumerate(calls):
        name, written = call["function"].values()
        opening = {**call, "index": index, "function": {"name": name, "arguments": ""}}
        yield delta(tool_calls=[opening])
        for at in range(0, len(written), 5):
            piece = {"index": index, "function": {"arguments": written[at : at + 5]}}
            yield delta(tool_calls=[piece])


async def _send(request, raw):
    headers = {"Content-Type": "application/json", **raw.headers}
    if not (isinstance(raw.body, list) and all(isinstance(piece, bytes) for piece in raw.body)):
        data = raw.body if isinstance(raw.body, bytes) else json.dumps(raw.body).encode()
        return web.Response(body=data, status=raw.status, headers=headers)
    response = web.StreamResponse(status=raw.status, headers=headers)
    with suppress(ConnectionError):
        await response.prepare(request)
        for piece in raw.body:
            await response.write(piece)
            await asyncio.sleep(0)
        if raw.then == "hang":
            await asyncio.Event().wait()
        if raw.then == "drop" and request.transport:
            request.transport.close()
    return response


class WireServer(str):
    """Its base URL, which can also read the server's counters."""

    def stats(self):
        direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        with direct.open(f"{self}/stats") as response:
            return json.load(response)


@contextmanager
def wire_server(*flags):
    """Start the independent stand-in that may sit beside the repository, and yield its URL."""
    if not WIRE_SERVER.is_file():
        pytest.skip("needs ../shared/tools/wire_server.py, which is not part of this repository")
    command = [sys.executable, str(WIRE_SERVER), *map(str, flags)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            url = process.stdout.readline().strip()
            assert url, "the wire server did not start"
            yield WireServer(url)
        finally:
            process.kill()
