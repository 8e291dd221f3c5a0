"""From what a service says went wrong to a ModelFault that says what to do about it."""

import json
import math
import re
import time
from collections.abc import Iterator, Mapping
from contextlib import suppress
from datetime import UTC
from typing import Any
from urllib.parse import urlsplit

from folkmoot.core.model import FaultKind, ModelFault
from folkmoot.core.network import is_loopback
from folkmoot.models.providers import CHAT
from folkmoot.models.route import Route

TOP_UP = "Top up the account or raise its limit."
_WITHOUT_TOOLS = "To use tools through typed answers instead, give the model `tools: false`."
_WITHOUT_IMAGES = "To send a note in place of each image, give the model `images: false`."


def _any_of(*patterns: str) -> re.Pattern[str]:
    return re.compile("|".join(patterns), re.IGNORECASE)


_OVERFLOW = _any_of(
    r"context_length_exceeded|exceed_context_size|context_window_exceeded|maximum context length",
    r"exceeds? the (available )?context|range of input length|exceeded model token limit",
    r"maximum prompt length|input token count|(prompt|input) is too long|maximum model length",
    r"exceed context limit|context length is only|prompt too long|prompt exceeds max length",
    r"prompt ?超长",
)
_WINDOW = _any_of(
    r'"n_ctx": (\d+)',
    r"(?:context|prompt|model) (?:length|window|size) (?:is only |is |of |\()(\d+)",
    r"maximum context length: (\d+)",
    r"should be \[\d+, ?(\d+)\]|token limit:? (\d+)|tokens allowed \((\d+)|> (\d+) maximum",
    r"limit of (\d+) tokens|\d+ \+ \d+ > (\d+)",
)
_SIZE = _any_of(
    r'"n_prompt_tokens": (\d+)',
    r"(?:resulted in|requested:?|request contains|request has)(?: about)? (\d+)(?!\d| output)",
    r"token count \((\d+)|too long: (\d+)|request \((\d+) tokens|prompt \(length (\d+)",
    r"contains at least (\d+)",
)
_SPENT = _any_of(
    r"insufficient_quota|billing_hard_limit|billing_error|credit_balance_exhausted|arrearage",
    r"spend_limit|usage_limit_exceeded|exceeded_current_quota|credit balance is too low",
    r'insufficient balance|"quotaId": "[^"]*PerDay',
)
_FILTERED = _any_of(
    r"content_filter|content_policy|data_?inspection_?failed|sensitive_?content",
    r"moderation_blocked|requires moderation|was flagged",
)
_BAD_KEY = _any_of(r"invalid_api_key|authentication_error|api_key_invalid|incorrect api key")
_NO_MODEL = _any_of(
    r"model_?not_?found|deploymentnotfound|invalid[_ ]model|unknown model|not a valid model",
    r"\bmodel\b[^\n]{0,120}(not exist|not found|decommissioned)|only \S+ allowed now",
    r"supported (api )?model names (are|is)|模型不存在",
)
_BAD_SETTING = _any_of(
    r"unsupported[_ ](parameter|value)|unknown[_ ]parameter|unrecognized request argument",
    r"extra_forbidden|\b(temperature|top_p|max_tokens|max_completion_tokens|\w+_penalty)\b",
)
_TOOLS_NEED_RESPONSES = _any_of(
    r"tools with reasoning|tools[^\n]{0,200}/v1/responses|reasoning_effort[^\n]{0,80}with tools"
)
_NO_TOOLS = _any_of(
    r"(not|n't|found that) support (tools|tool[_ ](use|call)|function[_ ]?call|functions)",
    r"(tools|tool[_ ](use|calls|calling)|function[_ ]?call(s|ing)?)\W{1,3}(is |are )?"
    r"(not |un)(supported|enabled)",
    r"enable-auto-tool-choice|tools param requires|\"loc\": \[\"body\", \"tools\"\]",
    r"(unsupported|unknown|unrecognized) (param\w*|field|request argument supplied)\W+tools\b",
)
_NO_IMAGES = _any_of(
    r"(not|n't|found that) support (image|vision|multi-?modal)(?!/|s? (format|type|size))",
    r"(image[_ ]?(url|inputs?)?|images|vision)\W{1,3}(is |are )?(not |un|only )supported",
    r"unknown variant \W{0,2}image_url|not a (multi-?modal|vision) model|at most 0 image",
    r"missing data required for image",
)
_RATE = _any_of(r"rate[_ ]?limit|throttling|too many requests|resource_exhausted")
_TEMPLATE = _any_of(r"roles must alternate|system role not supported")


class ErrorReply:
    """An error as a service reported it, whatever the shape of its body."""

    def __init__(self, status: int, body: object, headers: Mapping[str, str] | None = None) -> None:
        if isinstance(body, bytes):
            body = body.decode(errors="replace")
        if isinstance(body, str):
            with suppress(ValueError, RecursionError):
                body = json.loads(body)
        layers = list(_layers(body))
        self.headers = headers or {}
        self.codes = [
            str(layer[key])
            for layer in layers
            for key in ("code", "error_code", "status", "type")
            if layer.get(key)
        ]
        whole = body if isinstance(body, str) else json.dumps(body, ensure_ascii=False, default=str)
        self.text = whole[:20_000]
        """All of it, for matching. Never shown, since it may hold a key."""
        said = (
            layer.get(key)
            for layer in reversed(layers)
            for key in ("message", "error", "detail", "text", "msg")
        )
        self.message = next((text for text in said if text and isinstance(text, str)), whole)
        self.status = status
        if status == 200:
            # An error inside a good response may carry the status that it would have had.
            self.status = next((int(c) for c in self.codes if re.fullmatch(r"[45]\d\d", c)), 200)

    @property
    def filled_cap(self) -> bool:
        """OpenAI reports some replies as an error when their reasoning took every token."""
        return self.status == 400 and "or model output limit was reached" in self.text

    def fault(self, route: Route) -> ModelFault:
        kind, what, advice = self._judge(route)
        said = route.quote(self.message) if self.message not in ("null", "{}") else ""
        status = f"HTTP {self.status}" if self.status != 200 else ""
        detail = ": ".join(filter(None, (status, said.rstrip("."))))
        message = f"{route.name} {what}{f' ({detail})' if detail else ''}. {advice}".strip()
        if kind == "overflow":
            window, size = _number(_WINDOW, self.text), _number(_SIZE, self.text)
            return ModelFault(kind, message, window=window, size=size)
        retry_after = _retry_after(self.headers, self.text)
        hint = self.headers.get("x-should-retry", "").lower()
        if hint == "false":
            retry_after = math.inf
        elif hint == "true" and kind == "refused":
            kind = "passing"
        return ModelFault(kind, message, retry_after=retry_after)

    def _judge(self, route: Route) -> tuple[FaultKind, str, str]:
        status, text, provider = self.status, self.text, route.provider
        throttled = self._has_code(provider.throttle_codes)
        spent = self._has_code(provider.spent_codes) or _SPENT.search(text)
        if status == 402 or (spent and not throttled):
            return "lasting", "has no credit or quota left", TOP_UP
        if status == 429 or throttled or (status == 200 and _RATE.search(text)):
            return "throttled", "is over its rate limit", ""
        if status == 413 or _OVERFLOW.search(text) or self._has_code(provider.overflow_codes):
            return "overflow", "finds the prompt too long", ""
        if status < 500 and status != 401 and _FILTERED.search(text):
            return "refused", "blocked the request with a content filter", ""
        # Whatever the status: llama.cpp says these with a 500, and OpenRouter with a 404.
        if lasting := self.lacking(route) or (status < 500 and self._lasting(route)):
            return "lasting", *lasting
        # llama.cpp reports a chat template's objection as a server error.
        if (status >= 500 or status in (200, 408, 409, 425)) and not _TEMPLATE.search(text):
            return "passing", "failed", ""
        if re.search(r"(?i)\bimage", self.message):
            return "refused", "refused an image", f"Check the image. {_WITHOUT_IMAGES}"
        return "refused", "refused the request", ""

    def _has_code(self, codes: list[str]) -> bool:
        return any(code in codes for code in self.codes)

    def lacking(self, route: Route) -> tuple[str, str] | None:
        """If the model lacks tools or images: that, in words, and what to do about it."""
        if route.provider.api == CHAT and _TOOLS_NEED_RESPONSES.search(self.text):
            advice = f'Name it "openai-responses:{route.model}". {_WITHOUT_TOOLS}'
            return "takes no tools over Chat Completions while it reasons", advice
        if _NO_TOOLS.search(self.text):
            return "does not take tools", _WITHOUT_TOOLS
        if _NO_IMAGES.search(self.text):
            return "does not take images", _WITHOUT_IMAGES
        return None

    def _lasting(self, route: Route) -> tuple[str, str] | None:
        status, text = self.status, self.text
        if status == 407:
            return "is behind a proxy that wants a login", "Put it in HTTPS_PROXY or HTTP_PROXY."
        if status == 401 or _BAD_KEY.search(text):
            return "did not accept the key" if route.key else "wants a key", key_advice(route)
        if _NO_MODEL.search(text) or self._has_code(route.provider.no_model_codes):
            return "is not a model that the service offers", model_advice(route)
        if status == 403:
            return "denied access", f"The account may lack this model. {key_advice(route)}"
        if 300 <= status < 400:
            target = route.quote(self.headers.get("location", "").partition("?")[0])
            return f"has moved to {target or 'another address'}", 'Change "base_url" to match.'
        if status in (404, 405):
            advice = 'Check the model\'s name, and "base_url", which usually ends in /v1.'
            return f"was not found at {route.base or 'the service'}", advice
        if status != 200 and _BAD_SETTING.search(text):
            return "does not take one of the settings", "Change or remove that setting."
        return None


def key_advice(route: Route) -> str:
    if not route.key_variable:
        return 'Put the key for this address in a variable, and name that in "api_key_env".'
    verb = "Check" if route.key else "Set"
    advice = f"{verb} {route.key_variable} in the environment or in .env."
    return f"{advice} {route.provider.key_advice}".strip()


def model_advice(route: Route) -> str:
    return route.provider.model_advice.replace("{model}", route.model) or "Check the model's name."


def unreachable(route: Route, why: str, proxy: str | None = None) -> ModelFault:
    if proxy:
        advice = f"Check the proxy at {route.quote(proxy)}, or add the host to NO_PROXY."
    elif is_loopback(urlsplit(route.base).hostname):
        start = route.provider.start_advice.replace("{model}", route.model)
        advice = f"Is the server running? {start}".strip()
    else:
        advice = "Check the address and the network."
    where = f" at {route.base}" if route.base else ""
    return ModelFault(
        "unreachable", f"Cannot reach {route.name}{where} ({route.quote(why)}). {advice}"
    )


def untrusted(route: Route) -> ModelFault:
    return ModelFault(
        "lasting",
        f"The certificate of {route.base or route.name} cannot be verified. If a private "
        "authority signed it, name that authority's certificate in SSL_CERT_FILE.",
    )


def timed_out(route: Route, seconds: float) -> ModelFault:
    return ModelFault(
        "passing", f'{route.name} was silent for {seconds:g} s. If it is slow, raise "timeout".'
    )


def cut_short(route: Route) -> ModelFault:
    return ModelFault("passing", f"The reply of {route.name} was cut off.")


def _layers(body: object) -> Iterator[dict[str, Any]]:
    """The body and the error objects inside it, outermost first."""
    for _ in range(4):
        if isinstance(body, list) and body:
            body = body[0]
        if not isinstance(body, dict):
            return
        yield body
        body = body.get("error") or body.get("detail")


def _number(pattern: re.Pattern[str], text: str) -> int | None:
    match = pattern.search(re.sub(r"(?<=\d),(?=\d{3}\b)", "", text))
    return (int(match[match.lastindex or 0][:12]) or None) if match else None


def _retry_after(headers: Mapping[str, str], text: str) -> float | None:
    told = headers.get("retry-after", "")
    in_body = re.search(r'"retryDelay": "([\d.]+)s"', text)
    forms = ((headers.get("retry-after-ms", ""), 1000), (told, 1), (in_body and in_body[1], 1))
    for value, per_second in forms:
        with suppress(ValueError):
            if 0 <= (seconds := float(value or "") / per_second) < math.inf:
                return seconds
    if not told:
        return None
    from email.utils import parsedate_to_datetime

    try:
        date = parsedate_to_datetime(told)
    except (ValueError, OverflowError):
        return None
    return max(0.0, date.replace(tzinfo=date.tzinfo or UTC).timestamp() - time.time())
