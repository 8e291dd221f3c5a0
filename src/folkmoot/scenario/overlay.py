"""Merges dotted or nested changes into a scenario's data."""

import copy
import os
import pathlib
import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

from folkmoot.core.conforming import Bare, Wanted, conformed, hints_of, wanted_by
from folkmoot.core.errors import InputError, suggest
from folkmoot.core.named_files import located
from folkmoot.core.options import Path
from folkmoot.core.secrets import KEY_SHAPE
from folkmoot.models.factory import chain
from folkmoot.protocols import PROTOCOLS
from folkmoot.scenario.keys import Keys
from folkmoot.scenario.linking import anchored
from folkmoot.scenario.reading import tree_of
from folkmoot.scenario.tree import Misprint
from folkmoot.scenario.variables import as_value, require_declared

_SHORT_FOR = {
    **dict.fromkeys(("protocol", "memory", "visibility"), "type"),
    **dict.fromkeys(("model", "embeddings", "fallback"), "name"),
    "documents": "paths",
    "tools": "use",
}
"""`model: x` is short for `model: {name: x}`, and keeps that meaning when keys are added."""
_GONE = object()
_PATH_KEYS = ("documents", "paths", "images", "workspace", "personas", "cwd")
_CODE_KEYS = ("protocol", "type", "python", "retriever", "run")
_REFERENCE = re.compile(r"[^{}\n]*\.py *: *\w+", re.IGNORECASE)


class Untyped(str):
    """A value from the command line. Its key decides whether it is text, or is read as YAML."""

    __slots__ = ()


class Setting(NamedTuple):
    """One change that a caller asks for, such as a `--set` flag."""

    key: str
    value: Any
    origin: str
    """What an error calls it. It never holds the value."""
    optional: bool = False
    """Whether it is passed over where it names a seat that is not there."""

    def fault(self, cause: object) -> InputError:
        return InputError(KEY_SHAPE.sub("[hidden]", f"{self.origin}: {cause}"))


def fault_with(settings: Mapping[Path, Setting], cause: object) -> InputError:
    """For a fault that no one setting is known to have caused."""
    origins = ", ".join(dict.fromkeys(setting.origin for setting in settings.values()))
    return Setting("", None, f"with {origins}").fault(cause)


class Overlay:
    def __init__(self, data: Mapping[str, Any], overrides: Mapping[Any, Any]) -> None:
        """Raises InputError, whose path is within `overrides`."""
        self.changes: dict[Path, Path] = {}
        """For each place that was changed, where the overrides say so."""
        if not isinstance(overrides, Mapping):
            raise InputError(f"overrides are a mapping of keys to values, not {overrides!r:.60}.")
        self.draft: dict[str, Any] = _copied(data)
        """The data with a mark for each removal, so that a further overlay counts the same way."""
        self._lay(overrides)
        self.data: dict[str, Any] = _swept(self.draft)

    def source_of(self, path: Path) -> Path:
        """The place in the overrides that is likeliest to have caused a fault at `path`."""

        def shared(changed: Path) -> int:
            pairs = list(zip(changed, path, strict=False))
            return next((at for at, (a, b) in enumerate(pairs) if a != b), len(pairs))

        if not self.changes:
            return ()
        nearest = max(self.changes, key=shared)
        rest = path[len(nearest) :] if shared(nearest) == len(nearest) else ()
        return (*self.changes[nearest], *rest)

    def _lay(self, overrides: Mapping[Any, Any]) -> None:
        self._merged(self.draft, overrides, (), ())

    def _merged(self, old: Any, new: Any, at: Path, written: Path) -> Any:
        if not isinstance(new, Mapping):
            self.changes[at] = written
            return _GONE if new is None else copy.deepcopy(new)
        old = _opened(old, at)
        for key, value in new.items():
            self._set(old, str(key), value, at, (*written, key))
        return old

    def _set(self, holder: Any, dotted: str, value: Any, at: Path, written: Path) -> None:
        if at == ("vars",) and isinstance(holder, dict):
            require_declared(dotted, holder, *written)
            # Null leaves the name declared, so that its `${name}` is never sent as it stands.
            holder[dotted] = None if _is_null(value) else as_value(value)
            self.changes[(*at, dotted)] = written
        elif isinstance(holder, list) and dotted.partition(".")[0] == "*":
            for index in (index for index, item in enumerate(holder) if item is not _GONE):
                self._put(holder, index, dotted[2:], value, at, written)
        else:
            self._put(holder, *_first_step(holder, dotted, at, written), value, at, written)

    def _put(
        self, holder: Any, step: str | int, rest: str, value: Any, at: Path, written: Path
    ) -> None:
        old, at = holder.get(step) if isinstance(holder, dict) else holder[step], (*at, step)
        if not rest:
            holder[step] = self._merged(old, value, at, written)
        elif value is not None or old is not None or at == ("vars",):
            holder[step] = _opened(old, at)
            self._set(holder[step], rest, value, at, written)


class SettingsOverlay(Overlay):
    """A caller's settings, in order, over data that need not be valid yet.

    Unlike a condition's, their values may be untyped, and their paths start from the current
    folder.
    """

    def __init__(self, data: Mapping[str, Any], settings: Sequence[Setting]) -> None:
        self._settings = settings
        self._copies: set[Path] = set()
        """Seats' models that did not exist before one of their options was set."""
        self.origins: dict[Path, Setting] = {}
        """For each place that was changed, the last setting that did so."""
        super().__init__(data, {})

    def _lay(self, overrides: Mapping[Any, Any]) -> None:
        for setting in self._settings:
            self.changes = {}
            try:
                self._set(self.draft, setting.key, setting.value, (), ())
            except InputError as error:
                if not setting.optional:
                    raise setting.fault(error) from None
            self.origins |= dict.fromkeys(self.changes, setting)
        self._name_models()

    def _put(
        self, holder: Any, step: str | int, rest: str, value: Any, at: Path, written: Path
    ) -> None:
        if isinstance(step, int) and holder[step] is _GONE:
            raise InputError(f'item {step} of "{at[-1]}" has been removed. Leave this out.')
        # Removing a misspelt key would leave nothing for the later checks to find.
        record = _is_null(value) and self._wanted(at).record
        if record and isinstance(step, str) and step not in (*holder, *hints_of(record)[0]):
            raise InputError(f'unknown key "{step}". {suggest(step, hints_of(record)[0])}')
        if rest and step == "model" and at[:1] == ("agents",) and step not in holder:
            self._copies.add((*at, step))
        super()._put(holder, step, rest, None if _is_null(value) else value, at, written)

    def _merged(self, old: Any, new: Any, at: Path, written: Path) -> Any:
        new = self._typed(new, at) if isinstance(new, Untyped) else new
        new = new if isinstance(new, Mapping) else self._from_here(new, at)
        return super()._merged(old, new, at, written)

    def _typed(self, text: str, at: Path) -> Any:
        wanted, key, opener = self._wanted(at), _key_of(at), text.lstrip()[:1]
        takes_text, is_prose = str in wanted.scalars, key not in _SHORT_FOR
        if opener == "[":
            nested = not takes_text or wanted.item is not Any
        else:
            # A placeholder such as {bio} is no mapping.
            pairs = ":" in text or text == "{}" or not takes_text
            nested = opener == "{" and pairs and (not takes_text or wanted.record or not is_prose)
        if nested and is_prose and wanted.scalars & {str, Any}:
            with suppress(Misprint):
                if text.rstrip().endswith(("]", "}")):
                    return tree_of(text)
        elif nested:
            try:
                return tree_of(text)
            except Misprint as misprint:
                raise InputError(str(misprint)) from None
        # YAML has more ways to say null, and any of these may be meant as text.
        return str(text) if text in ("", "~", "Null", "NULL") else Bare(text)

    def _from_here(self, value: Any, at: Path) -> Any:
        if "texts" in at and "documents" in at:
            return value
        if isinstance(value, Mapping):
            return {key: self._from_here(inner, (*at, key)) for key, inner in value.items()}
        if isinstance(value, list | tuple):
            return [self._from_here(item, (*at, index)) for index, item in enumerate(value)]
        value = os.fspath(value) if isinstance(value, os.PathLike) else value
        if not isinstance(value, str) or not value:
            return value
        wanted, key, here = self._wanted(at), _key_of(at), pathlib.Path.cwd()
        if key in _PATH_KEYS and str in wanted.scalars:
            is_path = not value.startswith(("http:", "https:"))
        else:
            is_path = bool(_REFERENCE.fullmatch(value)) and (wanted.function or key in _CODE_KEYS)
        if is_path:
            return str(located(value, here))
        return anchored(value, here) if "name" in (key, _SHORT_FOR.get(key)) else value

    def _wanted(self, at: Path) -> Wanted:
        kind: Any = Keys
        for depth, step in enumerate(at):
            wanted = wanted_by(kind)
            if depth == 0 and step == "protocol" and len(at) > 1:
                named = _opened(self.draft.get("protocol"), ("protocol",))
                name = named.get("type", "rounds") if isinstance(named, dict) else None
                kind = PROTOCOLS.get(str(name), Any)
            elif isinstance(step, int):
                kind = wanted.item
            else:
                kind = hints_of(wanted.record)[0].get(step, Any) if wanted.record else wanted.value
        return wanted_by(kind)

    def _name_models(self) -> None:
        """Options given to a model that nothing names are for the one that is used there."""
        ends = ((at, end) for at in self.origins for end in range(1, len(at)))
        places = {at[:end] for at, end in ends if at[end - 1] in ("model", "embeddings")}
        for at in sorted(places, key=len):
            own = self._value(at)
            mapping = self._wanted(at).record and isinstance(own, dict)
            if mapping and ("name" not in own or at in self._copies):
                around = [(*at[:2], "model"), ("model",)] if at[0] == "agents" else []
                outer = (_opened(self._value(each), each) for each in around if each != at)
                if not (used := next((model for model in outer if "name" in model), None)):
                    name = "local" if at == ("embeddings",) else chain(None)[0].name
                    used = {"name": anchored(name, pathlib.Path.cwd())}
                self._value(at[:-1])[at[-1]] = used | own

    def _value(self, at: Path) -> Any:
        value: Any = self.draft
        for step in at:
            try:
                value = value[step]
            except (LookupError, TypeError):
                return None
        return value


def _is_null(value: Any) -> bool:
    if isinstance(value, Bare):
        return conformed(value, Any) is None
    return value is None or (isinstance(value, Untyped) and value == "null")


def _key_of(at: Path) -> str:
    """The key that holds this value, or the list that it is in."""
    return next((step for step in reversed(at) if isinstance(step, str)), "")


def _opened(value: Any, at: Path) -> Any:
    if isinstance(value, dict | list):
        return value
    key = _SHORT_FOR.get(_key_of(at))
    return {key: value} if key and isinstance(value, str) and not _is_null(value) else {}


def _first_step(holder: Any, dotted: str, at: Path, written: Path) -> tuple[str | int, str]:
    """The key or index that `dotted` begins with, and the rest. A name may hold dots itself."""
    if at == ("prompts",):
        return dotted, ""
    known: dict[str, str | int]
    if isinstance(holder, dict):
        known = {key: key for key in holder}
    else:
        named = [(each, n) for n, each in enumerate(holder) if isinstance(each, dict)]
        known = {str(each["name"]): n for each, n in named if "name" in each}
        known |= {str(n): n for n in range(len(holder)) if str(n) not in known}
    if fitting := [name for name in known if f"{dotted}.".startswith(f"{name}.")]:
        name = max(fitting, key=len)
        return known[name], dotted[len(name) + 1 :]
    first, _, rest = dotted.partition(".")
    if isinstance(holder, list):
        hint = suggest(first, known) if known else "It is empty, so give a whole list."
        if any(isinstance(each, dict) and {"count", "personas"} & set(each) for each in holder):
            hint += (
                ' The seats that "count" or "personas" makes can only be changed together: name '
                "their entry as the file does, or by its number from 0."
            )
        raise InputError(f'"{at[-1]}" has no item "{first}". {hint}', *written)
    return first, rest


def _copied(value: Any) -> Any:
    """Unlike a deep copy, it parts the values that a YAML alias has joined."""
    if isinstance(value, Mapping):
        return {key: _copied(inner) for key, inner in value.items()}
    return list(map(_copied, value)) if isinstance(value, list) else value


def _swept(value: Any) -> Any:
    """Removal comes last, so that every index means what it did in the file."""
    if isinstance(value, dict):
        return {key: _swept(inner) for key, inner in value.items() if inner is not _GONE}
    if isinstance(value, list):
        return [_swept(item) for item in value if item is not _GONE]
    return value
