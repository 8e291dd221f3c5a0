"""The scenarios of `decide` and `ask`, which are made from a question and its files."""

from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import cycle, islice
from typing import Any

from folkmoot.core.errors import InputError
from folkmoot.scenario.scenario import Scenario
from folkmoot.scenario.sources import from_data
from folkmoot.seats.agent import LONGEST_NAME
from folkmoot.text.names import fold
from folkmoot.text.templates import Wording, language_of

FEWEST_VIEWPOINTS, MOST_VIEWPOINTS = 3, 5


def council_for(
    question: str,
    models: Sequence[str] = (),
    *,
    paths: Sequence[str] = (),
    texts: Mapping[str, str] | None = None,
    options: Sequence[str] = (),
    language: str | None = None,
) -> Scenario:
    """The models take the members' seats in turn, and the first also chairs."""
    if len(models) > MOST_VIEWPOINTS:
        raise InputError(
            f"a council has at most {MOST_VIEWPOINTS} members, so it cannot seat {len(models)} "
            "models. Name fewer, or write a scenario with `protocol: council`."
        )
    words = Wording(question, language or language_of(question), {})
    members = [
        {"name": words("council.member", number=number)} | ({"model": model} if model else {})
        for number, model in enumerate(islice(cycle(models or [""]), MOST_VIEWPOINTS), 1)
    ]
    protocol: dict[str, Any] = {"type": "council", "fewest": max(FEWEST_VIEWPOINTS, len(models))}
    protocol |= {"options": list(options)} if options else {}
    keys = {"topic": question, "language": words.language, "agents": members, "protocol": protocol}
    # Some seats may stay empty, and a model that has their names invents what they said.
    keys["prompts"] = {"seat.company": words("council.company")}
    return from_data(keys | _evidence(paths, texts))


def parliament_for(
    question: str,
    models: Sequence[str],
    method: str,
    *,
    paths: Sequence[str] = (),
    texts: Mapping[str, str] | None = None,
) -> Scenario:
    """Each member is named after its model, and numbered if the model sits more than once."""
    names = [model.strip()[-(LONGEST_NAME - 10) :] for model in models]
    seats, seen, members = Counter(map(fold, names)), Counter[str](), []
    for name, model in zip(names, models, strict=True):
        seen[fold(name)] += 1
        number = f" ({seen[fold(name)]})" if seats[fold(name)] > 1 else ""
        members.append({"name": name + number, "model": model})
    protocol = {"type": "parliament", "method": method}
    keys = {"topic": question, "agents": members, "protocol": protocol}
    return from_data(keys | _evidence(paths, texts))


def _evidence(paths: Sequence[str], texts: Mapping[str, str] | None) -> dict[str, Any]:
    entry = {key: value for key, value in (("paths", list(paths)), ("texts", texts)) if value}
    return {"documents": [entry], "evidence": "required"} if entry else {}
