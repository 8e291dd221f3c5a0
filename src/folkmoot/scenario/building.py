"""Makes the agents, models and protocol that a scenario's keys describe."""

import inspect
from collections.abc import Callable, Iterator, Mapping
from dataclasses import asdict, fields
from functools import partial, update_wrapper
from pathlib import Path
from typing import Any

from folkmoot.core.errors import InputError, inside, suggest
from folkmoot.core.named_files import located
from folkmoot.protocols import PROTOCOLS, protocol_from
from folkmoot.protocols.rule_lookup import rule
from folkmoot.protocols.simulation.actions import PARSERS
from folkmoot.scenario import importing
from folkmoot.scenario.keys import Generated, Keys, Seat
from folkmoot.scenario.linking import (
    check_memory,
    linked,
    placed_documents,
    placed_tools,
)
from folkmoot.scenario.originals import bundled_files
from folkmoot.scenario.personas import filled_in
from folkmoot.scenario.references import is_reference, resolve
from folkmoot.scenario.variables import Variables
from folkmoot.seats.agent import Agent

_UNSET = {key.name: getattr(Seat(name="-"), key.name) for key in fields(Seat)}
_BY_KEYWORD = (inspect.Parameter.POSITIONAL_OR_KEYWORD, inspect.Parameter.KEYWORD_ONLY)

Maker = Callable[..., Agent]


def agents_of(seat: Seat, make: Maker, folder: Path, variables: Variables) -> Iterator[Agent]:
    for own in filled_in(seat, arguments_of(seat, folder), variables):
        yield make(own.pop("name"), own.pop("role", ""), **own)


def arguments_of(seat: Seat, folder: Path) -> dict[str, Any]:
    # Only what was set, since a subclass need not take every argument.
    given = {key: value for key, value in vars(seat).items() if value != _UNSET[key]}
    given["name"] = seat.name
    for key in ("count", "personas", "python"):
        given.pop(key, None)
    given |= linked(given, Seat, folder)
    if isinstance(seat.role, Generated):
        given["role"] = asdict(seat.role)
    if "tools" in given:
        given["tools"] = placed_tools(given["tools"], folder)
    if "documents" in given:
        given["documents"] = placed_documents(given["documents"], folder, "documents")
    if "scenario" in given:
        given["scenario"] = placed_scenario(given["scenario"], folder)
    check_memory(given.get("memory"), folder)
    rule(given.get("parser"), PARSERS, "parser")
    return given


def placed_scenario(written: str, folder: Path) -> str:
    """A file or a folder beside the scenario comes before a bundled one of that name."""
    place = located(written, folder)
    bundled = written in bundled_files() and not place.exists()
    return str(bundled_files()[written] if bundled else place)


def shared_by(keys: Keys, folder: Path) -> dict[str, Any]:
    """Those of Conversation's arguments that may name a file or a function."""
    shared: dict[str, Any] = linked(
        {key: getattr(keys, key) for key in ("model", "embeddings", "documents")}, Keys, folder
    )
    images = [keys.images] if isinstance(keys.images, str) else keys.images
    return shared | {
        "documents": placed_documents(shared["documents"], folder, "documents"),
        "images": [located(image, folder) for image in images],
        "workspace": keys.workspace and located(keys.workspace, folder),
    }


def maker_of(seat: Seat, folder: Path) -> Maker:
    if seat.python is None:
        return Agent
    code = resolve(seat.python, folder, "python")
    if isinstance(code, type) and issubclass(code, Agent):
        return partial(_from_subclass, code)
    if isinstance(code, type) or not _takes_one(code, context=True):
        raise InputError(
            f"{seat.python} must be a subclass of folkmoot.Agent, or a function that takes the "
            "messages and returns a reply.",
            "python",
        )
    return partial(_from_function, code)


def _from_subclass(kind: type[Agent], name: str, role: Any, **settings: Any) -> Agent:
    try:
        return (
            kind(name, **settings)
            if not role and _takes_one(kind)
            else kind(name, role, **settings)
        )
    except InputError:
        raise
    except Exception as error:
        raise InputError(
            f"{kind.__name__}(name, role, ...) raised {type(error).__name__}: {error}", "python"
        ) from None


def _from_function(function: Callable[..., Any], name: str, role: Any, **settings: Any) -> Agent:
    agent = Agent(name, role, **settings)
    vars(agent)["reply"] = function
    return agent


def protocol_of(written: str | Mapping[str, Any] | None, folder: Path) -> Any:
    keys: dict[str, Any] = {"type": written} if isinstance(written, str) else dict(written or {})
    kind = keys.get("type")
    with inside("protocol"):
        if importing.provides(kind):
            return importing.protocol(keys, folder)
        if isinstance(kind, str) and is_reference(kind):
            return _own_protocol(keys.pop("type"), keys, folder)
        if kind == "follow-up" and isinstance(after := keys.get("after"), str | dict | None):
            return protocol_from(keys | {"after": protocol_of(after, folder)})
        if kind == "workflow" and isinstance(steps := keys.get("steps"), list):
            keys["steps"] = [_step(step, folder, "steps", at) for at, step in enumerate(steps)]
        return protocol_from(linked(keys, PROTOCOLS.get(str(kind or "rounds"), Any), folder))


def _step(step: Any, folder: Path, *path: str | int) -> Any:
    if not isinstance(step, dict) or step.get("run") is None:
        return step
    if not _takes_one(function := resolve(step["run"], folder, *path, "run")):
        raise InputError(f"{step['run']} must take one argument, the outputs so far.", *path, "run")
    return step | {"run": function}


def _own_protocol(reference: str, keys: dict[str, Any], folder: Path) -> Any:
    function = resolve(reference, folder, "type")
    forms = (function, inspect.unwrap(function), type(function).__call__)
    parameters = any(map(inspect.iscoroutinefunction, forms)) and list(
        inspect.signature(function).parameters.values()
    )
    if not parameters:
        raise InputError(f"{reference} must be an `async def` that takes the Floor.", "type")
    taken = {each.name: each for each in parameters[1:] if each.kind in _BY_KEYWORD}
    for key in keys if parameters[-1].kind is not inspect.Parameter.VAR_KEYWORD else ():
        if key not in taken:
            hint = suggest(key, taken) if taken else f"{reference} takes only the Floor."
            raise InputError(f'unknown key "{key}". {hint}', key)
    for key, parameter in taken.items():
        if parameter.default is parameter.empty and key not in keys:
            raise InputError(f'{reference} needs the key "{key}". Add it.', "type")
    return update_wrapper(partial(function, **keys), function) if keys else function


def _takes_one(function: Callable[..., Any], *, context: bool = False) -> bool:
    """With `context`, it may ask for the conversation's as well."""
    try:
        signature = inspect.signature(function)
        asked = context and "context" in list(signature.parameters)[1:]
        signature.bind(None, **({"context": None} if asked else {}))
    except TypeError:
        return False
    except ValueError:
        pass  # Some built-in functions have no signature to check.
    return True
