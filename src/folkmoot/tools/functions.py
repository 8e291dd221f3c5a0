"""Any Python function as a tool."""

import inspect
import typing
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import docstring_parser
from pydantic import PydanticUserError

from folkmoot.core.passages import Passage
from folkmoot.core.tool import Output, Tool, ToolContext, ToolError
from folkmoot.tools.environment import explain
from folkmoot.tools.options import ToolOptions
from folkmoot.tools.parameters import Parameters
from folkmoot.tools.returns import output_of


def check(options: ToolOptions) -> Tool:
    assert callable(options.use)
    return _Function(options.use).tool


async def tools(options: ToolOptions) -> Sequence[Tool]:
    return [check(options)]


class _Function:
    def __init__(self, function: Callable[..., Any]) -> None:
        self._function = inner = function
        # What a partial has fixed, a key perhaps, is not the model's to see or to change.
        self._fixed: dict[str, Any] = {}
        while isinstance(inner, partial):
            self._fixed, inner = {**inner.keywords, **self._fixed}, inner.func
        name = getattr(inner, "__name__", type(inner).__name__).strip("<>")
        if (
            not (inspect.isroutine(inner) or inspect.isclass(inner))
            and type(inner).__call__.__doc__
        ):
            text = inspect.getdoc(type(inner).__call__)
        else:
            text = inspect.getdoc(inner)
        described = docstring_parser.parse(text or "")
        notes = {each.arg_name: each.description or "" for each in described.params}
        try:
            signature = inspect.signature(function)
            self._parameters = [
                each.replace(annotation=_resolved(each.annotation, inner))
                for each in signature.parameters.values()
                if each.name not in self._fixed
            ]
            shown = [each for each in self._parameters if not _is_workspace(each)]
            self._checker = Parameters(shown, notes)
        except (PydanticUserError, NameError, TypeError, ValueError) as error:
            raise ToolError(
                f'"{name}" cannot be a tool: {str(error).splitlines()[0].split(". ")[0]}. Give its '
                "parameters types that JSON can hold, defined at the top level of its module."
            ) from None
        self.tool = Tool(
            name,
            (described.description or "").strip(),
            self._checker.schema,
            self._run,
            cites=_mentions_passage(signature.return_annotation),
        )

    async def _run(self, arguments: dict[str, Any], context: ToolContext) -> Output:
        folder = None
        try:
            values = self._checker.check(arguments)
            values = {name: value for name, value in values.items() if name not in self._fixed}
            if any(map(_is_workspace, self._parameters)):
                values["workspace"] = folder = context.workspace()
            leading = [values.pop(p.name) for p in self._parameters if p.kind is p.POSITIONAL_ONLY]
            return output_of(await context.call_user(partial(self._function, *leading, **values)))
        except Exception as error:
            message = explain(error)
            raise ToolError(message.replace(str(folder), ".") if folder else message) from error


def _resolved(annotation: Any, function: Any) -> Any:
    """One at a time, so that a return type imported only for type checkers does no harm."""
    if inspect.isclass(function):
        scope = vars(inspect.getmodule(function))
    else:
        source = inspect.unwrap(function)
        source = source if inspect.isroutine(source) else type(source).__call__
        scope = getattr(source, "__globals__", {})
    holder = SimpleNamespace(__annotations__={"it": annotation})
    return typing.get_type_hints(holder, scope, include_extras=True)["it"]


def _is_workspace(parameter: inspect.Parameter) -> bool:
    return parameter.name == "workspace" and parameter.annotation in (Path, Path | None)


def _mentions_passage(annotation: Any) -> bool:
    if isinstance(annotation, str):
        return Passage.__name__ in annotation
    return annotation is Passage or any(map(_mentions_passage, typing.get_args(annotation)))
