"""A chat service that answers with sixty random words, whole or streamed. It prints its address.

python benchmarks/loopback.py [SECONDS BEFORE EACH REPLY] [SECONDS BETWEEN A STREAM'S WORDS]
"""

import asyncio
import json
import random
import socket
import subprocess
import sys
import zlib
from collections.abc import Iterator
from contextlib import contextmanager

from aiohttp import web

WORDS_A_REPLY = 60
_WORDS = "bus fare route driver tax city school night cost queue street ticket late rain stop town"


@contextmanager
def serving(latency: float = 0, pause: float = 0) -> Iterator[str]:
    """The address of a service in another process, whose CPU time is not the caller's."""
    command = [sys.executable, __file__, str(latency), str(pause)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            yield server.stdout.readline().strip()
        finally:
            server.terminate()


class Service:
    def __init__(self, latency: float = 0, pause: float = 0) -> None:
        self._latency, self._pause = latency, pause

    async def complete(self, request: web.Request) -> web.StreamResponse:
        body = await request.read()
        asked = json.loads(body)
        words = random.Random(zlib.crc32(body)).choices(_WORDS.split(), k=WORDS_A_REPLY)
        read, said = len(body) // 4, len(" ".join(words)) // 4
        head = {"id": "1", "object": "chat.completion", "created": 0, "model": asked["model"]}
        usage = {"prompt_tokens": read, "completion_tokens": said, "total_tokens": read + said}
        await asyncio.sleep(self._latency)
        if not asked.get("stream"):
            message = {"role": "assistant", "content": " ".join(words)}
            choice = {"index": 0, "message": message, "finish_reason": "stop"}
            return web.json_response(head | {"choices": [choice], "usage": usage})
        chunks = [{"choices": [{"index": 0, "delta": {"content": f"{w} "}}]} for w in words]
        chunks += [
            {"choices": [{"index": 0, "delta": {}, "finish_reason": "stop"}], "usage": usage}
        ]
        stream = web.StreamResponse(headers={"Content-Type": "text/event-stream"})
        await stream.prepare(request)
        for chunk in chunks:
            await stream.write(f"data: {json.dumps(head | chunk)}\n\n".encode())
            await asyncio.sleep(self._pause)
        await stream.write(b"data: [DONE]\n\n")
        return stream


if __name__ == "__main__":
    application = web.Application(client_max_size=2**26)
    application.router.add_post("/v1/chat/completions", Service(*map(float, sys.argv[1:])).complete)
    listener = socket.create_server(("127.0.0.1", 0))
    print(f"http://127.0.0.1:{listener.getsockname()[1]}/v1", flush=True)
    web.run_app(application, sock=listener, backlog=1024, print=None, access_log=None)
