"""The built-in tools' words for models, which are kept in descriptions.toml."""

import inspect
import tomllib
from collections.abc import Awaitable, Callable
from functools import cache
from importlib.resources import files
from typing import Any

from folkmoot.core.tool import Output, Tool, ToolContext


def note(key: str, **values: object) -> str:
    """A line that goes in a result."""
    text: str = _table()["notes"][key]
    return text.format(**values)


def built_in(function: Callable[..., Awaitable[Output]], **blanks: object) -> Tool:
    """The tool that calls `function(context, ...)`, described under the function's name."""
    from folkmoot.tools.parameters import Parameters

    words = _table()[function.__name__]
    shown = list(inspect.signature(function).parameters.values())[1:]
    parameters = Parameters(shown, words["parameters"])

    async def run(arguments: dict[str, Any], context: ToolContext) -> Output:
        return await function(context, **parameters.check(arguments))

    description = words["description"].format(**blanks)
    return Tool(function.__name__, description, parameters.schema, run, idempotent=True)


@cache
def _table() -> dict[str, Any]:
    return tomllib.loads(files("folkmoot.tools").joinpath("descriptions.toml").read_text("utf-8"))
