"""What a tool call returns. Whatever is wrong with a run comes before its result."""

from collections.abc import Sequence
from dataclasses import asdict

from mcp.types import CallToolResult, TextContent

from folkmoot.cli.resume_hint import resume_hints
from folkmoot.core.events import End, Event
from folkmoot.core.secrets import json_without_keys, redact, without_keys
from folkmoot.report.caveats import caveats
from folkmoot.report.text import as_text
from folkmoot.report.usage import usage_in_words

_STOPS = {
    "failed": "[Failed] The run gave no result.",
    "limit": "[Incomplete] The run stopped at a limit.",
    "waiting": "[Incomplete] The run is waiting for a person.",
    "interrupted": "[Incomplete] The run was interrupted.",
}


def refusal(text: str) -> CallToolResult:
    return CallToolResult(content=[TextContent(text=redact(text))], is_error=True)


def outcome_of(events: Sequence[Event], end: End, kept: Sequence[str]) -> CallToolResult:
    """It is an error unless the run has finished and lacks nothing. `kept` are a resume's flags."""
    reason, lacking = redact(end.reason), list(map(str, caveats(end)))
    faults = [f"{_STOPS[end.status]} {reason}"] if end.status in _STOPS else []
    faults += [f"[Incomplete] {line}" for line in lacking]
    result = "" if end.result is None else as_text(end.result)
    if faults and result:
        faults.append("The result, as far as it goes:")
    record = [f"Run {end.run}: {usage_in_words(end.usage)}", *resume_hints(events, end, [], kept)]
    text = "\n\n".join(filter(None, ("\n".join(faults), result, "\n".join(record))))
    facts = {
        "complete": not faults,
        "status": end.status,
        "reason": reason,
        "caveats": lacking,
        "gaps": end.gaps,
        "run_id": end.run,
        "usage": asdict(end.usage),
        "result": end.result,
    }
    return CallToolResult(
        content=[TextContent(text=without_keys(text))],
        structured_content=json_without_keys(facts),
        is_error=bool(faults),
    )
