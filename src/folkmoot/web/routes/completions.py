"""A scenario as a model, in the form of OpenAI's Chat Completions."""

import asyncio
import time
from collections.abc import AsyncIterator
from contextlib import suppress
from itertools import starmap
from typing import Any, Literal

from fastapi import APIRouter, Request
from fastapi.responses import JSONResponse, Response
from pydantic import BaseModel, Field

from folkmoot.conversation import Conversation
from folkmoot.core.errors import InputError
from folkmoot.core.events import End
from folkmoot.core.secrets import redact
from folkmoot.report.caveats import caveats, with_caveats
from folkmoot.scenario.scenario import asked
from folkmoot.text.authorship import labelled
from folkmoot.web.active_run import ActiveRun
from folkmoot.web.dependencies import ServerDep, ServerState
from folkmoot.web.errors import ApiError, described
from folkmoot.web.routes.run_views import EventStream
from folkmoot.web.schemas import Draft, Entry
from folkmoot.web.sse import KEEP_ALIVE, QUIET_SECONDS, frame

router = APIRouter(prefix="/v1", tags=["openai"])
_watchers: set[asyncio.Task[None]] = set()


class Part(BaseModel):
    type: str
    text: str = ""


class ChatMessage(BaseModel):
    role: str
    content: str | list[Part] | None = None


class StreamOptions(BaseModel):
    include_usage: bool | None = None


class Chat(BaseModel):
    """Other fields, such as `temperature`, are ignored: the scenario sets its seats' own."""

    model: str
    messages: list[ChatMessage] = Field(min_length=1)
    stream: bool | None = None
    stream_options: StreamOptions | None = None
    seed: int | None = None
    n: Literal[1] | None = None


class Offered(BaseModel):
    id: str
    object: Literal["model"] = "model"
    created: int = 0
    owned_by: str = "folkmoot"


class Offers(BaseModel):
    object: Literal["list"] = "list"
    data: list[Offered]


@router.get("/models")
def list_models(server: ServerDep) -> Offers:
    entries = server.catalogue.entries()
    return Offers(data=[Offered(id=entry.name) for entry in entries if not entry.needs_person])


@router.get("/models/{name:path}")
def read_model(name: str, server: ServerDep) -> Offered:
    _offered(server, name)
    return Offered(id=name)


@router.post("/chat/completions")
async def complete_chat(chat: Chat, request: Request, server: ServerDep) -> Response:
    """Run the scenario that `model` names on the chat, and reply with its result."""

    def make() -> Conversation:
        if _offered(server, chat.model).needs_person:
            why = f'"{chat.model}" needs a person, and a chat has no way to ask one.'
            raise ApiError(400, f"{why} Start it at /api/runs.", "needs_person")
        scenario = asked(server.drafts.scenario(Draft(scenario=chat.model)), _topic(chat))
        return Conversation.from_file(scenario, seed=chat.seed, store=server.settings.store)

    active = await server.runs.start(make, None)
    _watchers.add(watcher := asyncio.create_task(_stop_if_gone(request, active)))
    watcher.add_done_callback(_watchers.discard)
    run = active.talk.run_id
    head = {"id": f"chatcmpl-{run}", "created": int(time.time()), "model": chat.model}
    if chat.stream:
        counted = bool(chat.stream_options and chat.stream_options.include_usage)
        return EventStream(_chunks(active, head, counted=counted))
    await active.over.wait()
    end = _outcome(active)
    message = {"role": "assistant", "content": with_caveats(end)}
    choice = {"index": 0, "message": message, "finish_reason": _finish(end)}
    head |= _lacking(end) | {"object": "chat.completion", "choices": [choice]}
    return JSONResponse(head | _usage(end))


def _offered(server: ServerState, name: str) -> Entry:
    try:
        return server.catalogue.named(name)[1]
    except ApiError as error:
        raise ApiError(404, error.detail, "model_not_found") from None


def _topic(chat: Chat) -> str:
    said = []
    for message in chat.messages:
        parts = message.content if isinstance(message.content, list) else []
        if any(part.type != "text" for part in parts):
            raise InputError("a scenario takes only text from a chat. Leave out the other parts.")
        text = message.content if isinstance(message.content, str) else ""
        if (text := text or "\n".join(part.text for part in parts)).strip():
            # A last line of one space is a line of a diff.
            said.append((message.role, text.strip() + "\n " * text.rstrip("\n").endswith("\n ")))
    if not said:
        raise InputError("the messages hold no text, so there is no topic.")
    return said[0][1] if len(said) == 1 else "\n\n".join(starmap(labelled, said))


async def _stop_if_gone(request: Request, active: ActiveRun) -> None:
    """The server also tells of a disconnect once the response is complete, which ends this."""
    while (await request.receive())["type"] != "http.disconnect":
        pass
    await active.stop()


async def _chunks(active: ActiveRun, head: dict[str, Any], *, counted: bool) -> AsyncIterator[str]:
    """Until the run ends, nobody knows which words will be its result."""
    head = head | {"object": "chat.completion.chunk"}

    def chunk(finish: str | None = None, **delta: str) -> str:
        return frame(head | {"choices": [{"index": 0, "delta": delta, "finish_reason": finish}]})

    yield chunk(role="assistant", content="")
    while not active.over.is_set():
        with suppress(TimeoutError):
            await asyncio.wait_for(active.over.wait(), QUIET_SECONDS)
        yield KEEP_ALIVE
    try:
        end = _outcome(active)
    except ApiError as error:
        yield frame(described(error)[1])
        return
    head |= _lacking(end)
    yield chunk(content=with_caveats(end)) + chunk(_finish(end))
    if counted:
        yield frame(head | {"choices": []} | _usage(end))
    yield "data: [DONE]\n\n"


def _outcome(active: ActiveRun) -> End:
    end = active.end
    if end and end.status in ("finished", "limit") and end.result is not None:
        return end
    reason = end.reason if end else str(active.error or "It was interrupted.")
    raise ApiError(502, f"Run {active.talk.run_id} gave no result. {redact(reason)}")


def _finish(end: End) -> str:
    cut = any(gap["cause"] == "truncated" for gap in end.gaps)
    return "length" if end.status == "limit" or cut else "stop"


def _lacking(end: End) -> dict[str, Any]:
    """For programs, and since a typed result must stay JSON and so cannot say it."""
    return {"gaps": end.gaps, "caveats": list(map(str, caveats(end)))}


def _usage(end: End) -> dict[str, Any]:
    """Unknown usage is left out, since a zero would be untrue."""
    if (usage := end.usage).tokens is None:
        return {"usage": None}
    counts = {
        "prompt_tokens": usage.input_tokens,
        "completion_tokens": usage.output_tokens,
        "total_tokens": usage.tokens,
        "prompt_tokens_details": {"cached_tokens": usage.cached_tokens},
    }
    return {"usage": counts}
