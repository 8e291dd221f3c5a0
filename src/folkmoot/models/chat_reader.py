"""Reads a Chat Completions response, whole or streamed, in any of its dialects."""

import json
from typing import Any, Literal

import msgspec

from folkmoot.core.codec import valid_text
from folkmoot.core.model import ModelFault, Reply, Request
from folkmoot.models.chat_calls import CallReader
from folkmoot.models.endless import StreamWatch
from folkmoot.models.faults import ErrorReply, cut_short
from folkmoot.models.price_list import Tokens
from folkmoot.models.prices import Tariff
from folkmoot.models.route import Route

_FINISHES: dict[str, Literal["length", "filtered"]] = {
    "length": "length",
    "max_tokens": "length",
    "model_length": "length",
    "model_context_window_exceeded": "length",
    "content_filter": "filtered",
    "sensitive": "filtered",
}
_FAILURES = ("error", "network_error", "insufficient_system_resource", "aborted", "abort")
_EVENT_STARTS = (b"data:", b":", b"event:", b"id:", b"retry:", b"error:")
_NUMBERS = (int, float)
_FIRST_WORD = 6
"""Characters. A listener may need a few to tell a speech from a speaker's label."""
_BOM = b"\xef\xbb\xbf"


class ChatReader:
    """Takes a response's bytes as they come.

    The first bytes decide whether it is a stream: some servers ignore `stream`, and others
    mislabel what they send.
    """

    def __init__(self, route: Route, request: Request, watch: StreamWatch) -> None:
        self._watch, self._advances = watch, 0
        self._route, self._request, self._on_text = route, request, request.on_text
        self._calls = CallReader()
        self._streamed: bool | None = None
        self._buffer = bytearray()
        self._event = b""
        self._text: list[str] = []
        self._reasoning: list[str] = []
        self._shown = 0
        self._half_pair = self._opening = ""
        self._finish = ""
        self._done = False
        self._declined = False
        self._tokens: Tokens | None = None
        self._reasoning_tokens: int | None = None

    @property
    def complete(self) -> bool:
        """A stream has said all that it will say, though its usage may still follow."""
        return self._done or bool(self._finish)

    @property
    def under_way(self) -> bool:
        """The listener has had the reply's first word."""
        return len(self._opening) >= _FIRST_WORD

    def feed(self, data: bytes | bytearray) -> bool:
        """Whether the reply advanced: a server that only pings or pads must still time out."""
        self._buffer += data
        if self._streamed is None:
            self._buffer = self._buffer.removeprefix(_BOM).lstrip()
            if len(self._buffer) < 6:
                return False
            self._streamed = self._buffer.startswith(_EVENT_STARTS)
        if not self._streamed or b"\n" not in data:
            return False
        before = self._progress()
        *lines, rest = bytes(self._buffer).split(b"\n")
        self._buffer = bytearray(rest)
        for line in lines:
            self._read_line(line.strip())
        self._show()
        return before != self._progress()

    def reply(self, tariff: Tariff) -> Reply:
        """Call this once the response has ended."""
        if self._streamed:
            self._read_line(bytes(self._buffer).strip())
            if not self.complete:
                raise cut_short(self._route)
        else:
            self._read_whole(bytes(self._buffer))
        self._show()
        text = valid_text("".join(self._text))
        if self._finish == "model_context_window_exceeded" and not text:
            raise ErrorReply(200, self._finish).fault(self._route)
        reasoning = valid_text("".join(self._reasoning))
        return Reply(
            text,
            self._route.name,
            tariff.usage(self._tokens),
            "filtered" if self._declined else _FINISHES.get(self._finish, "stop"),
            reasoning,
            *self._calls.result(self._request, self._route, reasoning),
            reasoning_tokens=self._reasoning_tokens,
        )

    def _progress(self) -> tuple[int, ...]:
        return self._advances, self.complete

    def _read_line(self, line: bytes) -> None:
        if self._done:
            return
        if not line and self._event:
            raise self._unreadable(self._event)
        if line.startswith(b"error:"):
            raise ErrorReply(200, line[6:]).fault(self._route)
        if not line.startswith(b"data:"):
            return
        data = self._event + line[5:].strip()
        if data == b"[DONE]":
            self._done = True
        elif (chunk := _decode(data)) is None:
            # One event may spread its JSON over several data lines.
            self._event = b"" if data == b"null" else data
        else:
            self._event = b""
            self._read(chunk, "delta", data)

    def _read_whole(self, data: bytes) -> None:
        body = _decode(data)
        if body is None and data[:1] in (b"", b"{"):
            raise cut_short(self._route)
        if not self._read(body, "message", data):
            raise self._unreadable(data)

    def _read(self, body: Any, part: str, raw: bytes) -> bool:
        """Whether `body` held a choice."""
        if isinstance(body, list) and body:
            body = body[0]
        try:
            if body.get("error") or body.get("error_code") or body.get("object") == "error":
                raise ErrorReply(200, body).fault(self._route)
            firsts = (c for c in body.get("choices") or () if not c.get("index"))
            choice: dict[str, Any] = next(firsts, {})
            # Totals are running totals wherever they repeat, so the last one replaces the rest.
            usage = body.get("usage") or choice.get("usage")
            if usage and (tokens := _tokens(usage)):
                self._tokens, self._reasoning_tokens = tokens, _reasoning_tokens(usage, tokens)
            finish = str(choice.get("finish_reason") or "")
            if choice.get("error") or finish in _FAILURES:
                raise ErrorReply(200, choice.get("error") or finish).fault(self._route)
            self._finish = finish or self._finish
            self._read_message(choice.get(part) or {})
        except (AttributeError, TypeError):
            raise self._unreadable(raw) from None
        return bool(choice)

    def _read_message(self, message: dict[str, Any]) -> None:
        content = message.get("content") or ""
        if not isinstance(content, str):
            self._reasoning += [_words(p["thinking"]) for p in content if p.get("thinking")]
            content = _words(content)
        if content:
            self._text.append(content)
        thought = message.get("reasoning_content") or message.get("reasoning")
        if thought := _words(thought or message.get("reasoning_details") or ""):
            self._reasoning.append(thought)
        self._declined |= bool(message.get("refusal"))
        pieces, filled = self._calls.pieces, self._calls.filled
        self._calls.read(message, streamed=bool(self._streamed))
        # What follows the end is no advance, or it could hold the connection for ever.
        if self._streamed and (content or thought or self._calls.pieces > pieces):
            blank = not (f"{content}{thought}".strip() or self._calls.filled > filled)
            self._advances += self._watch.advance(blank=blank) and not self.complete

    def _show(self) -> None:
        if self._on_text is None or self._shown == len(self._text):
            return
        text = self._half_pair + "".join(self._text[self._shown :])
        self._shown, self._half_pair = len(self._text), ""
        if "\ud800" <= text[-1] <= "\udbff":
            # The other half of this character may open the next chunk.
            text, self._half_pair = text[:-1], text[-1]
        if not self.under_way:
            self._opening = (self._opening + text).lstrip()
        if text:
            self._on_text(valid_text(text))

    def _unreadable(self, data: bytes) -> ModelFault:
        shown = self._route.quote(data[:20_000].decode(errors="replace"))
        return ModelFault(
            "passing",
            f"{self._route.name} sent something that is not a chat completion ({shown:.200}). "
            'If this goes on, check "base_url".',
        )


def _decode(data: bytes) -> Any:
    try:
        return msgspec.json.decode(data)
    except (ValueError, RecursionError, msgspec.DecodeError):
        pass
    # Slower, but it takes lone surrogates, broken UTF-8, NaN and raw control characters.
    try:
        return json.loads(data.decode(errors="replace"), strict=False)
    except (ValueError, RecursionError):
        return None


def _words(content: Any) -> str:
    """The text of a string, or of a list of typed parts."""
    if isinstance(content, list):
        return "".join(part.get("text") or "" for part in content)
    return content if isinstance(content, str) else ""


def _tokens(usage: Any) -> Tokens | None:
    counts = _counts(usage)
    read, said = counts.get("prompt_tokens"), counts.get("completion_tokens")
    # No prompt is empty: a zero comes from a server that fills the field without counting.
    if not read or (said is None and "total_tokens" not in counts):
        return None
    details = _counts(usage.get("prompt_tokens_details"))
    cached = (
        details.get("cached_tokens")
        or counts.get("prompt_cache_hit_tokens")
        or counts.get("cached_tokens", 0)
    )
    # Some services bill reasoning, yet count it only in the total.
    said = max(said or 0, counts.get("total_tokens", 0) - read)
    return Tokens(read, said, cached, details.get("cache_write_tokens", 0))


def _reasoning_tokens(usage: Any, tokens: Tokens) -> int | None:
    counts = _counts(usage) | _counts(usage.get("completion_tokens_details"))
    told = counts.get("reasoning_tokens")
    only_in_total = tokens.output - counts.get("completion_tokens", tokens.output)
    return told or only_in_total or told


def _counts(given: Any) -> dict[str, int]:
    if not isinstance(given, dict):
        return {}
    return {name: int(n) for name, n in given.items() if type(n) in _NUMBERS and 0 <= n < 2**40}
