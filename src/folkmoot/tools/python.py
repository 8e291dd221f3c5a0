"""The `python` tool."""

import asyncio
import re
import textwrap
from collections.abc import Sequence
from dataclasses import replace

from folkmoot.core.tool import Output, Tool, ToolContext, ToolError
from folkmoot.tools.descriptions import built_in, note
from folkmoot.tools.options import ToolOptions
from folkmoot.tools.sandbox import Sandbox, choose_sandbox, run_python
from folkmoot.tools.sandbox.choice import MEGABYTES, SECONDS

_FENCED = re.compile(r"```\w*[ \t]*\r?\n(.*)```", re.DOTALL)
_QUEUE_SECONDS = 120
"""How long a call may wait for a free processor, on top of its own time."""


def check(options: ToolOptions) -> Sandbox:
    return choose_sandbox(options.sandbox or "auto")


async def tools(options: ToolOptions) -> Sequence[Tool]:
    sandbox = await asyncio.to_thread(check, options)
    seconds, megabytes = options.timeout or SECONDS, options.memory or MEGABYTES

    async def python(context: ToolContext, code: str) -> Output:
        code = _unwrapped(code)
        outcome = await run_python(code, seconds=seconds, megabytes=megabytes, sandbox=sandbox)
        printed = [outcome.output.rstrip(), note("output_cut") if outcome.cut else ""]
        if outcome.status == "ok":
            return Output("\n".join(filter(None, [*printed, outcome.value])) or note("no_output"))
        # The cause comes first, since a result that is too long loses its end.
        cause = note(outcome.status, seconds=seconds, megabytes=megabytes)
        lines = [cause, outcome.error, *([note("printed"), *printed] if printed[0] else [])]
        raise ToolError("\n".join(filter(None, lines)))

    tool = built_in(python, seconds=seconds, language=note(sandbox))
    return [replace(tool, timeout=seconds + _QUEUE_SECONDS)]


def _unwrapped(code: str) -> str:
    """Models often give code as they would in a speech: in a fence, or indented."""
    if fenced := _FENCED.fullmatch(code.strip()):
        code = fenced[1]
    return textwrap.dedent(code) if code.lstrip("\r\n").startswith((" ", "\t")) else code
