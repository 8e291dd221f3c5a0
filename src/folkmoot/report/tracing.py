"""A run as OpenTelemetry spans, in the GenAI conventions. They hold no topic, prompt or reply."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

from folkmoot.core.errors import InputError
from folkmoot.core.events import (
    Answer,
    Call,
    End,
    Event,
    Message,
    Pass,
    Response,
    Retry,
    ToolResult,
)
from folkmoot.log.inner_logs import flattened
from folkmoot.report.sources import turn_of
from folkmoot.report.view import View

_PROVIDERS = {
    "azure": "azure.ai.openai",
    "bedrock": "aws.bedrock",
    "gemini": "gcp.gemini",
    "mistral": "mistral_ai",
    "openai-responses": "openai",
    "vertex": "gcp.vertex_ai",
    "xai": "x_ai",
}
_REQUESTS = "chat", "embeddings"
_SETTINGS = "temperature", "max_tokens", "top_p", "presence_penalty", "frequency_penalty", "seed"


def spans(events: Sequence[Event], tracer_provider: Any = None, *, after: int = 0) -> None:
    """Emit a run as OpenTelemetry spans: one for the run, each turn, and each call or tool.

    They carry the recorded times, and no topic, prompt or reply.

    Args:
        events: The run's whole log, such as `Conversation.events`.
        tracer_provider: An OpenTelemetry `TracerProvider`. By default, the global one.
        after: Leave out the events up to this `seq`, which an earlier call has emitted.

    Raises:
        InputError: The `otel` extra is not installed.
    """
    try:
        from opentelemetry import trace
    except ImportError:
        raise InputError('spans need OpenTelemetry. Run: pip install "folkmoot[otel]"') from None
    start = View(events).start
    if not (fresh := [event for event in events if event.seq > after]):
        return
    tracer = trace.get_tracer("folkmoot", tracer_provider=tracer_provider)

    def emit(subject: str, facts: dict[str, Any], within: Sequence[Event], parent: Any) -> Any:
        operation = facts["operation.name"]
        facts["conversation.id"] = start.run
        span = tracer.start_span(
            f"{operation} {subject}",
            parent and trace.set_span_in_context(parent),
            trace.SpanKind.CLIENT if operation in _REQUESTS else trace.SpanKind.INTERNAL,
            {f"gen_ai.{name}": value for name, value in facts.items() if value is not None},
            start_time=int(min(map(_began, within)) * 1e9),
        )
        if error := _error(within[-1]):
            span.set_attribute("error.type", error)
            span.set_status(trace.StatusCode.ERROR)
        span.end(int(max(event.time for event in within) * 1e9))
        return span

    workflow = {"operation.name": "invoke_workflow", "workflow.name": start.protocol}
    root = emit(start.protocol, workflow, fresh, None)
    for (key, seat), turn in _turns(flattened(fresh)).items():
        # A reply from the cache made no request.
        calls = [event for event in turn if isinstance(event, Call) and not event.reused]
        agent = {"operation.name": "invoke_agent", "agent.name": seat}
        agent["provider.name"] = _named(calls[0])[0] if calls else "folkmoot"
        # An embedding call belongs to no turn.
        parent = emit(seat, agent, turn, root) if key else root
        for call in calls:
            emit(_named(call)[1], _chat(call), [call], parent)
        for result in (event for event in turn if isinstance(event, ToolResult)):
            tool = {"operation.name": "execute_tool", "tool.name": result.name}
            emit(result.name, tool | {"tool.call.id": result.id}, [result], parent)


def _turns(events: Sequence[Event]) -> dict[tuple[str, str], list[Event]]:
    turns: dict[tuple[str, str], list[Event]] = defaultdict(list)
    for event in events:
        if isinstance(event, Message) and event.origin == "seat":
            turns[event.key, event.speaker].append(event)
        elif isinstance(event, ToolResult):
            turns[turn_of(event), event.seat].append(event)
        elif isinstance(event, Call | Retry | Response | Answer | Pass):
            turns[event.key, event.seat].append(event)
    return turns


def _chat(call: Call) -> dict[str, Any]:
    provider, model = _named(call)
    if call.purpose == "embedding":
        facts = {"operation.name": "embeddings", "provider.name": provider, "request.model": model}
        return facts | {"usage.input_tokens": call.usage.input_tokens}
    return {
        "operation.name": "chat",
        "provider.name": provider,
        "request.model": model,
        **{f"request.{name}": call.settings.get(name) for name in _SETTINGS},
        "response.finish_reasons": [call.finish],
        "usage.input_tokens": call.usage.input_tokens,
        "usage.cache_read.input_tokens": call.usage.cached_tokens,
        "usage.output_tokens": call.usage.output_tokens,
    }


def _named(call: Call) -> tuple[str, str]:
    provider, _, model = call.model.partition(":")
    return _PROVIDERS.get(provider, provider), model or provider


def _began(event: Event) -> float:
    return event.time - event.seconds if isinstance(event, Call | ToolResult) else event.time


def _error(last: Event) -> str | None:
    if isinstance(last, Pass):
        return last.cause
    if isinstance(last, ToolResult) and last.error:
        return "tool_error"
    return "failed" if isinstance(last, End) and last.status == "failed" else None
