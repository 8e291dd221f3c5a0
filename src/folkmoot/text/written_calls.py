"""Reads tool calls that a model wrote as text, in the markup of its chat template."""

import ast
import json
import re
import warnings
from collections.abc import Callable
from functools import cache
from typing import Any, NamedTuple


def on_demand(pattern: str, flags: int = 0) -> Callable[[], re.Pattern[str]]:
    """A pattern that is compiled at its first use: these are slow to, and most runs need none."""
    return cache(lambda: re.compile(pattern, flags))


MOST_IN_A_REPLY = 64

_NAME = r"([\w.-]{1,80}+)"
_DSML = r"(?:[|｜‖]{1,2}DSML[|｜‖]{1,2} ?)"
_SECTION = rf"(?:(?:\w{{1,12}}:)?tool_calls?|function_calls?|TOOLCALL|{_DSML}\w{{0,12}}calls)>"
_FORMAT = r"(?:analysis|commentary)? ?(?:<\|constrain\|>)?(?:json|code)?"

# What starts a call and names its tool. The arguments follow.
_HEADS = (
    rf"<function={_NAME}>",  # Qwen, Llama, Seed
    rf'<{_DSML}?invoke name="{_NAME}">',  # DeepSeek, MiniMax
    # DeepSeek, Kimi
    rf"<[|｜]tool[_▁]call[_▁]begin[|｜]>\s{{0,16}}(?:function<｜tool▁sep｜>)?{_NAME}(?::\d+)?"
    r"(?:\s*(?:<｜tool▁sep｜>|<\|tool_call_argument_begin\|>))?",
    rf"(?:<\|tool_call>|<start_function_call>)call:{_NAME}",  # Gemma
    rf"\[TOOL_CALLS\]{_NAME}(?=[\[{{])(?:\[CALL_ID\]\w+)?(?:\[ARGS\])?",  # Mistral
    rf"<tool_call>\s{{0,16}}{_NAME}(?=\s{{0,16}}(?:[<{{]|\Z))",  # GLM
    rf"to=functions\.{_NAME} ?{_FORMAT}(?:<\|message\|>|(?=\s{{0,16}}\{{))",  # gpt-oss
)
# What stands before one call or several. The tag alone, in a sentence, is only spoken of.
_OPENERS = (
    rf"(?:<{_SECTION}|\[TOOL_CALLS\])(?=\s{{0,16}}(?:[{{\[<]|```|[\w.]{{1,80}}\(|\Z))",
    r"<[|｜]tool[_▁]calls?[_▁](?:section_)?(?:begin|start)[|｜]>",
    r"<\|(?:python_tag|tool_call|START_ACTION)\|>|<\|tool_call>",
)
CLOSER = (
    rf"</{_SECTION}|</function>|</{_DSML}?invoke>|<tool_call\|>|<end_function_call>"
    r"|<[|｜]tool[_▁]calls?[_▁](?:section_)?end[|｜]>|<\|(?:call|eom_id|END_ACTION)\|>"
    r"|\[/TOOL_CALLS\]"
)
START = "|".join(_HEADS + _OPENERS)

_HEAD = on_demand(rf"\s*+(?:{'|'.join(_HEADS)})")
_OPENER = on_demand(rf"\s*+(?:{'|'.join(_OPENERS)})")
_CLOSER = on_demand(rf"(?:[\s}}\]]|```)*+(?:{CLOSER})")
# The end of reasoning counts too, or a broken call inside it would hide that it was reasoning.
_STOP = on_demand(
    rf"{CLOSER}|(?i:</(?:\w+:)?(?:think|thought|reasoning)|\[/THINK|◁/think|<\|end[_|])"
    r"|<channel\|>|<\|(?:start|eot_id|im_end)\|>|assistantfinal|\Z"
)
_JSON = re.compile(r"[\s;,]*+(?:```(?:json)?\s*+)?(?=\{|\[\s*\{)")
_PARAMETER = on_demand(
    rf'\s*+(?:<{_DSML}?parameter(?:=| name=")([^">\n]{{1,80}})"?(?: string="(\w+)")?>'
    r"|<arg_key>([^<]{1,80})</arg_key>\s*<arg_value>)\n?(.*?)\n?"
    rf"(?:(</{_DSML}?parameter>|</arg_value>|(?=\n<parameter=|</function>))|\Z)",
    re.DOTALL,
)
# Gemma leaves keys bare, and has a token of its own for a quotation mark.
_GEMMA = re.compile(r'(<\|"\|>|<escape>)(.*?)\1|"(?:\\.|[^"\\])*+"?|([\w-]++)(\s*:)?', re.DOTALL)
_NAMED = re.compile(r"""["'](?:tool_)?name["']\s*:\s*["']([\w.-]+)""")
_NAME_KEYS = ("name", "tool_name", "tool")
_ARGUMENT_KEYS = ("arguments", "parameters", "args")
_CALL_KEYS = {*_NAME_KEYS, *_ARGUMENT_KEYS, "type", "id", "tool_call_id"}
_DECODER = json.JSONDecoder(strict=False)
_UNREADABLE = (ValueError, TypeError, SyntaxError, RecursionError, MemoryError)


class WrittenCall(NamedTuple):
    name: str
    arguments: str
    """JSON if they could be read, and otherwise as they were written."""


def read_calls(text: str, at: int, name: str = "") -> tuple[list[WrittenCall], int]:
    """The calls whose markup starts at `at`, and where it ends.

    With a `name`, the tool is known already and its arguments start there. A call that cannot be
    read is still returned, so that its author is told what is wrong with it.
    """
    calls: list[WrittenCall] = []
    due = is_open = False
    while len(calls) < MOST_IN_A_REPLY:
        if not name and (head := _HEAD().match(text, at)):
            name, at = next(filter(None, head.groups())), head.end()
        if name:
            arguments, at = _arguments(text, at)
            calls.append(_call(name, arguments))
            name, due, is_open = "", False, False
        elif tag := _OPENER().match(text, at) or _CLOSER().match(text, at):
            at = tag.end()
            due = is_open = tag.re is _OPENER()
        elif due or (is_open and _JSON.match(text, at)):
            found, at = _whole_calls(text, at)
            calls += found
            due = False
        else:
            return calls, at
    return calls[:MOST_IN_A_REPLY], len(text)


def bare_calls(speech: str) -> list[WrittenCall]:
    """The calls in a reply that is nothing but their JSON. The names may be of no tool."""
    values: list[Any] = []
    at = 0
    if speech.startswith(("{", "[")):
        while len(values) < MOST_IN_A_REPLY and (found := _json_at(speech, at)):
            value, at = found
            values += value if isinstance(value, list) else [value]
    entries = list(map(_unwrapped, values))
    if speech[at:].strip() or not all(
        entry.keys() <= _CALL_KEYS and entry.keys() & _ARGUMENT_KEYS for entry in entries
    ):
        return []
    return list(map(_from_json, entries[:MOST_IN_A_REPLY]))


def _arguments(text: str, at: int) -> tuple[Any, int]:
    if found := _json_at(text, at):
        return found
    values, start = {}, at
    while parameter := _PARAMETER().match(text, at):
        key, is_text, glm_key, value, closed = parameter.groups()
        at = parameter.end()
        if closed is None:
            # Half of a value, such as a file's text, must not pass for all of it.
            return text[start:], at
        typed = _loaded(value) if is_text == "false" else None
        values[(key or glm_key).strip()] = value if typed is None else typed
    if values:
        return values, at
    written, at = _up_to_stop(text, at)
    return _loaded(_GEMMA.sub(_requoted, written)) or _literal(written) or written, at


def _whole_calls(text: str, at: int) -> tuple[list[WrittenCall], int]:
    """Calls that hold their own names: JSON, or Python's `[add(a=1)]`."""
    if found := _json_at(text, at):
        value, at = found
    else:
        written, at = _up_to_stop(text, at)
        if not (value := _literal(written) or _python_calls(written)):
            named = _NAMED.search(written)
            return [_call(named[1] if named else "", written)], at
    entries = value if isinstance(value, list) else [value]
    return [_from_json(_unwrapped(entry)) for entry in entries], at


def _python_calls(written: str) -> list[dict[str, Any]]:
    try:
        tree = _expression(written)
        calls = []
        for node in tree.elts if isinstance(tree, ast.List) else [tree]:
            if not isinstance(node, ast.Call) or node.args:
                return []
            values = {str(each.arg): ast.literal_eval(each.value) for each in node.keywords}
            name = ast.unparse(node.func).removesuffix(".call")
            calls.append({"name": name, "arguments": json.loads(json.dumps(values))})
    except _UNREADABLE:
        return []
    return calls


def _unwrapped(value: Any) -> dict[str, Any]:
    if not isinstance(value, dict):
        return {}
    inner = value.get("function", value.get("call"))
    return inner if isinstance(inner, dict) else value


def _from_json(entry: dict[str, Any]) -> WrittenCall:
    name = next((entry[key] for key in _NAME_KEYS if key in entry), "")
    return _call(str(name), next((entry[key] for key in _ARGUMENT_KEYS if key in entry), None))


def _call(name: str, arguments: Any) -> WrittenCall:
    # The name goes back to the service in the next prompt, which takes only these characters.
    name = re.sub(r"[^A-Za-z0-9_-]", "_", name.removeprefix("functions."))[:64] or "unnamed"
    if not isinstance(arguments, str):
        arguments = json.dumps(arguments or {}, ensure_ascii=False)
    return WrittenCall(name, arguments or "{}")


def _json_at(text: str, at: int) -> tuple[Any, int] | None:
    start = _JSON.match(text, at)
    try:
        return _DECODER.raw_decode(text, start.end()) if start else None
    except _UNREADABLE:
        return None


def _up_to_stop(text: str, at: int) -> tuple[str, int]:
    stop = _STOP().search(text, at)
    assert stop
    return text[at : stop.start()].strip(), stop.start()


def _loaded(written: str) -> Any:
    try:
        return _DECODER.decode(written)
    except _UNREADABLE:
        return None


def _literal(written: str) -> Any:
    """A dict or a list in Python's spelling."""
    try:
        return json.loads(json.dumps(ast.literal_eval(_expression(written))))
    except _UNREADABLE:
        return None


def _expression(written: str) -> ast.expr:
    # The parser would print its warnings about a model's text on the user's terminal.
    with warnings.catch_warnings(action="ignore"):
        return ast.parse(written, mode="eval").body


def _requoted(piece: re.Match[str]) -> str:
    if piece[1]:
        return json.dumps(piece[2])
    return f'"{piece[3]}":' if piece[4] else piece[0]
