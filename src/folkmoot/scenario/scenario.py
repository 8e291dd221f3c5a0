"""A checked scenario: the data that a run holds, and the conversation that it describes."""

import copy
import itertools
from bisect import bisect_right
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any

from folkmoot.core.errors import InputError
from folkmoot.core.model import Model
from folkmoot.core.options import Path as KeyPath
from folkmoot.engine.agent import Agent
from folkmoot.models import ModelSpec
from folkmoot.scenario.building import agents_of, anchored, maker_of, protocol_of
from folkmoot.scenario.checking import checked
from folkmoot.scenario.keys import Keys
from folkmoot.scenario.reading import Document


@dataclass(frozen=True)
class Scenario:
    """Made by `load`, `from_data` or `restore`."""

    data: dict[str, Any]
    """Plain JSON, with `count` unexpanded. It holds no credential."""
    folder: Path
    """What its paths are relative to."""
    keys: Keys = field(repr=False, compare=False)
    """`data`, typed and with defaults."""
    _document: Document | None = field(default=None, repr=False, compare=False)
    _model: Model | None = None
    _amended: tuple[KeyPath, ...] = field(default=(), repr=False, compare=False)
    """The keys whose values no longer come from the file."""

    @classmethod
    def of(cls, written: object, folder: Path, document: Document | None = None) -> "Scenario":
        try:
            data, keys = checked(written)
            protocol_of(keys.protocol, folder)
            for index, seat in enumerate(keys.agents):
                if seat.python:
                    with _under("agents", index):
                        maker_of(seat, folder)
        except InputError as error:
            raise (document.blame_shape(error) if document else error) from None
        return cls(data, folder, keys, document)

    def amended(
        self,
        topic: str | None = None,
        model: str | Mapping[str, Any] | ModelSpec | Model | None = None,
        limits: Mapping[str, Any] | None = None,
    ) -> "Scenario":
        """A copy with another topic, one model in place of all, or some limits changed.

        A limit of None is removed. A Model object is kept beside `data`, which does not change.
        """
        data, beside, amended = dict(self.data), self._model, list(self._amended)
        if topic is not None:
            data["topic"] = topic
            amended.append(("topic",))
        if callable(model):
            beside = model
        elif model is not None:
            data["model"], beside = _from_here(model), None
            data["agents"] = [_without("model", seat) for seat in data["agents"]]
            amended.append(("model",))
        if limits:
            merged = {**(data.get("limits") or {}), **limits}
            data["limits"] = {key: value for key, value in merged.items() if value is not None}
            data = data if data["limits"] else _without("limits", data)
            amended += [("limits", key) for key in limits]
        data, keys = (self.data, self.keys) if data == self.data else checked(data)
        return replace(self, data=data, keys=keys, _model=beside, _amended=tuple(amended))

    def options(self, *, code: bool = True) -> dict[str, Any]:
        """Conversation's keyword arguments, with new agents each time.

        Without `code`, plain agents stand in for the user's own, and none of its code is called.
        """
        keys, agents = self.keys, list[Agent]()
        try:
            for index, seat in enumerate(keys.agents):
                with _under("agents", index):
                    make = maker_of(seat, self.folder) if code else Agent
                    seat = replace(seat, model=None) if self._model else seat
                    agents += agents_of(seat, make, self.folder)
            protocol = protocol_of(copy.deepcopy(keys.protocol), self.folder)
        except InputError as error:
            raise self._blame(error, error.path) from None
        return {
            "agents": agents,
            "topic": keys.topic,
            "model": self._model or anchored(keys.model, self.folder),
            "protocol": protocol,
            "rules": keys.rules,
            "prompts": keys.prompts,
            "language": keys.language,
            "limits": keys.limits and asdict(keys.limits),
            "seed": keys.seed,
        }

    @contextmanager
    def locating(self) -> Iterator[None]:
        """Put `file:line: ` before an InputError about one of Conversation's arguments."""
        try:
            yield
        except InputError as error:
            path = error.path
            if path[:1] == ("agents",) and len(path) > 1 and isinstance(path[1], int):
                ends = list(itertools.accumulate(seat.count or 1 for seat in self.keys.agents))
                path = ("agents", bisect_right(ends, path[1]), *path[2:])
            raise self._blame(error, path) from None

    def _blame(self, error: InputError, path: KeyPath) -> InputError:
        document = self._document
        if not document or not path or path[0] not in document.tree:
            return error
        if any(path[: len(key)] == key for key in self._amended):
            return error
        return document.blame(error, path)


@contextmanager
def _under(*path: str | int) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise error.under(*path) from None


def _without(key: str, mapping: Mapping[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in mapping.items() if name != key}


def _from_here(model: Any) -> Any:
    """A caller's model as data. Its paths start from the current folder, not the scenario's."""
    if isinstance(model, ModelSpec):
        model = asdict(model)
    if not isinstance(model, Mapping):
        return anchored(model, Path.cwd())
    moved = {key: _from_here(value) if key == "name" else value for key, value in model.items()}
    if isinstance(spares := moved.get("fallback"), list | tuple):
        moved["fallback"] = [_from_here(spare) for spare in spares]
    return moved
