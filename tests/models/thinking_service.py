"""A loopback service whose model thinks before it answers, in each vendor's wire format.

    with ThinkingService("Yes.", thinks=1500, refuses=["temperature"]) as service:
        model = open_model(service.spec(CLAUDE))

The script is FakeService's, and a function gets the body in the vendor's own form. Thinking counts
toward the cap, and the text gets what is left, at four characters a token. Only Chat Completions
replies can hold tool calls.
"""

import json
from dataclasses import replace

from fake_service import FakeService, Raw, events, failure

CHAT, CLAUDE, RESPONSES, GEMINI = EVERY_API = (
    "compatible:fake",
    "anthropic:claude-sonnet-4-5",
    "openai-responses:gpt-5.5",
    "gemini:gemini-3.5-flash",
)
_CAPS = ("max_tokens", "max_completion_tokens", "max_output_tokens", "maxOutputTokens")


def settings_in(body):
    """A body's fields, with Gemini's settings among them."""
    return body | body.get("generationConfig", {})


def cap_in(body):
    return next(filter(None, map(settings_in(body).get, _CAPS)), None)


class ThinkingService(FakeService):
    """`thinks` is a number of tokens, and `refuses` names fields as they are on the wire."""

    def __init__(self, script="Fine.", *, thinks=0, refuses=()):
        super().__init__(script)
        self.thinks, self.refuses = thinks, refuses

    def spec(self, name=CHAT, **options):
        base_url = self.origin if name.startswith("gemini:") else self.url
        return {"name": name, "base_url": base_url, **options}

    async def _next(self, body):
        for name in self.refuses:
            if name in settings_in(body):
                why = f"Unsupported parameter: '{name}' is not supported with this model."
                return failure(400, "unsupported_parameter", why)
        return await super()._next(body)

    def _render(self, say, body):
        cap = cap_in(body) or 2**30
        thought = min(self.thinks, cap)
        text = say.text[: 4 * (cap - thought)]
        say = replace(
            say,
            text=text,
            finish="length" if text != say.text or thought == cap else say.finish,
            reasoning="Hmm." if thought else "",
            usage=(len(json.dumps(body)) // 4, thought + (len(text) + 3) // 4),
            calls=say.calls if thought < cap else (),
        )
        path = next(seen.path for seen in reversed(self.seen) if seen.body is body)
        if "/chat/completions" in path:
            return super()._render(say, body)
        self.input_tokens += say.usage[0]
        self.output_tokens += say.usage[1]
        if "/models/" in path:
            whole = _gemini(say, thought)
            return events(whole) if "streamGenerate" in path else Raw(whole)
        wire = _responses if "/responses" in path else _anthropic
        whole, chunks = wire(say, thought, body["model"])
        return events(*named(*chunks)) if body.get("stream") else Raw(whole)

    def _count(self, say, body):
        counted = super()._count(say, body)
        if counted:
            thought = min(self.thinks, say.usage[1])
            counted["usage"]["completion_tokens_details"] = {"reasoning_tokens": thought}
        return counted


def named(*chunks):
    return [f"event: {c['type']}\ndata: {json.dumps(c)}\n\n".encode() for c in chunks]


def _anthropic(say, thought, model):
    read, said = say.usage
    details = {"thinking_tokens": thought}
    usage = {"input_tokens": read, "output_tokens": said, "output_tokens_details": details}
    head = {"id": "m", "type": "message", "role": "assistant", "model": model}
    blocks = [{"type": "thinking", "thinking": say.reasoning, "signature": ""}] if thought else []
    if say.text:
        blocks.append({"type": "text", "text": say.text})
    end = {"stop_reason": "max_tokens" if say.finish == "length" else "end_turn"}
    start = {**head, "content": [], "usage": {"input_tokens": read, "output_tokens": 1}}
    chunks = [{"type": "message_start", "message": start}]
    for index, block in enumerate(blocks):
        kind = block["type"]
        piece = {"type": f"{kind}_delta", kind: block[kind]}
        chunks += [
            {"type": "content_block_start", "index": index, "content_block": {**block, kind: ""}},
            {"type": "content_block_delta", "index": index, "delta": piece},
            {"type": "content_block_stop", "index": index},
        ]
    chunks += [{"type": "message_delta", "delta": end, "usage": usage}, {"type": "message_stop"}]
    return {**head, "content": blocks, **end, "usage": usage}, chunks


def _responses(say, thought, model):
    read, said = say.usage
    head = {"id": "r", "object": "response", "created_at": 1, "model": model, "output": []}
    chunks = [{"type": "response.created", "response": {**head, "status": "in_progress"}}]
    output = [{"type": "reasoning", "id": "t", "summary": []}] if thought else []
    chunks += [
        {"type": f"response.output_item.{stage}", "output_index": 0, "item": item}
        for item in output
        for stage in ("added", "done")
    ]
    if say.text:
        place = {"item_id": "m", "output_index": len(output), "content_index": 0}
        chunks.append({"type": "response.output_text.delta", "delta": say.text, **place})
        text = {"type": "output_text", "text": say.text, "annotations": []}
        output.append({"type": "message", "id": "m", "role": "assistant", "content": [text]})
    usage = {
        "input_tokens": read,
        "output_tokens": said,
        "output_tokens_details": {"reasoning_tokens": thought},
        "total_tokens": read + said,
    }
    whole = {**head, "status": "completed", "output": output, "usage": usage}
    if say.finish == "length":
        whole |= {"status": "incomplete", "incomplete_details": {"reason": "max_output_tokens"}}
    return whole, [*chunks, {"type": f"response.{whole['status']}", "response": whole}]


def _gemini(say, thought):
    read, said = say.usage
    usage = {"promptTokenCount": read, "thoughtsTokenCount": thought}
    # With nothing said, Gemini sends neither parts nor a count of them.
    content = {"role": "model"}
    if say.text:
        content["parts"] = [{"text": say.text}]
        usage["candidatesTokenCount"] = said - thought
    finish = "MAX_TOKENS" if say.finish == "length" else "STOP"
    return {"candidates": [{"content": content, "finishReason": finish}], "usageMetadata": usage}
