"""A checked scenario: the data that a run holds, and the conversation that it describes."""

import copy
import itertools
from bisect import bisect_right
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any

from folkmoot.core.errors import InputError, inside
from folkmoot.core.model import Model
from folkmoot.core.options import Path as KeyPath
from folkmoot.models import ModelSpec
from folkmoot.scenario.building import agents_of, arguments_of, maker_of, protocol_of, shared_by
from folkmoot.scenario.checking import check_length, checked
from folkmoot.scenario.importing import warn_once
from folkmoot.scenario.keys import NO_TOPIC, Keys, Population, Seat
from folkmoot.scenario.linking import anchored
from folkmoot.scenario.overlay import Overlay, Setting, fault_with
from folkmoot.scenario.personas import check_population, populated
from folkmoot.scenario.reading import YamlFile
from folkmoot.scenario.refitting import refitted
from folkmoot.scenario.variables import (
    Variables,
    how_to_give,
    missing_from,
    with_literal_topic,
    with_topic,
)
from folkmoot.seats.agent import Agent
from folkmoot.seats.memory import Memory


@dataclass(frozen=True)
class Scenario:
    """A checked scenario: a conversation described as data. `load` and `from_data` make one."""

    data: dict[str, Any]
    """Plain JSON, with `count` unexpanded and the rows of `personas`. It holds no credential."""
    folder: Path
    """What its paths are relative to."""
    keys: Keys = field(repr=False, compare=False)
    """`data`, typed, with defaults, and with `vars` filled in everywhere but in the seats."""
    _document: YamlFile | None = field(default=None, repr=False, compare=False)
    _model: Model | None = None
    _amended: tuple[KeyPath, ...] = field(default=(), repr=False, compare=False)
    """The keys whose values no longer come from the file."""
    model_advice: tuple[str, ...] = field(default=(), repr=False, compare=False)
    """Warnings about an imported file's models. They are given unless the models are replaced."""
    settings: Mapping[KeyPath, Setting] = field(default_factory=dict, repr=False, compare=False)
    """For each place that `with_overrides` changed, the setting that did so."""
    topic_advice: tuple[str, ...] = field(default=(), repr=False, compare=False)
    """Warnings about how it was fitted to a new topic."""

    @classmethod
    def of(
        cls, written: object, folder: Path, document: YamlFile | None = None, *, new: bool = True
    ) -> "Scenario":
        """Check `written` and make a Scenario. One that is not `new` had its conditions checked."""
        try:
            data, keys = populated(*checked(written), folder)
            protocol_of(keys.protocol, folder)
            shared_by(keys, folder)
            for index, seat in enumerate(keys.agents):
                with inside("agents", index):
                    check_population(seat, Variables.of(keys))
                    maker_of(seat, folder)
                    arguments_of(seat, folder)
            if new:
                check_length(data)
                check_condition_keys(data, keys)
            made = cls(data, folder, keys, document)
            return fitted(made) if new else made
        except InputError as error:
            raise (document.blame_shape(error) if document else error) from None

    @property
    def lacks_topic(self) -> bool:
        """Whether a topic must be given before it can run."""
        return self.keys.topic == NO_TOPIC and "topic" not in self.keys.vars

    @property
    def file(self) -> Path | None:
        """The file that it was read from, if that is known."""
        return self.folder / Path(self._document.name).name if self._document else None

    def overridden(self, overrides: Mapping[str, Any]) -> "Scenario":
        """Make a copy with some keys changed, checked like any scenario.

        Args:
            overrides: New values, by nested or dotted key: `protocol.rounds`, `agents.Ada.role`,
                `agents.0.temperature`. Mappings merge, lists and scalars replace, and None removes.
        """
        with _overlaid(self.data, overrides) as overlay:
            changed = self.of(overlay.data, self.folder, new=False)
        amended = (*self._amended, *overlay.changes)
        # With a seat removed, the others are no longer where the file has them.
        if len(changed.keys.agents) != len(self.keys.agents):
            amended += (("agents",),)
        return fitted(replace(self, data=changed.data, keys=changed.keys, _amended=amended), self)

    def check_conditions(self, check: Callable[["Scenario"], object]) -> None:
        """Put each condition through `check`, and lay an InputError at the condition's line."""
        for name, overrides in self.keys.conditions.items():
            with (
                self.locating(),
                inside("conditions", name),
                _overlaid(self.data, overrides) as overlay,
            ):
                check(replace(self.of(overlay.data, self.folder, new=False), _model=self._model))

    def amended(
        self,
        topic: str | None = None,
        model: str | Mapping[str, Any] | ModelSpec | Model | None = None,
        limits: Mapping[str, Any] | None = None,
    ) -> "Scenario":
        """Make a copy with another topic, model or limits.

        Args:
            topic: The new topic.
            model: One model in place of all. A Model object is kept beside `data`, not in it.
            limits: The limits to change. None removes one.
        """
        data, amended = amended_data(self.data, topic, model, limits)
        data, keys = (self.data, self.keys) if data == self.data else checked(data)
        beside = model_beside(self._model, model)
        made = replace(self, data=data, keys=keys, _model=beside, _amended=self._amended + amended)
        return fitted(made, self)

    def options(self, *, code: bool = True) -> dict[str, Any]:
        """Build the keyword arguments for Conversation, with new agents each time.

        Args:
            code: If false, plain agents stand in for the user's own, whose code is not called.
        """
        if code and self.lacks_topic:
            raise InputError("this scenario has no topic of its own. Pass one with --topic TEXT.")
        if code and (missing := missing_from(self.keys)):
            raise InputError(f"this scenario needs {how_to_give(missing)}")
        for advice in self.topic_advice if code else ():
            warn_once(advice, self.folder)
        for advice in () if self._model or ("model",) in self._amended else self.model_advice:
            warn_once(advice, self.folder)
        keys, agents = self.keys, list[Agent]()
        try:
            for index, seat in enumerate(keys.agents):
                with inside("agents", index):
                    make = maker_of(seat, self.folder) if code else Agent
                    seat = _on_shared_model(seat) if self._model else seat
                    if self._model and seat.scenario:
                        make = partial(make, model=self._model)
                    agents += agents_of(seat, make, self.folder, Variables.of(keys))
            protocol = protocol_of(copy.deepcopy(keys.protocol), self.folder)
            shared = shared_by(keys, self.folder)
        except InputError as error:
            raise self._blame(error, error.path) from None
        return shared | {
            "agents": agents,
            "topic": keys.topic,
            "model": self._model or shared["model"],
            "evidence": keys.evidence,
            "on_outage": keys.on_outage,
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
                ends = list(itertools.accumulate(seat.size for seat in self.keys.agents))
                entry = bisect_right(ends, path[1])
                seat = self.keys.agents[min(entry, len(ends) - 1)]
                if isinstance(seat.personas, Population) and path[2:] == ("name",):
                    row = path[1] - ends[entry] + seat.size if entry < len(ends) else -1
                    error = InputError(f"{seat.personas.place(row)}: {error}", *path)
                path = ("agents", entry, *path[2:])
            raise self._blame(error, path) from None

    def _blame(self, error: InputError, path: KeyPath) -> InputError:
        return blamed(error, path, self._document, self._amended, self.settings)


def fitted(scenario: Scenario, before: Scenario | None = None) -> Scenario:
    """The scenario made to fit its topic, unless that is the one that it had `before`."""
    if before and before.keys.topic == scenario.keys.topic:
        return scenario
    data, advice = refitted(scenario.data, scenario.keys, scenario.folder)
    if data is scenario.data:
        return scenario
    data, keys = checked(data)
    return replace(scenario, data=data, keys=keys, topic_advice=advice or scenario.topic_advice)


def asked(
    scenario: Scenario, question: str | None, values: Mapping[str, str] | None = None
) -> Scenario:
    """The scenario on a topic that is data, such as a chat, in which `${name}` stays text."""
    data = scenario.data | ({"vars": {**scenario.keys.vars, **values}} if values else {})
    data, keys = checked(data if question is None else with_literal_topic(data, question))
    amended = (*scenario._amended, ("topic",))
    return fitted(replace(scenario, data=data, keys=keys, _amended=amended), scenario)


def amended_data(
    given: Mapping[str, Any], topic: str | None, model: Any, limits: Mapping[str, Any] | None
) -> tuple[dict[str, Any], tuple[KeyPath, ...]]:
    """The data, which may not have been checked yet, and the keys that were changed."""
    data, amended = dict(given), list[KeyPath]()
    if topic is not None:
        data = with_topic(data, topic)
        amended.append(("topic",))
    if model is not None and not callable(model):
        data["model"] = _from_here(model)
        if isinstance(seats := data.get("agents"), list):
            data["agents"] = [
                _on_model(seat, data["model"]) if isinstance(seat, Mapping) else seat
                for seat in seats
            ]
        amended.append(("model",))
    if limits:
        merged = {**(held if isinstance(held := data.get("limits"), Mapping) else {}), **limits}
        data["limits"] = {key: value for key, value in merged.items() if value is not None}
        data = data if data["limits"] else _without("limits", data)
        amended += [("limits", key) for key in limits]
    return data, tuple(amended)


def model_beside(held: Model | None, given: Any) -> Model | None:
    """The Model object that stands beside the data once `given` has replaced every model."""
    if given is None:
        return held
    return given if callable(given) else None


def blamed(
    error: InputError,
    path: KeyPath,
    document: YamlFile | None,
    amended: tuple[KeyPath, ...],
    settings: Mapping[KeyPath, Setting],
) -> InputError:
    """The error with its source first: a setting, or a line of the file."""
    for at, setting in [*settings.items()][::-1]:
        if path and at[: len(path)] == path[: len(at)]:
            return setting.fault(error)
    from_file = path and not any(path[: len(key)] == key for key in amended)
    if document and from_file and path[0] in document.tree:
        error = document.blame(error, path)
    return fault_with(settings, error) if settings else error


def check_condition_keys(data: Mapping[str, Any], keys: Keys) -> None:
    for name, overrides in keys.conditions.items():
        with inside("conditions", name), _overlaid(data, overrides) as overlay:
            check_length(checked(overlay.data)[0])


@contextmanager
def _overlaid(data: Mapping[str, Any], overrides: Mapping[str, Any]) -> Iterator[Overlay]:
    """An InputError from the block is given its place in the overrides."""
    overlay = Overlay(data, overrides)
    try:
        yield overlay
    except InputError as error:
        raise InputError(str(error), *overlay.source_of(error.path)) from None


def _on_model(seat: Mapping[str, Any], model: Any) -> dict[str, Any]:
    """A team's seat names the model, since that replaces those in the team's own file."""
    if seat.get("scenario"):
        return {**seat, "model": model}
    memory = seat.get("memory")
    own = {"memory": _without("model", memory)} if isinstance(memory, Mapping) else {}
    return _without("model", seat) | own


def _on_shared_model(seat: Seat) -> Seat:
    memory = replace(seat.memory, model=None) if isinstance(seat.memory, Memory) else seat.memory
    return replace(seat, model=None, memory=memory)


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
