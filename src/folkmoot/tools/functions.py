"""Any Python function as a tool."""

import inspect
import typing
from collections.abc import Callable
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
    return _Function(options.use, None).tool


def tool_of(function: Callable[..., Any], application: Any) -> Tool:
    """`application` is the conversation's `context`, or None if it has none."""
    made = _Function(function, application)
    if application is None and made.context and made.context.default is made.context.empty:
        raise ToolError(
            f'"{made.tool.name}" asks for `context`, and the conversation has none. Pass context= '
            "to it. If the model is to give that argument, rename it."
        )
    return made.tool


class _Function:
    def __init__(self, function: Callable[..., Any], application: Any) -> None:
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
                each.replace(annotation=_type_of(each, inner))
                for each in signature.parameters.values()
                if each.name not in self._fixed
            ]
            self.context = next((p for p in self._parameters if _is_context(p, application)), None)
            shown = [p for p in self._parameters if not _is_workspace(p) and p is not self.context]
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
            if self.context:
                given = context.application
                values["context"] = self.context.default if given is None else given
            leading = [values.pop(p.name) for p in self._parameters if p.kind is p.POSITIONAL_ONLY]
            return output_of(await context.call_user(partial(self._function, *leading, **values)))
        except Exception as error:
            message = explain(error)
            raise ToolError(message.replace(str(folder), ".") if folder else message) from error


def _type_of(parameter: inspect.Parameter, function: Any) -> Any:
    try:
        return _resolved(parameter.annotation, function)
    except NameError:
        # An application's own class is often imported only for type checkers.
        if parameter.name == "context":
            return object
        raise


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


def _is_context(parameter: inspect.Parameter, application: Any) -> bool:
    """`context: str` usually means surrounding text, which is the model's to give."""
    variadic = parameter.kind in (parameter.VAR_KEYWORD, parameter.VAR_POSITIONAL)
    if parameter.name != "context" or variadic:
        return False
    kind = parameter.annotation
    kind = typing.get_args(kind)[0] if typing.get_origin(kind) is typing.Annotated else kind
    return isinstance(application, str) or kind not in (str, str | None)


def _mentions_passage(annotation: Any) -> bool:
    if isinstance(annotation, str):
        return Passage.__name__ in annotation
    return annotation is Passage or any(map(_mentions_passage, typing.get_args(annotation)))
