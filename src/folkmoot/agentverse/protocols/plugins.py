"""A user's own parser, in a file that was written for AgentVerse and needs no change.

The file's imports of that package are answered for this one module, so nothing of that name
enters `sys.modules`.
"""

import builtins
import inspect
import json
import logging
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from types import ModuleType, SimpleNamespace
from typing import Any, NamedTuple

from folkmoot.agentverse.protocols.labels import ParsedReply, ParserContext, ParserError
from folkmoot.agentverse.protocols.parsers import PASS_MARK, Options
from folkmoot.core.codec import as_json
from folkmoot.core.errors import InputError

Importer = Callable[[str, Path, Mapping[str, Any]], ModuleType]
"""Imports a file from a folder, as a module that starts with the given names."""

_NAMES = "_parser_names"
_LARGEST = 1_000_000
_UNIMPORTED = (
    *("output_parser_registry", "OutputParser", "OutputParserError", "LLMResult"),
    *("AgentAction", "AgentFinish"),
)


class _Parser:
    def __init__(self, **options: Any) -> None:
        vars(self).update(options)


class _Reply(str):
    """Some parsers take the text, and some an object that holds it, which they may edit."""

    content: Any
    metadata: dict[str, Any]
    function_name = ""
    function_arguments = None

    def __new__(cls, content: str = "", **fields: Any) -> "_Reply":
        reply = super().__new__(cls, content)
        vars(reply).update({"content": str(content), "metadata": {}} | fields)
        return reply


class _Finish(NamedTuple):
    return_values: Any
    log: str = ""


class _Action(NamedTuple):
    tool: str
    tool_input: Any
    log: str = ""


class _Criticism(NamedTuple):
    is_agree: bool
    criticism: str = ""
    sender_agent: Any = None


def _register(name: str) -> Callable[[Any], Any]:
    def mark(parser: Any) -> Any:
        setattr(parser, _NAMES, (*vars(parser).get(_NAMES, ()), name))
        return parser

    return mark


_OFFERED = SimpleNamespace(
    OutputParser=_Parser,
    OutputParserError=type("OutputParserError", (Exception,), {}),
    LLMResult=_Reply,
    AgentFinish=_Finish,
    AgentAction=_Action,
    AgentCriticism=_Criticism,
    output_parser_registry=SimpleNamespace(register=_register),
    logger=logging.getLogger("folkmoot"),
    get_logger=lambda: logging.getLogger("folkmoot"),
)
vars(_OFFERED).update(dict.fromkeys(("parser", "output_parser", "utils", "llms", "base"), _OFFERED))


def _import(name: str, scope: Any = None, own: Any = None, names: Any = (), level: int = 0) -> Any:
    if level or (name.partition(".")[0] != "agentverse" and name != "langchain.schema"):
        return builtins.__import__(name, scope, own, names, level)
    for wanted in names or ():
        if wanted != "*" and not hasattr(_OFFERED, wanted):
            raise ImportError(
                f"{name}.{wanted} has no counterpart here. Remove it from the import."
            )
    return _OFFERED


def find(name: str, folder: Path) -> str | None:
    """`file.py:name`, for the file in `folder` that registers or defines it. It runs nothing."""
    plain = re.escape(name)
    sign = re.compile(rf"""register\(\s*(?:name\s*=\s*)?["']{plain}["']|^def {plain}\(""", re.M)
    for file in sorted(folder.glob("*.py")):
        try:
            with file.open(encoding="utf-8-sig", errors="replace") as source:
                if sign.search(source.read(_LARGEST)):
                    return f"{file.name}:{name}"
        except OSError:
            continue
    return None


def loaded(
    reference: str, folder: Path, importer: Importer
) -> Callable[[str, Options, ParserContext], ParsedReply]:
    file, _, name = reference.partition(".py:")
    scope: dict[str, Any] = {"__builtins__": vars(builtins) | {"__import__": _import}}
    # Tutorials use these without importing them.
    scope |= {key: getattr(_OFFERED, key) for key in _UNIMPORTED}
    defined = vars(importer(f"{file}.py", folder, scope))
    marked = (v for v in defined.values() if name in getattr(v, "__dict__", {}).get(_NAMES, ()))
    if not callable(found := next(marked, defined.get(name))):
        raise InputError(f'{file}.py registers no parser "{name}". Register or define it there.')
    if isinstance(found, type) and not hasattr(found, "parse"):
        raise InputError(f"{found.__name__} in {file}.py has no parse(self, output). Add it.")

    def parser(text: str, options: Options, turn: ParserContext) -> ParsedReply:
        try:
            parse = found(**options).parse if isinstance(found, type) else found
            # The prisoners' form takes the agent and the environment first.
            three = len(inspect.signature(parse).parameters) == 3
            reply = _Reply(text)
            parsed = parse(turn, turn, reply) if three else parse(reply)
            added = (parsed if isinstance(parsed, _Reply) else reply).metadata
            return replace(_reading(parsed, text), metadata=as_json(dict(added)))
        except Exception as error:
            raise ParserError("own", problem=f"{type(error).__name__}: {error!s:.120}") from None

    return parser


def _reading(parsed: object, text: str) -> ParsedReply:
    match parsed:
        case _Reply():
            return ParsedReply(str(parsed.content or ""))
        case None | str():
            return ParsedReply(str(parsed or ""))
        case _Finish(values) | (Mapping() as values) if isinstance(values, Mapping):
            return _reading(values["output"], text)
        case _Action(tool, given):
            return ParsedReply(
                given if isinstance(given, str) else json.dumps(given), tool=str(tool)
            )
        case _Criticism(agree, reason):
            return ParsedReply(str(reason or ""), agree=bool(agree))
        case (bool(accepted), str(advice)):
            return ParsedReply(advice, scores={"Score": int(accepted)}, accepted=accepted)
        case ([*marks], str(advice)) if marks:
            scores = {str(number): float(str(mark)) for number, mark in enumerate(marks, 1)}
            return ParsedReply(advice, scores=scores, accepted=min(scores.values()) >= PASS_MARK)
        case Sequence():
            return ParsedReply(text, items=tuple(map(_item, parsed)))
    raise TypeError(f"the parser returned {parsed!r:.60}, and not text or an AgentFinish")


def _item(role: Any) -> str:
    return f"{role['name']} - {role['description']}" if isinstance(role, Mapping) else str(role)
