"""A scenario as a model, in the form of OpenAI's Chat Completions."""

import asyncio
import secrets
import time
from collections.abc import AsyncIterator, Awaitable, Callable, Coroutine
from typing import Any, Literal

from fastapi import APIRouter, Request
from fastapi.responses import JSONResponse, Response
from pydantic import BaseModel, Field

from folkmoot.conversation import Conversation
from folkmoot.core.codec import valid_text
from folkmoot.core.errors import InputError
from folkmoot.core.events import End
from folkmoot.core.model import Reply
from folkmoot.core.secrets import redact
from folkmoot.core.usage import Usage
from folkmoot.report.caveats import caveats, with_caveats
from folkmoot.scenario import Scenario
from folkmoot.scenario.chats import ASSISTANT, USER, ChatLine, fitted_to_chat
from folkmoot.text.reply_cleaning import without_reasoning
from folkmoot.web.active_run import ActiveRun
from folkmoot.web.dependencies import ServerDep, ServerState
from folkmoot.web.errors import ApiError, described
from folkmoot.web.routes.chat_chores import do_chore, is_chore, model_for_chores
from folkmoot.web.routes.result_stream import result_pieces
from folkmoot.web.routes.run_views import EventStream
from folkmoot.web.schemas import Draft, Entry
from folkmoot.web.sse import KEEP_ALIVE, frame

MOST_MESSAGES = 1000

router = APIRouter(prefix="/v1", tags=["openai"])
_watchers: set[asyncio.Task[None]] = set()


class Part(BaseModel):
    type: str
    text: str = ""


class ChatMessage(BaseModel):
    role: Literal["system", "developer", "user", "assistant", "tool", "function"]
    content: str | list[Part] | None = None


class StreamOptions(BaseModel):
    include_usage: bool | None = None


class Chat(BaseModel):
    """Other fields, such as `temperature`, are ignored: the scenario sets its seats' own."""

    model: str
    messages: list[ChatMessage] = Field(min_length=1, max_length=MOST_MESSAGES)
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
    instructions, lines = _read(chat)

    def load() -> Scenario:
        if _offered(server, chat.model).needs_person:
            why = f'"{chat.model}" needs a person, and a chat has no way to ask one.'
            raise ApiError(400, f"{why} Start it at /api/runs.", "needs_person")
        return server.drafts.scenario(Draft(scenario=chat.model))

    def make() -> Conversation:
        if not any(line.speaker == USER for line in lines):
            raise InputError("the chat has no text from the user. Add a user message.")
        if lines[-1].speaker == ASSISTANT:
            raise InputError("a scenario cannot go on with a reply. End with a user message.")
        scenario, told = fitted_to_chat(load(), instructions, lines)
        talk = Conversation.from_file(scenario, seed=chat.seed, store=server.settings.store)
        for speaker, text in told:
            talk.add_message(text, speaker)
        return talk

    if is_chore(instructions, lines):
        model = await asyncio.to_thread(lambda: model_for_chores(load()))
        return await _chore(chat, request, do_chore(model, instructions, lines))
    active = await server.runs.start(make, None)
    _when_gone(request, active.stop)
    reply = _Completion(chat, active.talk.run_id)
    if chat.stream:
        return EventStream(_chunks(active, server, reply))
    await active.over.wait()
    end = _outcome(active)
    return reply.whole(with_caveats(end), _finish(end), end.usage, _lacking(end))


class _Completion:
    """Writes one reply in OpenAI's form, whole or in chunks."""

    def __init__(self, chat: Chat, name: str) -> None:
        self._head = {"id": f"chatcmpl-{name}", "created": int(time.time()), "model": chat.model}
        self._chunk_head = self._head | {"object": "chat.completion.chunk"}
        self._counted = bool(chat.stream_options and chat.stream_options.include_usage)

    def whole(self, text: str, finish: str, usage: Usage, lacking: dict[str, Any]) -> Response:
        message = {"role": "assistant", "content": text}
        choice = {"index": 0, "message": message, "finish_reason": finish}
        body = {"object": "chat.completion", "choices": [choice]}
        return JSONResponse(self._head | lacking | body | _usage(usage))

    def chunk(self, finish: str | None = None, **delta: str) -> str:
        choice = {"index": 0, "delta": delta, "finish_reason": finish}
        return frame(self._chunk_head | {"choices": [choice]})

    def last_chunks(self, text: str, finish: str, usage: Usage, lacking: dict[str, Any]) -> str:
        self._chunk_head |= lacking
        counts = frame(self._chunk_head | {"choices": []} | _usage(usage)) if self._counted else ""
        return f"{self.chunk(content=text)}{self.chunk(finish)}{counts}data: [DONE]\n\n"


def _offered(server: ServerState, name: str) -> Entry:
    try:
        return server.catalogue.named(name)[1]
    except ApiError as error:
        raise ApiError(404, error.detail, "model_not_found") from None


def _read(chat: Chat) -> tuple[str, list[ChatLine]]:
    """The instructions, and the other messages that hold text."""
    instructions, lines = [], []
    for message in chat.messages:
        parts = message.content if isinstance(message.content, list) else []
        if any(part.type != "text" for part in parts):
            raise InputError("a scenario takes only text from a chat. Leave out the other parts.")
        text = message.content if isinstance(message.content, str) else ""
        if not (text := valid_text(text or "\n".join(part.text for part in parts))).strip():
            continue
        # A last line of one space is a line of a diff.
        text = text.strip() + "\n " * text.rstrip("\n").endswith("\n ")
        if message.role in ("system", "developer"):
            instructions.append(text)
        else:
            lines.append(ChatLine(message.role, text))
    return "\n\n".join(instructions), lines


def _when_gone(request: Request, stop: Callable[[], Awaitable[object]]) -> None:
    """The server also tells of a disconnect once the response is complete, which ends this."""

    async def watch() -> None:
        while (await request.receive())["type"] != "http.disconnect":
            pass
        await stop()

    _watchers.add(watcher := asyncio.create_task(watch()))
    watcher.add_done_callback(_watchers.discard)


async def _chore(chat: Chat, request: Request, work: Coroutine[Any, Any, Reply]) -> Response:
    call = asyncio.create_task(work)

    async def stop() -> None:
        call.cancel()

    _when_gone(request, stop)
    await asyncio.wait([call])
    if call.cancelled():
        raise ApiError(503, "The request was given up.")
    said, reply = call.result(), _Completion(chat, f"task-{secrets.token_hex(6)}")
    text = valid_text(without_reasoning(said.text))
    finish = "content_filter" if said.finish == "filtered" else said.finish
    ending: tuple[str, str, Usage, dict[str, Any]]
    ending = text, finish, said.usage, {"gaps": [], "caveats": []}
    if chat.stream:
        return EventStream([reply.chunk(role="assistant", content=""), reply.last_chunks(*ending)])
    return reply.whole(*ending)


async def _chunks(active: ActiveRun, server: ServerState, reply: _Completion) -> AsyncIterator[str]:
    """A stream that ends without an error holds exactly the text of a whole reply."""
    yield reply.chunk(role="assistant", content="")
    sent = ""
    async for piece in result_pieces(active, server.runs):
        sent += piece
        yield reply.chunk(content=piece) if piece else KEEP_ALIVE
    try:
        end = _outcome(active)
        if not (text := with_caveats(end)).startswith(sent):
            why = " ".join(caveats(end)) or "Its last turn had to be taken again."
            raise ApiError(
                502,
                f"The text so far is not the whole result of run {end.run}. {why} Read the result "
                f"with: folkmoot show {end.run}",
                "result_changed",
            )
    except ApiError as error:
        yield frame(described(error)[1])
        return
    yield reply.last_chunks(text[len(sent) :], _finish(end), end.usage, _lacking(end))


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


def _usage(usage: Usage) -> dict[str, Any]:
    """Unknown usage is left out, since a zero would be untrue."""
    if usage.tokens is None:
        return {"usage": None}
    counts = {
        "prompt_tokens": usage.input_tokens,
        "completion_tokens": usage.output_tokens,
        "total_tokens": usage.tokens,
        "prompt_tokens_details": {"cached_tokens": usage.cached_tokens},
    }
    return {"usage": counts}
