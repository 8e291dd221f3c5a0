"""The user's own objects as they were before the run, for a reset, a fork or a replay.

Their lists, dicts and sets are copied. Other objects, such as clients and locks, stay shared.
"""

import copy
import inspect
import random
from array import array
from collections import UserDict, UserList, deque
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import is_dataclass
from functools import cache, partial
from types import MemberDescriptorType, MethodType
from typing import Any

from folkmoot.core.events import Event
from folkmoot.seats.agent import Agent

Attributes = dict[str, Any]
Memo = dict[int, Any]
"""For each object's id, what stands for it in the copy."""

_SETTINGS = frozenset(vars(Agent("-"))) - {"state"}
_FLAT = (set, bytearray, array, random.Random)
_NESTING = (list, deque, UserList, dict, UserDict)
_MUTABLE = (*_FLAT, *_NESTING)
_DATA = (*_MUTABLE, tuple, frozenset, str, bytes, int, float, type(None), Event)


class Snapshot:
    def __init__(self, agents: Sequence[Agent], scheduler: Any, protocol: Any) -> None:
        self._agents, self._given = agents, {"scheduler": scheduler, "protocol": protocol}
        self._states = {id(agent): copy.deepcopy(agent.state) for agent in agents if agent.state}
        self._kept: list[tuple[Any, Attributes]] | None = None
        self._rerun: Attributes = {}
        self._deep: set[int] = set()

    def keep(self) -> list[tuple[Any, Attributes]]:
        """Each object with its attributes as they were at the first call, before the first turn."""
        if self._kept is None:
            scheduler, protocol = self._given.values()
            schedulers = list(_objects_in(scheduler, given=True))
            # A scheduler's helpers, such as a counter or a cycle, are state as well.
            self._deep = set(map(id, schedulers)) - set(map(id, self._agents))
            memo = {id(o): o for o in (*self._agents, *schedulers, *_objects_in(protocol))}
            self._kept = [(o, self._copy(o, _attributes(o), memo)) for o in list(memo.values())]
            for each, attributes in self._kept:
                if isinstance(each, Agent):
                    attributes["state"] = self._states.get(id(each), {})
            self._rerun = {key: _rebound(value, memo) for key, value in self._given.items()}
        return self._kept

    def restore(self) -> None:
        """The owner of a method that was passed may be the whole program, and is left alone."""
        kept, own = self.keep(), {id(each) for each in (*self._agents, *self._given.values())}
        owners = {id(each.__self__) for each in self._given.values() if inspect.ismethod(each)}
        memo = {id(each): each for each, _ in kept}
        for each, attributes in kept:
            if id(each) in own or id(each) not in owners:
                self._put_back(each, each, attributes, memo)

    def copies(self, model: Any, *, as_now: bool = False) -> "tuple[dict[str, Any], Snapshot]":
        """Conversation's arguments for a twin, on `model` if one is given, and its own Snapshot.

        With `as_now`, seats keep what they have come to hold, but for `state`: the log has that.
        """
        kept = self.keep()
        twins = {id(each): copy.copy(each) for each, _ in kept}
        memo, own = dict(twins), dict(twins)
        for each, attributes in kept:
            self._put_back(each, twins[id(each)], attributes, memo)
        agents = [twins[id(agent)] for agent in self._agents]
        for agent in agents:
            agent.tools = _copied(agent.tools, memo)
            agent.model = agent.model if model is None else model
        rerun = {key: _rebound(value, memo) for key, value in self._rerun.items()}
        snapshot = Snapshot(agents, **rerun)
        if as_now:
            snapshot.keep()
            for agent, twin in zip(self._agents, agents, strict=True):
                _set(twin, self._copy(agent, _attributes(agent), own) | {"state": twin.state})
        return {"agents": agents, **rerun}, snapshot

    def lend(self, twin: "Snapshot", *, as_now: bool) -> None:
        """Do as `copies` does for seats that a scenario has made anew."""
        theirs = {(agent.name, type(agent)): agent for agent in twin._agents}
        pairs = [
            (each, attributes, theirs[each.name, type(each)])
            for each, attributes in self.keep()
            if isinstance(each, Agent) and (each.name, type(each)) in theirs
        ]
        memo, own = ({id(agent): new for agent, _, new in pairs} for _ in range(2))
        for _, attributes, new in pairs:
            # Only a list in the class's body is not already the new seat's own.
            shared = (key for key in attributes if isinstance(getattr(type(new), key, 0), _MUTABLE))
            _set(
                new, {key: _copied(attributes[key], memo) for key in shared if key not in vars(new)}
            )
        twin.keep()
        for agent, _, new in pairs if as_now else ():
            data = {k: v for k, v in _attributes(agent).items() if isinstance(v, _DATA)}
            _set(new, _copied(data, own) | {"state": new.state})

    def _put_back(self, source: Any, target: Any, attributes: Attributes, memo: Memo) -> None:
        """A client that was opened or replaced meanwhile stays."""
        attributes = self._copy(source, attributes, memo)
        for key, value in _attributes(source).items():
            bound = inspect.ismethod(value) and id(value.__self__) in memo
            if not (id(source) in self._deep or isinstance(value, _DATA) or id(value) in memo):
                attributes[key] = _copied(value, memo) if bound else value
            elif key not in attributes:
                object.__delattr__(target, key)
        _set(target, attributes)

    def _copy(self, holder: Any, attributes: Attributes, memo: Memo) -> Attributes:
        deep = id(holder) in self._deep
        return {
            key: _copied(value, memo, deep=deep or (key == "state" and isinstance(holder, Agent)))
            for key, value in attributes.items()
        }


def _objects_in(value: Any, *, given: bool = False) -> Iterator[Any]:
    """The objects that a protocol or a scheduler is made of, and that may hold its state."""
    if inspect.ismethod(value):
        yield from _objects_in(value.__self__, given=True)
    elif isinstance(value, partial):
        yield from _objects_in(value.func)
    elif isinstance(value, Mapping | list | tuple):
        for inner in value.values() if isinstance(value, Mapping) else value:
            yield from _objects_in(inner)
    elif value is None or inspect.isroutine(value) or inspect.isclass(value):
        return
    elif is_dataclass(value) and type(value).__module__.startswith("folkmoot."):
        if inner := list(_objects_in(_attributes(value))):
            yield from (value, *inner)
    elif given or callable(value):
        yield value


def _attributes(holder: Any) -> Attributes:
    """Those that a run may change. A seat's settings are the user's to change, and stay."""
    kind: type = type(holder)
    held = {key: getattr(holder, key) for key in _declared(kind) if hasattr(holder, key)}
    held |= getattr(holder, "__dict__", {})
    if isinstance(holder, Agent):
        return {key: held[key] for key in held.keys() - _SETTINGS}
    return held


@cache
def _declared(kind: type) -> list[str]:
    """Slots, and the lists that are written in a class's body and filled through `self`."""
    has_dict = any("__dict__" in vars(parent) for parent in kind.__mro__)
    wanted = (MemberDescriptorType, *(_MUTABLE if has_dict else ()))
    members = (member for parent in kind.__mro__ for member in vars(parent).items())
    return [key for key, value in members if isinstance(value, wanted) and key[:2] != "__"]


def _set(holder: Any, attributes: Attributes) -> None:
    for key, value in attributes.items():
        object.__setattr__(holder, key, value)


def _rebound(given: Any, memo: Memo) -> Any:
    if not isinstance(given, partial):
        return _copied(given, memo)
    function, arguments, keywords = _copied((given.func, given.args, given.keywords), memo)
    vars(made := partial(function, *arguments, **keywords)).update(vars(given))
    return made


def _copied(value: Any, memo: Memo, *, deep: bool = False) -> Any:
    """With `deep`, any other object is copied too, unless it holds a lock or a connection."""
    if id(value) in memo:
        return memo[id(value)]
    inner = partial(_copied, memo=memo, deep=deep)
    if inspect.ismethod(value) and id(value.__self__) in memo:
        return MethodType(value.__func__, memo[id(value.__self__)])
    if isinstance(value, tuple):
        items = list(map(inner, value))
        same = all(new is old for new, old in zip(items, value, strict=True))
        return value if same else tuple.__new__(type(value), items)
    if not isinstance(value, _MUTABLE):
        return _deep_copy(value, memo) if deep and type(value) is not object else value
    made = memo[id(value)] = copy.copy(value)
    # An id stands for an object only while that object lives.
    memo.setdefault(id(memo), []).append(value)
    if isinstance(made, dict | UserDict):
        for key, item in list(made.items()):
            made[key] = inner(item)
    elif isinstance(made, list | deque | UserList):
        items = list(map(inner, made))
        made.clear()
        made.extend(items)
    return made


def _deep_copy(value: Any, memo: Memo) -> Any:
    size = len(memo)
    try:
        return copy.deepcopy(value, memo)
    except Exception:
        while len(memo) > size:
            memo.popitem()
        return value
