"""The interface of a language model: one async call from a Request to a Reply."""

from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, Protocol

from folkmoot.core.errors import FolkmootError
from folkmoot.core.usage import UNREPORTED, Usage

Role = Literal["system", "user", "assistant", "tool"]


@dataclass(frozen=True, slots=True)
class Image:
    """A picture that a model can be shown."""

    media_type: str
    """`image/png`, `image/jpeg`, `image/gif` or `image/webp`."""
    data: str
    """Its bytes, in base 64."""
    name: str = ""
    """A name for it, such as its file's."""


@dataclass(frozen=True, slots=True)
class ToolCall:
    id: str
    """Unique within its reply. The client invents one where the service gives none."""
    name: str
    arguments: str
    """As the model wrote them, which need not be valid JSON."""


BRIEF_TEXT = {"type": "string", "description": "One or two sentences."}
"""The schema of a short text field. A model that can enforce its length does so."""


@dataclass(frozen=True, slots=True)
class ToolSpec:
    name: str
    description: str
    parameters: Mapping[str, Any]


@dataclass(slots=True)
class Turn:
    """One message of a prompt. The same object is sent again and again, and never edited."""

    role: Role
    parts: tuple[str, ...]
    """The fragments that make up the text. The log stores each distinct fragment once."""
    calls: tuple[ToolCall, ...] = ()
    """An assistant turn's tool calls. One tool turn for each follows, in the same order."""
    answers: str = ""
    """The id of the call that a tool turn is the result of."""
    images: tuple[Image, ...] = ()
    """On a user turn or a tool turn."""
    carry: str = ""
    """`Reply.carry`, on the assistant turn that the reply became. A cut empties it."""
    encoded: bytes = field(default=b"", compare=False, repr=False)
    """Its Chat Completions JSON, kept by the client so that it is encoded only once."""

    @property
    def text(self) -> str:
        return "\n\n".join(self.parts)


@dataclass(slots=True)
class Request:
    """A prompt: one system turn, then user and assistant by turns, ending with a user or tool."""

    turns: Sequence[Turn]
    settings: Mapping[str, Any] = field(default_factory=dict)
    """Only what was set, of: temperature, max_tokens, top_p, stop, seed, the two penalties and
    `reasoning`, which is none, low, medium or high. Here max_tokens includes any reasoning."""
    schema: Mapping[str, Any] | None = None
    """The JSON Schema of an object to answer with. The prompt already describes it in words."""
    tools: Sequence[ToolSpec] = ()
    """The seat's fixed list. Only given to a model that `takes_tools`."""
    may_call: bool = True
    """False asks for words now. Where a service obeys that, the list is still sent, so that the
    prompt's prefix holds."""
    seat: str = ""
    purpose: str = "speech"
    seed: int = 0
    """A number derived from the run's seed and this call's place, for the embedded model."""
    quoting: bool = False
    """The reply is meant to repeat words of the prompt, so repetition must not be penalised."""
    max_words: int | None = None
    """The length that the prompt asks for. A model that can be held to it ends on a sentence."""
    on_text: Callable[[str], None] | None = None
    """Gets the reply's raw text piece by piece. With None, nothing is streamed."""
    on_retry: Callable[[str, str, float], None] | None = None
    """Gets (model, reason, seconds to wait) before a retry or fallback: streamed text is void."""


@dataclass(slots=True)
class Reply:
    text: str
    """As the model wrote it, with any reasoning tags still in."""
    model: str
    """The name of the model that answered, which may be a fallback."""
    usage: Usage = UNREPORTED
    finish: Literal["stop", "length", "filtered"] = "stop"
    reasoning: str = ""
    """Reasoning that came in a field of its own."""
    calls: tuple[ToolCall, ...] = ()
    carry: str = ""
    """Signed or required reasoning that the same model must get back with `calls`. Opaque."""
    reused: bool = False
    """It came from the reply cache: `usage` is that of the original call, and is not charged."""
    reasoning_tokens: int | None = None
    """How many of the output tokens were reasoning, if the service said."""
    notes: tuple[str, ...] = ()
    """What the user should know of how the call was made, such as a setting that was left out.
    A run shows each distinct note once."""


FaultKind = Literal["passing", "throttled", "unreachable", "lasting", "overflow", "refused"]


class ModelFault(FolkmootError):
    """A call failed. The message never holds a key.

    passing: a 5xx, timeout, cut stream or error inside a 200. Worth retrying.
    throttled: a rate limit. Worth retrying, with fewer calls at once.
    unreachable: no connection could be made. Worth retrying; no prompt would fare better.
    lasting: a wrong or missing key, an unknown model, an empty account. Says what to mend.
    overflow: the prompt is too long.
    refused: this request alone was turned down, by a content filter for one.
    """

    def __init__(
        self,
        kind: FaultKind,
        message: str,
        *,
        retry_after: float | None = None,
        window: int | None = None,
        size: int | None = None,
    ) -> None:
        super().__init__(message)
        self.kind = kind
        self.retry_after = retry_after
        self.window = window
        """For an overflow: the model's window in tokens, if the service named it."""
        self.size = size
        """For an overflow: the request's size in tokens, if the service named it."""

    @property
    def is_outage(self) -> bool:
        """The service is at fault and not the request, so the same call may work later."""
        return self.kind not in ("refused", "overflow")


class Model(Protocol):
    """A language model, as the engine calls it."""

    @property
    def name(self) -> str:
        """`provider:name`, as shown to users and stored."""

    @property
    def endpoint(self) -> str:
        """Where calls go. Seats with the same endpoint are unreachable together."""

    @property
    def window(self) -> int | None:
        """How many tokens prompt and reply may take together, if known."""

    @property
    def takes_tools(self) -> bool:
        """Whether it has tool calls of its own. Otherwise the engine asks for typed answers."""

    @property
    def takes_images(self) -> bool: ...

    def cost(self, input_tokens: int, output_tokens: int) -> float | None:
        """The most that such a call could cost in US dollars, or None if the price is unknown."""

    def __call__(self, request: Request) -> Awaitable[Reply]:
        """Answer, or raise ModelFault."""
