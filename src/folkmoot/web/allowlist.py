"""The allow-list for a scenario that came over HTTP. It reads data, and loads nothing.

The keys that are known to be harmless are marked where they are declared (`core/marks.py`), or, for
models, tools and documents, listed here. Any other key is refused, so a key that is added to
scenario files stays closed until someone has thought about it.
"""

import json
import re
from collections.abc import Callable, Iterator, Mapping
from importlib.metadata import entry_points
from pathlib import Path, PureWindowsPath
from typing import Any, NamedTuple

from folkmoot.agentverse.protocols.registry import runs_code
from folkmoot.core.conforming import hints_of, wanted_by
from folkmoot.core.errors import InputError, inside
from folkmoot.core.marks import KeyMark, Unsafe, marks_of
from folkmoot.core.options import Path as KeyPath
from folkmoot.core.options import parse
from folkmoot.models import ModelSpec
from folkmoot.models.embedded.catalog import BUILT_IN, EMBEDDER
from folkmoot.protocols import PROTOCOLS, protocol_from
from folkmoot.protocols.rule_lookup import ENTRY_POINTS
from folkmoot.scenario import importing
from folkmoot.scenario.checking import checked
from folkmoot.scenario.keys import Documents, Keys
from folkmoot.scenario.originals import CHINESE, bundled_files, original
from folkmoot.scenario.overlay import Overlay
from folkmoot.scenario.references import is_reference
from folkmoot.scenario.variables import Variables, texts_in
from folkmoot.tools.options import ToolOptions

_CODE = re.compile(r"\.py\s*:", re.IGNORECASE)
_ELSEWHERE = "To use it, save the scenario as a file in the folder that is served."


class Risk(NamedTuple):
    """Something that only a file on this computer may ask for."""

    path: KeyPath
    what: str
    value: Any
    file: str | None = None
    """It is harmless if this lies within the upload."""
    prefix: str = ""
    """What is written before the file."""
    mistake: str = ""
    """What `check` says of it, if no file could have it either."""

    @property
    def identity(self) -> str:
        return json.dumps([self.what, self.value], sort_keys=True)


Rule = Callable[[Any, KeyPath], Iterator[Risk]]


def _plain(value: Any, path: KeyPath) -> Iterator[Risk]:
    """Text, numbers and JSON Schemas. A schema's reference could name a file or an address."""
    if isinstance(value, Mapping):
        for key, inner in value.items():
            if key in ("$ref", "$dynamicRef", "$recursiveRef") and not str(inner).startswith("#"):
                yield Risk((*path, key), "a reference to another schema", inner)
            yield from _plain(inner, (*path, key))
    elif isinstance(value, list):
        for index, inner in enumerate(value):
            yield from _plain(inner, (*path, index))


def _refused(mark: Unsafe) -> Rule:
    def rule(value: Any, path: KeyPath) -> Iterator[Risk]:
        if value not in mark.allowed:
            yield Risk(path, mark.what, value)

    return rule


def _keys(plain: str, short: Rule = _plain, record: Any = None, /, **special: Rule) -> Rule:
    """A mapping with these keys, a value for `short` in its place, or a list of either.

    `record` is the dataclass that the mapping is for, which knows a misspelt key.
    """
    rules = dict.fromkeys(plain.split(), _plain) | special

    def rule(value: Any, path: KeyPath) -> Iterator[Risk]:
        if isinstance(value, list):
            for index, inner in enumerate(value):
                yield from rule(inner, (*path, index))
        elif isinstance(value, Mapping):
            for key, inner in value.items():
                if key not in rules:
                    # With its neighbours: an address is trusted only with the key it was given.
                    unknown = record and key not in hints_of(record)[0]
                    mistake = _mistake(parse, record, {key: 0}) if unknown else ""
                    yield Risk((*path, key), f'the key "{key}"', value, mistake=mistake)
                elif inner is not None:
                    yield from rules[key](inner, (*path, key))
        elif value is not None:
            yield from short(value, path)

    return rule


def _mistake(check: Callable[..., object], *arguments: Any) -> str:
    try:
        check(*arguments)
    except InputError as error:
        return str(error)
    return ""


def _file(value: Any, path: KeyPath) -> Iterator[Risk]:
    is_code = _CODE.search(str(value))
    yield Risk(path, "a path outside its upload", value, None if is_code else str(value))


def _built_in(value: Any, path: KeyPath) -> Iterator[Risk]:
    """A bare word that no installed package claims is a built-in, or an error when it is loaded."""
    is_word = isinstance(value, str) and re.fullmatch(r"[\w -]*", value)
    if not is_word or value in entry_points(group=ENTRY_POINTS).names:
        yield Risk(path, "Python code", value)


def _template(value: Any, path: KeyPath) -> Iterator[Risk]:
    if isinstance(value, Mapping):
        for key, inner in value.items():
            yield from _template(inner, (*path, key))
        return
    is_template = isinstance(value, str) and not _CODE.search(value)
    if not is_template or value in entry_points(group=ENTRY_POINTS).names:
        yield Risk(path, "Python code", value)


def _model_name(value: Any, path: KeyPath) -> Iterator[Risk]:
    name = str(value).strip()
    if "${" in name or "://" in name or _CODE.search(name):
        yield Risk(path, "a variable, an address or code as a model's name", value)
    elif re.match(r"local\s*:", name, re.IGNORECASE) and name not in (*BUILT_IN, EMBEDDER.name):
        file = name[6:] if str(value).startswith("local:") else None
        yield Risk(path, "a model file outside its upload", value, file, "local:")


def _model(value: Any, path: KeyPath) -> Iterator[Risk]:
    return _MODEL(value, path)


def _tool_name(value: Any, path: KeyPath) -> Iterator[Risk]:
    if value not in ("calculator", "web_search", "read_page", "files"):
        is_word = isinstance(value, str) and ":" not in value and value != "mcp"
        mistake = _mistake(parse, ToolOptions, {"use": value}) if is_word else ""
        yield Risk(path, f'the tool "{value!s:.60}"', value, mistake=mistake)


def _tools(value: Any, path: KeyPath) -> Iterator[Risk]:
    listed = isinstance(value, list)
    for index, tool in enumerate(value if listed else [value]):
        # As a whole, so that a tool of the scenario's own cannot lose its `approval`.
        for risk in _TOOL(tool, (*path, index) if listed else path):
            yield risk._replace(value=tool)


def _protocol(value: Any, path: KeyPath) -> Iterator[Risk]:
    kind = value.get("type", "rounds") if isinstance(value, Mapping) else value
    if isinstance(kind, str) and kind in _PROTOCOLS:
        yield from _PROTOCOLS[kind](value, path)
    elif not importing.provides(kind) or _imported_code(value, path):
        # Its other keys are arguments to that code, so they are part of what is trusted.
        is_word = isinstance(kind, str) and not (is_reference(kind) or importing.provides(kind))
        mistake = _mistake(protocol_from, kind) if is_word else ""
        yield Risk((*path, "type"), f'the protocol "{kind!s:.60}"', value, mistake=mistake)


def _imported_code(value: Any, path: KeyPath) -> bool:
    with inside(*path):
        return not isinstance(value, Mapping) or runs_code(value)


_MODEL = _keys(
    "context json tools images timeout retries price",
    _model_name,
    name=_model_name,
    fallback=_model,
)
_TOOL = _keys(
    "name description approval idempotent timeout optional only provider results",
    _tool_name,
    use=_tool_name,
)
_DOCUMENTS = _keys("size overlap results description whole texts", _file, paths=_keys("", _file))
_LISTED: dict[type, Rule] = {ModelSpec: _model, ToolOptions: _tools, Documents: _DOCUMENTS}


def _marked(kind: Any) -> dict[str, Rule]:
    """A rule for each field of the dataclass that has a mark about HTTP."""
    rules = {}
    for key, marks in marks_of(kind).items():
        if unsafe := next((mark for mark in marks if isinstance(mark, Unsafe)), None):
            rules[key] = _refused(unsafe)
        elif KeyMark.NAME in marks:
            rules[key] = _built_in
        elif KeyMark.TEMPLATE in marks:
            rules[key] = _template
        elif KeyMark.SAFE in marks or KeyMark.PATH in marks:
            rules[key] = _rule_for(hints_of(kind)[0][key], is_path=KeyMark.PATH in marks)
    return rules


def _rule_for(kind: Any, *, is_path: bool) -> Rule:
    """For a value of this type, or a list of them."""
    wanted = wanted_by(kind)
    item = wanted_by(wanted.item)
    record = wanted.record or item.record
    if record in _LISTED:
        return _LISTED[record]
    short = _file if is_path else _built_in if wanted.function or item.function else _plain
    if record or is_path:
        return _keys("", short, record, **(_marked(record) if record else {}))
    return short


_PROTOCOLS = {
    kind: _keys("type", _plain, protocol, **_marked(protocol))
    for kind, protocol in PROTOCOLS.items()
}
_SCENARIO = _keys("", **_marked(Keys) | {"protocol": _protocol})


def vet(data: dict[str, Any], origin: Mapping[str, Any] | None, upload: Path | None) -> None:
    """Raise InputError unless `data` is harmless, or asks only for what its `origin` does.

    Paths within the upload are made absolute, in place. An uploaded file comes before one of
    its name beside the origin.
    """
    _vet_variables(data, origin)
    variants = [origin, *dict(_conditions(origin)).values(), *_refits(origin)] if origin else []
    trusted = {risk.identity for variant in variants for risk in _SCENARIO(variant, ())}
    names = {file.name for file in upload.iterdir()} if upload else ()
    uploaded = [r for r in _SCENARIO(data, ()) if r.identity not in trusted or r.file in names]
    for risk in uploaded:
        place = _within(upload, risk)
        holder: Any = data
        for step in risk.path[:-1]:
            holder = holder[step]
        holder[risk.path[-1]] = risk.prefix + str(place)
    trusted |= {risk.identity for risk in _SCENARIO(data, ())}
    for name, varied in _conditions(data):
        with inside("conditions", name):
            _vet_variables(varied, origin)
        for risk in _SCENARIO(varied, ()):
            if risk.identity not in trusted:
                # A condition's paths are left as they are, and start from the origin's folder.
                _within(None if origin else upload, risk._replace(path=("conditions", name)))


def _refits(origin: Mapping[str, Any]) -> list[dict[str, Any]]:
    """What another topic would make of a bundled scenario, which a form shows and sends back."""
    name = str(origin.get("based_on"))
    sources = map(original, bundled_files().keys() & {name, name + CHINESE})
    return [data for source in sources for data in (source.data, *source.versions)]


def _vet_variables(data: Mapping[str, Any], origin: Mapping[str, Any] | None) -> None:
    """The arguments of a protocol's own code are trusted as a whole, with the values in them."""
    protocol, values = data.get("protocol"), data.get("vars") or {}
    if not isinstance(protocol, dict) or str(protocol.get("type", "rounds")) in _PROTOCOLS:
        return
    trusted = (
        [each.get("vars") or {} for each in (origin, *dict(_conditions(origin)).values())]
        if origin
        else []
    )
    for text in () if importing.provides(protocol["type"]) else texts_in(protocol):
        for name in Variables(values).used_in(text):
            if not any(name in each and each[name] == values[name] for each in trusted):
                _within(None, Risk(("vars", name), "a value for Python code", name))


def vet_model(model: object) -> None:
    for risk in _model(model, ("model",)):
        _within(None, risk)


def _conditions(data: Mapping[str, Any]) -> Iterator[tuple[str, dict[str, Any]]]:
    for name, overrides in (data.get("conditions") or {}).items():
        try:
            varied = checked(Overlay(data, overrides).data)[0]
        except InputError as error:
            raise InputError(str(error), "conditions", name) from None
        yield name, varied


def _within(upload: Path | None, risk: Risk) -> Path:
    if upload and risk.file is not None:
        # This class reads either separator, and knows drives and roots.
        written = PureWindowsPath(risk.file)
        odd = any(part.strip(". ") == "" or ":" in part or "\0" in part for part in written.parts)
        plain = not (odd or written.anchor or risk.file.startswith("~"))
        # A pattern or a folder reaches files that it does not name, so no link may be anywhere.
        if plain and not any(each.is_symlink() for each in (upload, *upload.rglob("*"))):
            return upload.joinpath(*written.parts)
    refusal = f"a scenario sent over HTTP may not have {risk.what}. {_ELSEWHERE}"
    raise InputError(risk.mistake or refusal, *risk.path)
