"""Reads a YAML or JSON file into a tree, and says in plain words what is wrong with its syntax."""

import json
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from folkmoot.core.codec import valid_text
from folkmoot.core.conforming import TOO_DEEP, Bare
from folkmoot.core.decoding import decoded
from folkmoot.core.errors import InputError
from folkmoot.core.secrets import KEY_SHAPE
from folkmoot.scenario.importing import may_alias_ahead
from folkmoot.scenario.tree import Builder, Items, Misprint, Table, line_of

MOST_BYTES = 10_000_000

_JSON_TOKEN = re.compile(r'"(?:[^"\\]++|\\.)*+"|[\[\]{}\n]|[^\s,:\[\]{}]+')
_CORE_TAG = re.compile(r"tag:yaml.org,2002:(str|int|float|bool|null|seq|map)")
_KEY = r"[ -]*[a-z_]+"
_SLIPS = {
    rf"{_KEY} *：": 'this key ends in a full-width colon "：". Write ":" and a space.',
    rf"{_KEY}:[\u3000\xa0]": "a full-width or no-break space follows the colon. Use a plain one.",
    "```": "this line is a Markdown fence. Remove it, and the one at the end.",
    rf"{_KEY}:[^\s/]": 'a key needs a space after its colon, as in "name: Ada".',
    r"[ -]*[\u3000\xa0]": "this line is indented with a full-width or no-break space. Use spaces.",
}
_QUOTE_IT = 'If the text holds ": " or braces, or starts with a symbol, put it in quotes.'


@dataclass(frozen=True, slots=True)
class YamlFile:
    name: str
    text: str
    tree: Any

    def blame(self, error: InputError, path: Sequence[str | int]) -> InputError:
        made = _located(self.name, line_of(self.tree, path), str(error))
        made.place = tuple(path)
        return made

    def blame_shape(self, error: InputError) -> InputError:
        """As `blame`, but a slip of the keyboard on that line is the likelier cause."""
        line = line_of(self.tree, error.path)
        slip = _slip(self.text, [line])
        return _located(self.name, slip.line, str(slip)) if slip else self.blame(error, error.path)


def read(path: Path, name: str) -> YamlFile:
    try:
        with path.open("rb") as file:
            raw = file.read(MOST_BYTES + 1)
    except OSError as error:
        raise InputError(f"{name}: cannot be read: {error.strerror}.") from None
    return parsed(raw, name, path.suffix.lower())


def parsed(raw: bytes, name: str, suffix: str) -> YamlFile:
    if len(raw) > MOST_BYTES:
        raise InputError(
            f"{name}: the file is larger than {MOST_BYTES // 10**6} MB, which is the limit. For "
            'many similar seats, use "count".'
        )
    try:
        text = decoded(raw)
        return YamlFile(name, text, tree_of(text, suffix))
    except UnicodeDecodeError as error:
        line = raw.count(b"\n", 0, error.start) + 1
        message = "this is not text in a known encoding. Save the file as UTF-8."
        raise _located(name, line, message) from None
    except Misprint as misprint:
        raise _located(name, misprint.line, str(misprint)) from None


def _located(name: str, line: int, message: str) -> InputError:
    """It has no path, so nothing locates it again. It may quote a key put in the wrong place."""
    return InputError(f"{name}:{line}: {KEY_SHAPE.sub('[hidden]', message)}")


def tree_of(text: str, suffix: str = "") -> Any:
    """What the text says. Raises Misprint."""
    tree = None
    if text.strip() and (suffix == ".json" or text.lstrip().startswith("{")):
        try:
            tree = _from_json(text)
        except json.JSONDecodeError as error:
            if suffix == ".json":
                raise _json_misprint(text, error) from None
    tree = _from_yaml(text) if tree is None else tree
    if tree == "":
        raise Misprint(1, 'the file is empty. A scenario needs "topic" and "agents".')
    return tree


def _from_json(text: str) -> Any:
    try:
        json.loads(text, parse_int=str)
    except RecursionError:
        raise Misprint(1, TOO_DEEP) from None
    # The standard parser has vouched for the syntax, but it keeps neither lines nor spellings.
    builder, line = Builder(), 1
    for token in _JSON_TOKEN.findall(text):
        if token == "\n":
            line += 1
        elif token in ("{", "["):
            builder.begin(Table() if token == "{" else Items(), line)
        elif token in ("}", "]"):
            builder.end()
        else:
            builder.scalar(valid_text(json.loads(token)) if token[0] == '"' else Bare(token), line)
    return builder.tree


def _json_misprint(text: str, error: json.JSONDecodeError) -> Misprint:
    if slip := _slip(text, [error.lineno]):
        return slip
    before, found = text[: error.pos].rstrip(), text[error.pos : error.pos + 1]
    if before.endswith(",") and found in ("]", "}"):
        return Misprint(before.count("\n") + 1, "JSON allows no comma after the last item.")
    cause = error.msg.removesuffix(" at").removesuffix(" starting")
    advice = ""
    if found in ("/", "#"):
        advice = " JSON has no comments; a YAML file may."
    elif not found.isascii():
        advice = f" Replace {found!r} with plain punctuation."
    where = f"this is not valid JSON at column {error.colno}"
    return Misprint(error.lineno, f"{where}: {cause[0].lower()}{cause[1:]}.{advice}")


def _from_yaml(text: str) -> Any:
    from ruamel.yaml import YAML
    from ruamel.yaml.error import MarkedYAMLError
    from ruamel.yaml.reader import ReaderError

    builder, line = Builder(), 1

    def events() -> Iterator[Any]:
        # A mistyped key is read as a scalar, and the parser fails only on a later line.
        nonlocal line
        for event in YAML(typ="safe", pure=True).parse(text):
            if type(event).__name__ == "ScalarEvent":
                line = event.start_mark.line + 1
            yield event

    try:
        for event in _anchors_first(list(events())) if may_alias_ahead(text) else events():
            _build(builder, event, event.start_mark.line + 1)
    except ReaderError as error:
        line = text.count("\n", 0, error.position) + 1
        message = f"the control character U+{error.character:04X} is not allowed. Remove it."
        raise Misprint(line, message) from None
    except MarkedYAMLError as error:
        raise _yaml_misprint(text, error, line) from None
    except (AssertionError, ValueError, OverflowError):
        # What the parser raises for an unknown %YAML version, or an escape beyond Unicode.
        raise Misprint(line, "this is not valid YAML 1.2. Check escapes and directives.") from None
    return builder.tree


def _anchors_first(events: list[Any]) -> Iterator[Any]:
    """An alias that comes before its anchor is replaced, the first time, by what is anchored."""
    spans, opened = dict[str, range](), list[int]()
    for at, event in enumerate(events):
        kind = type(event).__name__
        if kind.endswith("StartEvent"):
            opened.append(at)
        elif kind != "AliasEvent":
            start = opened.pop() if kind.endswith("EndEvent") else at
            if anchor := getattr(events[start], "anchor", None):
                spans.setdefault(anchor, range(start, at + 1))
    pending = [iter(range(len(events)))]
    while pending:
        if (index := next(pending[-1], None)) is None:
            pending.pop()
            continue
        span = spans.pop(getattr(events[index], "anchor", None) or "", None)
        if span and type(events[index]).__name__ == "AliasEvent":
            pending.append(iter(span))
        else:
            yield events[index]


def _build(builder: Builder, event: Any, line: int) -> None:
    kind, tag = type(event).__name__, getattr(event, "tag", None)
    if tag and not _CORE_TAG.fullmatch(tag):
        shown = tag.replace("tag:yaml.org,2002:", "!!")
        raise Misprint(
            line, f"the tag {shown:.60} is not allowed. Remove it, or put the text in quotes."
        )
    if kind == "ScalarEvent":
        bare = not tag.endswith("str") if tag else not event.style
        builder.scalar((Bare if bare else str)(valid_text(event.value)), line, event.anchor)
    elif kind == "AliasEvent":
        builder.alias(event.anchor, line)
    elif kind in ("MappingStartEvent", "SequenceStartEvent"):
        builder.begin(Table() if kind == "MappingStartEvent" else Items(), line, event.anchor)
    elif kind in ("MappingEndEvent", "SequenceEndEvent"):
        builder.end()


def _yaml_misprint(text: str, error: Any, last_read: int) -> Misprint:
    line = error.problem_mark.line + 1
    began = error.context_mark.line + 1 if error.context_mark else line
    problem, context = str(error.problem), str(error.context)
    if slip := _slip(text, [last_read, began, line]):
        return slip
    if "\t" in problem or "\\t" in problem or re.match(r" *\t", _line(text, line)):
        return Misprint(line, "a tab cannot stand here. Use spaces; in quoted text a tab is fine.")
    if "escape" in problem:
        advice = "Inside double quotes a backslash starts an escape. Use single quotes."
    elif "quoted scalar" in context:
        line, problem, advice = began, "a quote is not closed", "Close it."
    elif "simple key" in context:
        line, problem, advice = began, 'expected "key: value"', "Check the colon and indentation."
    elif "flow" in context:
        line = line if "node" in context else began
        advice = f"Check the brackets and commas. {_QUOTE_IT}"
    else:
        advice = f"Check the indentation. {_QUOTE_IT}"
    last = text.rstrip("\n").count("\n") + 1
    return Misprint(min(line, last), f"this is not valid YAML: {problem}. {advice}")


def _slip(text: str, lines: Iterable[int]) -> Misprint | None:
    for number in lines:
        for pattern, message in _SLIPS.items():
            if re.match(pattern, _line(text, number)):
                return Misprint(number, message)
    return None


def _line(text: str, number: int) -> str:
    return "".join(text.split("\n", number)[number - 1 : number])
