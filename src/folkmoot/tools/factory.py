"""From an entry in a seat's list of tools to the tools themselves."""

import inspect
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from importlib import import_module
from types import ModuleType
from typing import Any

from folkmoot.core.errors import InputError
from folkmoot.core.options import parse
from folkmoot.core.tool import Output, Tool, ToolContext, ToolError, Toolkit
from folkmoot.tools.environment import NotSetUp
from folkmoot.tools.names import distinct_wire_names
from folkmoot.tools.options import ToolOptions

Entry = str | Callable[..., Any] | Mapping[str, Any] | ToolOptions

_MODULES = {
    "calculator": "calculator",
    "python": "python",
    "web_search": "web.search",
    "read_page": "web.page",
    "files": "files",
    "mcp": "mcp.toolkit",
}


def open_toolkit(entry: Entry) -> Toolkit:
    """Check an entry. Nothing is started, read or contacted until the toolkit is called."""
    return _Toolkit(_options_of(entry))


def problems(entry: Entry) -> list[str]:
    """Why the entry would stop a run on this computer. It contacts nothing."""
    try:
        options = _options_of(entry)
        if check := getattr(_kind(options), "check", None):
            check(options)
    except NotSetUp as missing:
        return [] if options.optional else [str(missing)]
    except (InputError, ToolError) as error:
        return [str(error)]
    return []


def _options_of(entry: Entry) -> ToolOptions:
    if isinstance(entry, Mapping | ToolOptions):
        options = parse(ToolOptions, entry)
        for key in ("use", "search"):
            _check_function(getattr(options, key), key)
        return options
    if not (callable(entry) or (isinstance(entry, str) and entry)):
        raise InputError(f"a tool is a name, a function or a mapping, not {entry!r:.60}.")
    _check_function(entry)
    try:
        return ToolOptions(use=entry)
    except InputError as error:
        # A bare name has no key "use" for the path to point at.
        raise InputError(str(error)) from None


def _check_function(given: object, *path: str) -> None:
    if isinstance(given, str) and (":" in given or path == ("search",)):
        raise InputError(
            f'"{given}" is not a function. In Python, pass the function itself; in a scenario '
            "file, write file.py:function.",
            *path,
        )
    if inspect.isasyncgenfunction(given) or inspect.isgeneratorfunction(given):
        raise InputError("a tool returns its result, and cannot yield. Return a list.", *path)


def _kind(options: ToolOptions) -> ModuleType:
    """The module with the entry's `tools(options)`, and a `check(options)` if it needs setting up.

    For a function it has `tool_of` in place of `tools`. A check raises ToolError if the entry
    cannot work here, and contacts nothing.
    """
    module = _MODULES[options.use] if isinstance(options.use, str) else "functions"
    return import_module(f"folkmoot.tools.{module}")


@dataclass(frozen=True, slots=True)
class _Toolkit:
    options: ToolOptions

    async def __call__(self, context: ToolContext) -> Sequence[Tool]:
        options = self.options
        try:
            if callable(options.use):
                tools = [_kind(options).tool_of(options.use, context.application)]
            else:
                tools = await _kind(options).tools(options)
        except NotSetUp as missing:
            if not options.optional:
                raise
            context.warn(f"Going on without {options.name or options.use}. {missing}")
            return []
        tools = [_adjusted(tool, options) for tool in tools]
        names = distinct_wire_names([tool.name for tool in tools])
        return [replace(tool, name=name) for tool, name in zip(tools, names, strict=True)]


def _adjusted(tool: Tool, options: ToolOptions) -> Tool:
    name, description = options.name or tool.name, options.description or tool.description
    if options.use in ("files", "mcp"):
        name = "_".join(filter(None, (options.name, tool.name)))
        description = " ".join(filter(None, (options.description, tool.description)))

    async def run(arguments: dict[str, Any], context: ToolContext) -> Output:
        return (await tool.run(arguments, context)).redacted()

    return replace(
        tool,
        name=name,
        run=run,
        # On the wire, a name in another script is a mere code, so the description keeps it.
        description=description if name.isascii() else f"{name}: {description}".removesuffix(": "),
        approval=options.approval,
        idempotent=tool.idempotent if options.idempotent is None else options.idempotent,
        # The sandbox keeps time itself, so that code which runs too long still shows its output.
        timeout=tool.timeout if options.use == "python" else options.timeout or tool.timeout,
    )
