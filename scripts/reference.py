"""Write docs/reference.md from the signatures and docstrings of everything public.

Run it with `make reference`. tests/manual/test_python_reference.py fails when the page is stale,
or when `problems()` finds something undocumented.
"""

import ast
import copy
import inspect
import re
import textwrap
from collections.abc import Iterator
from dataclasses import dataclass, field, fields
from importlib import import_module
from itertools import pairwise
from pathlib import Path
from typing import Any

import docstring_parser

import folkmoot
from folkmoot import protocols

PAGE = Path(__file__).resolve().parents[1] / "docs" / "reference.md"
INTRODUCTION = """\
# Python reference

This page lists every public class and function. [Python](python.md) shows how to use them, and the
[glossary](glossary.md) explains the terms. The page is generated from the docstrings by
`make reference`, so make any change in the source.
"""

PUBLIC = {
    "folkmoot": folkmoot.__all__,
    "folkmoot.testing": ["ScriptedModel", "call"],
    "folkmoot.scenario": [
        *("load", "from_data", "Scenario", "estimate", "Estimate"),
        *("bundled", "starter", "json_schema"),
    ],
    "folkmoot.report": ["to_markdown", "to_html", "to_csv", "measures_to_csv", "to_memo", "spans"],
    "folkmoot.bench": ["run_bench", "tune"],
    "folkmoot.answers": ["extract_answer", "same_answer"],
    "folkmoot.models": ["open_embedder"],
}
MEMBERS = {
    "InputError": [],
    "Scenario": ["amended", "overridden", "options"],
    "ScriptedModel": ["requests"],
    "Work": [
        *("floor", "round", "members", "solver", "critics", "roles", "answer", "text"),
        *("execution", "advice", "kept", "cue", "solve", "review"),
    ],
}
"""The public members of classes that also have members for Folkmoot's own use."""
PROTOCOLS = {kind.__name__ for kind in protocols.PROTOCOLS.values()}
"""Their fields are public, and their methods are not."""
MADE_BY_FOLKMOOT = {"Floor", "Scene"}
"""Their constructors are not public."""

Function = ast.FunctionDef | ast.AsyncFunctionDef


@dataclass
class Value:
    """An argument, field, attribute or property."""

    name: str
    annotation: ast.expr | None
    description: str = ""
    default: ast.expr | None = None


@dataclass
class Section:
    """A class, function or method."""

    name: str
    docstring: str
    signature: str = ""
    arguments: list[Value] = field(default_factory=list)
    attributes: list[Value] = field(default_factory=list)


def page() -> str:
    """The text of the page."""
    parts = [INTRODUCTION]
    for module, names in PUBLIC.items():
        contents = ", ".join(f"[`{name}`](#{name.lower()})" for name in names)
        parts.append(f"- `{module}`: {contents}")
    for module in PUBLIC:
        parts.append(f"\n## `{module}`")
        parts += ["\n" + "\n\n".join(_paragraphs(section)) for section in _sections(module)]
    # Docstrings name the manual's pages by their paths.
    return re.sub(r"`?\bdocs/([\w-]+\.md)`?", r"[\1](\1)", "\n".join(parts)) + "\n"


def problems() -> list[str]:
    """Whatever is public and undocumented, or documented and not there."""
    return [
        problem
        for module in PUBLIC
        for section in _sections(module)
        for problem in problems_in(section)
    ]


def problems_in(section: Section) -> Iterator[str]:
    if not section.docstring:
        yield f"{section.name} has no docstring."
    described, arguments = _described(section), {each.name for each in section.arguments}
    for name in sorted(arguments - described.keys()):
        yield f"{section.name} leaves `{name}` out of its Args."
    for name in sorted(described.keys() - arguments):
        yield f"{section.name} has `{name}` in its Args, and no such argument."
    for value in section.attributes:
        if not value.description:
            yield f"{section.name}.{value.name} has no docstring."


def _sections(module: str) -> Iterator[Section]:
    for name in PUBLIC[module]:
        yield from sections_of(getattr(import_module(module), name))


def sections_of(thing: Any) -> list[Section]:
    """A function's section; or a class's, followed by one for each public method."""
    name, node = thing.__name__, _source(thing)
    if isinstance(node, Function):
        return [_function(name, node)]
    values: dict[str, Value] = {}
    methods: dict[str, Function] = {}
    for ancestor in reversed(thing.__mro__):
        if ancestor is thing or ancestor.__module__.startswith("folkmoot."):
            _collect(_source(ancestor), values, methods)
    own = Section(name, ast.get_docstring(node) or "")
    if "__init__" in methods and name not in MADE_BY_FOLKMOOT:
        own.arguments = _arguments(methods["__init__"])
        own.signature = f"{name}({_parameters(methods['__init__'])})"
    if name in MEMBERS:
        public = MEMBERS[name]
    elif name in PROTOCOLS:
        public = [each.name for each in fields(thing)]
    else:
        public = [each for each in (*values, *methods) if not each.startswith("_")]
    own.attributes = [values[each] for each in public if each not in methods]
    return [own, *(_function(f"{name}.{m}", methods[m]) for m in public if m in methods)]


def _source(thing: Any) -> Any:
    return ast.parse(textwrap.dedent(inspect.getsource(thing))).body[0]


def _collect(node: ast.ClassDef, values: dict[str, Value], methods: dict[str, Function]) -> None:
    """Add a class's own members to those of its ancestors."""
    for target, value in _assignments(node.body):
        if isinstance(target, ast.Name) and value.annotation:
            inherited = values.get(value.name, value)
            value.description = value.description or inherited.description
            values[value.name] = value
    for each in node.body:
        if not isinstance(each, Function):
            continue
        if {"property", "cached_property"} & {ast.unparse(mark) for mark in each.decorator_list}:
            values[each.name] = Value(each.name, each.returns, ast.get_docstring(each) or "")
        else:
            methods[each.name] = each
        if each.name == "__init__":
            # Only an attribute with a docstring is listed. The rest repeat the arguments.
            for _, value in _assignments(each.body):
                if value.description:
                    values[value.name] = Value(value.name, value.annotation, value.description)


def _assignments(body: list[ast.stmt]) -> Iterator[tuple[ast.expr, Value]]:
    """Each assignment's target, and a Value with the string under it."""
    for statement, following in pairwise([*body, None]):
        match statement:
            case ast.AnnAssign(target=target, annotation=annotation, value=default):
                pass
            case ast.Assign(targets=[target], value=default):
                annotation = None
            case _:
                continue
        value = Value(ast.unparse(target).removeprefix("self."), annotation, default=default)
        match following:
            case ast.Expr(value=ast.Constant(value=str(text))):
                value.description = text
        yield target, value


def _function(name: str, node: Function) -> Section:
    signature = f"{name}({_parameters(node)})"
    if node.returns:
        signature += f" -> {_type(node.returns)}"
    if isinstance(node, ast.AsyncFunctionDef):
        signature = f"async {signature}"
    return Section(name, ast.get_docstring(node) or "", signature, _arguments(node))


def _arguments(node: Function) -> list[Value]:
    given = node.args
    every = (*given.posonlyargs, *given.args, given.vararg, *given.kwonlyargs, given.kwarg)
    return [Value(a.arg, a.annotation) for a in every if a and a.arg not in ("self", "cls")]


def _parameters(node: Function) -> str:
    """The parameters and their defaults, without types, which the list of arguments has."""
    bare = copy.deepcopy(node.args)
    for each in ast.walk(bare):
        if isinstance(each, ast.arg):
            each.annotation = None
    return re.sub(r"^(self|cls)\b(, )?", "", ast.unparse(bare))


def _type(annotation: ast.expr) -> str:
    """An annotation as it was written, without the quotes of a forward reference."""
    return (
        str(annotation.value) if isinstance(annotation, ast.Constant) else ast.unparse(annotation)
    )


def _parsed(section: Section) -> docstring_parser.Docstring:
    # The first newline keeps the parser from taking the indentation off a leading example.
    return docstring_parser.parse("\n" + section.docstring, docstring_parser.DocstringStyle.GOOGLE)


def _described(section: Section) -> dict[str, str]:
    """One line of Args may describe several arguments, as in `seed, store: As for open.`"""
    params = _parsed(section).params
    return {
        name.lstrip("*"): p.description or "" for p in params for name in p.arg_name.split(", ")
    }


def _paragraphs(section: Section) -> Iterator[str]:
    parsed, described = _parsed(section), _described(section)
    yield f"{'####' if '.' in section.name else '###'} `{section.name}`"
    if section.signature:
        yield f"`{section.signature}`"
    if prose := re.split(
        r"^(?:Args|Returns|Yields|Raises|Examples?):$", section.docstring, flags=re.M
    )[0].strip():
        yield prose
    if section.arguments:
        yield "Arguments:"
        yield "\n".join(_item(each, described.get(each.name, "")) for each in section.arguments)
    if section.attributes:
        yield "Keyword arguments:" if section.name in PROTOCOLS else "Attributes:"
        yield "\n".join(
            _item(each, each.description, default=section.name in PROTOCOLS)
            for each in section.attributes
        )
    if returns := parsed.returns:
        # The parser takes any words before a colon for a type.
        words = ": ".join(filter(None, [returns.type_name, returns.description]))
        yield f"{'Yields' if returns.is_generator else 'Returns'}: {_one_line(words)}"
    for error in parsed.raises:
        yield f"Raises `{error.type_name}`: {_one_line(error.description or '')}"
    for example in parsed.examples:
        yield f"```python\n{example.description}\n```"


def _item(value: Value, description: str, *, default: bool = False) -> str:
    facts = [f"`{_type(value.annotation)}`"] if value.annotation else []
    if default and value.default and not isinstance(value.default, ast.Call):
        facts.append(f"default `{ast.unparse(value.default)}`")
    aside = f" ({', '.join(facts)})" if facts else ""
    return f"- `{value.name}`{aside}: {_one_line(description)}".rstrip()


def _one_line(text: str) -> str:
    return " ".join(text.split())


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8", newline="\n")
