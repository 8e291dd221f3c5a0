"""Fits a scenario that is `based_on` a bundled one to a new topic.

Each part that still reads as the original does is replaced by its general version. Each part that
the user has changed, in a copy, with `--set` or in the web page, stays as they have it.
"""

import copy
import filecmp
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from folkmoot.core.errors import InputError, suggest
from folkmoot.core.named_files import located
from folkmoot.scenario.keys import NO_TOPIC, Keys
from folkmoot.scenario.originals import CHINESE, FOLDER, Original, bundled_files, original
from folkmoot.scenario.variables import Variables, missing_from
from folkmoot.text.templates import language_of

_ABSENT: Any = object()
_IDENTIFYING = ("name", "personas", "role", "stance", "ask", "message", "round")
_NAMING_STEPS = ("name", "next", "otherwise", "result")
_OPT_OUT = 'remove its line "based_on"'


class Refit(NamedTuple):
    data: dict[str, Any]
    advice: tuple[str, ...] = ()
    """What the user must be told."""


def refitted(data: dict[str, Any], keys: Keys, folder: Path) -> Refit:
    """Raises InputError if the scenario cannot take its topic."""
    if not keys.based_on:
        return Refit(data)
    if keys.based_on not in (names := bundled_files()):
        hint = suggest(keys.based_on, names)
        raise InputError(f'there is no bundled scenario "{keys.based_on}". {hint}', "based_on")
    source, topic = original(keys.based_on), keys.topic
    awaited = set(Variables(keys.vars).used_in(data["topic"])) & set(missing_from(keys))
    if source.has_topic(topic) or topic == NO_TOPIC or awaited:
        return Refit(data)
    require_topic(keys, topic, folder)
    case, theirs = source.for_topic(topic)
    if case.var:
        return Refit(_as_variable(data, case.var, topic, source))
    target = source
    if (keys.language or language_of(topic)) == "zh" and not source.name.endswith(CHINESE):
        target = original(source.name + CHINESE)
        theirs = target.for_topic(topic)[1]
    ours = _with_own_documents(data, source, folder)
    fitted = _fitted([source.data, *source.versions], ours, theirs)
    fitted |= {"topic": data["topic"], "based_on": target.name}
    if target.name.endswith(CHINESE):
        fitted.setdefault("language", "zh")
    replaced = any(fitted.get(key) != ours.get(key) for key in ("agents", "protocol", "rules"))
    advice = []
    if replaced and folder != FOLDER:
        advice.append(
            f'The topic is not the one that "{source.name}" was written for, so the parts that you '
            f"have not edited are replaced by general ones. To run it as written, {_OPT_OUT}."
        )
    holders = (fitted, *fitted["agents"])
    if case.without_documents and not any(each.get("documents") for each in holders):
        fitted.pop("evidence", None)
        advice.append(case.without_documents)
    return Refit(fitted, tuple(advice))


def piped_variable(keys: Keys) -> str | None:
    """The variable that holds the scenario's whole input, if that has not been given."""
    cases = original(keys.based_on).cases if keys.based_on else []
    return next((case.var for case in cases if case.var in missing_from(keys)), None)


def require_topic(keys: Keys, topic: str, folder: Path) -> None:
    """Raise InputError if the scenario would refuse this topic. It is quicker than a refit."""
    if keys.based_on and (why := original(keys.based_on).for_topic(topic)[0].refuse):
        raise InputError(_refusal(keys.based_on, why, folder), "topic")


def _refusal(name: str, why: str, folder: Path) -> str:
    way = f"To adapt it, edit a copy: folkmoot new --from {name}"
    way = way if folder == FOLDER else f"Once you have adapted this file, {_OPT_OUT}."
    return f'"{name}" cannot take this topic: {why} {way}'


def _as_variable(data: dict[str, Any], name: str, topic: str, source: Original) -> dict[str, Any]:
    """A topic is in every prompt, whole, which is no place for a text that has to be split."""
    if (declared := data.get("vars", {})).get(name) is not None:
        raise InputError(f'both the topic and "{name}" hold a {name}. Give only one.', "topic")
    return data | {"topic": source.data["topic"], "vars": declared | {name: topic}}


def _with_own_documents(data: dict[str, Any], source: Original, folder: Path) -> dict[str, Any]:
    """In a copy, the original's folders may now hold the user's files. Those are kept."""
    places, seats = [seat.get("documents") for seat in source.data["agents"]], []
    for seat in data["agents"]:
        own = list[str]()
        if folder != FOLDER and (place := seat.get("documents")) and place in places:
            files = (file for file in sorted(located(place, folder).rglob("*")) if file.is_file())
            names = (file.relative_to(folder) for file in files if not file.name.startswith("."))
            own = [name.as_posix() for name in names if not _is_bundled(name, folder)]
        seats.append(seat | {"documents": own} if own else seat)
    return data | {"agents": seats}


def _is_bundled(name: Path, folder: Path) -> bool:
    return (FOLDER / name).is_file() and filecmp.cmp(FOLDER / name, folder / name, shallow=False)


def _fitted(
    bases: Sequence[dict[str, Any]], ours: dict[str, Any], theirs: dict[str, Any]
) -> dict[str, Any]:
    versions, names = [base["agents"] for base in bases], dict[str, str]()
    # What is kept under a renamed seat's name is found in the original under its old one.
    places = ((seat.get("name"), _place_of(seat, versions)) for seat in ours["agents"])
    old = {name: versions[0][at].get("name") for name, at in places if name and at is not None}
    old = {name: then for name, then in old.items() if then and then not in old}
    as_named = ours | {key: _renamed(ours[key], old) for key in ours.keys() & {"protocol"}}
    fitted: dict[str, Any] = copy.deepcopy(_merged(bases, as_named, theirs))
    if (route := _route(ours)) and route not in map(_route, bases):
        # Steps name one another, so a route that the user has changed takes no new names.
        holders = fitted["protocol"], *fitted["protocol"]["steps"]
        for holder, own in zip(holders, route, strict=True):
            holder |= own
    for seat, made in zip(ours["agents"], fitted["agents"], strict=True):
        if "name" in seat and (place := _place_of(seat, versions)) is not None:
            forms = [seats[place] for seats in versions]
            if seat.get("role") not in [form.get("role") for form in forms]:
                made["name"] = seat["name"]
            known = (seat, *forms, theirs["agents"][place])
            names |= {each["name"]: made["name"] for each in known if "name" in each}
    names |= {seat["name"]: seat["name"] for seat in fitted["agents"] if "name" in seat}
    naming = fitted.keys() & {"protocol", "conditions"}
    return fitted | {key: _renamed(fitted[key], names) for key in naming}


def _route(data: Mapping[str, Any]) -> list[dict[str, Any]]:
    """The keys of a workflow, and of each of its steps, that hold the names of steps."""
    protocol = data.get("protocol")
    if not isinstance(protocol, dict) or protocol.get("type") != "workflow":
        return []
    holders = protocol, *protocol["steps"]
    return [{key: each[key] for key in _NAMING_STEPS if key in each} for each in holders]


def _place_of(item: Any, versions: Sequence[list[Any]]) -> int | None:
    """Where the original has this seat, step or event, however it has been edited or moved."""
    for key in _IDENTIFYING if isinstance(item, dict) else ():
        for items in versions if key in item else ():
            for place, other in enumerate(items):
                if isinstance(other, dict) and other.get(key) == item[key]:
                    return place
    return None


def _merged(bases: Sequence[Any], ours: Any, theirs: Any) -> Any:
    """`theirs` wherever `ours` is as in one of the `bases`, and otherwise `ours`."""
    if ours in bases:
        return theirs
    alike = [base for base in bases if type(base) is type(ours)]
    if isinstance(ours, dict) and isinstance(theirs, dict) and alike:
        merged = {
            key: _merged(
                [base.get(key, _ABSENT) for base in alike],
                ours.get(key, _ABSENT),
                theirs.get(key, _ABSENT),
            )
            for key in theirs | ours
        }
        return {key: value for key, value in merged.items() if value is not _ABSENT}
    if not isinstance(ours, list) or not isinstance(theirs, list):
        return ours
    even = [base for base in alike if len(base) == len(theirs)]
    if any(isinstance(item, dict) for item in ours):
        places = (_place_of(item, even) for item in ours)
        return [
            item if at is None else _merged([base[at] for base in even], item, theirs[at])
            for item, at in zip(ours, places, strict=True)
        ]
    if kept := next((base for base in alike if all(item in ours for item in base)), None):
        return ours if kept == theirs else [*theirs, *(item for item in ours if item not in kept)]
    if even and len(ours) == len(theirs):
        return [_merged([base[n] for base in even], ours[n], theirs[n]) for n in range(len(ours))]
    return ours


def _renamed(value: Any, names: Mapping[str, str]) -> Any:
    if isinstance(value, dict):
        return {_renamed(key, names): _renamed(inner, names) for key, inner in value.items()}
    if isinstance(value, list):
        return [_renamed(item, names) for item in value]
    if not isinstance(value, str):
        return value
    if value.startswith("agents."):
        return ".".join(names.get(part, part) for part in value.split("."))
    return names.get(value, value)
