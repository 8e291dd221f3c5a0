"""A chat service that answers at once with sixty random words. It prints its address."""

import random
import socket
import zlib

from aiohttp import web

_WORDS = "bus fare route driver tax city school night cost queue street ticket late rain stop town"


async def complete(request: web.Request) -> web.Response:
    body = await request.read()
    text = " ".join(random.Random(zlib.crc32(body)).choices(_WORDS.split(), k=60)) + "."
    message = {"role": "assistant", "content": text}
    return web.json_response(
        {
            "choices": [{"index": 0, "message": message, "finish_reason": "stop"}],
            "usage": {"prompt_tokens": len(body) // 4, "completion_tokens": len(text) // 4},
        }
    )


def main() -> None:
    application = web.Application()
    application.router.add_post("/v1/chat/completions", complete)
    listener = socket.create_server(("127.0.0.1", 0))
    print(f"http://127.0.0.1:{listener.getsockname()[1]}/v1", flush=True)
    web.run_app(application, sock=listener, print=None, access_log=None)


if __name__ == "__main__":
    main()
