"""The chair draws up a council's options, and gives its members their viewpoints."""

import re
from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

from folkmoot.citations.quotes import length_in_words
from folkmoot.core.events import Message, Pass
from folkmoot.core.model import BRIEF_TEXT
from folkmoot.core.seats import is_model
from folkmoot.engine.floor import Floor
from folkmoot.protocols.council.yes_or_no import yes_and_no
from folkmoot.text.authorship import one_line
from folkmoot.text.schemas import object_schema, preferring
from folkmoot.text.sentences import sentences_of

MOST_OPTIONS = 5
_TEXT = {"type": "string"}
_LONGEST = 200
"""Characters in an option."""
_MOST_WORDS = 25
_PLACEHOLDER = re.compile(r"(?:opt(?:ion)?|选项|方案) ?\d", re.IGNORECASE)


class Framing(NamedTuple):
    options: list[str]
    viewpoints: dict[str, str]
    """For each member that sits. Empty for one that has a role of its own."""


async def frame(floor: Floor, chair: str, options: list[str], fewest: int | None) -> Framing:
    agents = [agent for agent in floor.agents if agent.name != chair]
    blank = [a.name for a in agents if is_model(a) and not (a.role or a.stance)]
    options = options or await _options(floor, chair)
    least = min(max((fewest or len(agents)) - len(agents) + len(blank), 1), len(blank))
    drawn = dict(zip(blank, await _viewpoints(floor, chair, least, len(blank)), strict=False))
    sitting = {
        a.name: drawn.get(a.name, "") for a in agents if a.name in drawn or a.name not in blank
    }
    members = (
        floor.prompt("follow_up.line", name=seat, text=view) if view else seat
        for seat, view in sitting.items()
    )
    await floor.tell(
        floor.prompt("council.opening", options=_bullets(options), members=_bullets(members)),
        speaker=chair,
        metadata={"options": options, "viewpoints": sitting},
    )
    return Framing(options, sitting)


def roles_in(floor: Floor) -> dict[str, str]:
    """For each member that sits, the line that tells it its viewpoint, if it was given one."""
    told = (said.metadata for said in floor.messages if said.origin == "protocol")
    unframed = dict.fromkeys(floor.seats, "")
    viewpoints = next((each["viewpoints"] for each in told if "viewpoints" in each), unframed)
    return {
        s: view and floor.prompt("council.role", viewpoint=view) for s, view in viewpoints.items()
    }


def distinct(texts: Iterable[str]) -> list[str]:
    """Less those that are empty, or differ from an earlier one only in case or a full stop."""
    found: dict[str, str] = {}
    for text in filter(None, map(one_line, texts)):
        found.setdefault(text.casefold().rstrip(".!。！"), text)
    return list(found.values())


async def _options(floor: Floor, chair: str) -> list[str]:
    def read(answer: Message) -> list[str]:
        # One of the longest length was cut off there, and a question is no answer.
        whole = (o for o in answer.data["options"] if len(o) != _LONGEST and o[-1:] not in "?？")
        return distinct(option.strip().rstrip(".。") for option in whole)

    if pair := yes_and_no(floor):
        return distinct([*pair, await _compromise(floor, chair, pair)])
    asked = _list_of(_TEXT, _TEXT | {"maxLength": _LONGEST}, 2, MOST_OPTIONS)
    drawn = await _draw_up(floor, chair, "options", asked, read, least=2, tools=True)
    return drawn[: 2 * MOST_OPTIONS]


async def _compromise(floor: Floor, chair: str, pair: list[str]) -> str:
    answer = await floor.ask(
        chair,
        floor.prompt("council.compromise", options=_bullets(pair)),
        schema=object_schema({"needed": {"type": "boolean"}, "third_option": BRIEF_TEXT}, "needed"),
        remember=False,
        verbatim=True,
        purpose="framing",
        tools=True,
    )
    third = answer.data.get("third_option", "") if answer and answer.data["needed"] else ""
    # A small model always has one, and makes a speech of it.
    brief = len(sentences_of(third)) < 2 and length_in_words(third) <= _MOST_WORDS
    return str(third).strip().rstrip(".。") if brief else ""


async def _viewpoints(floor: Floor, chair: str, least: int, most: int) -> list[str]:
    def read(answer: Message) -> list[str]:
        pairs = (
            (v["job_title"].strip(), v["cares_about"].strip().rstrip(".。"))
            for v in answer.data["viewpoints"]
        )
        return distinct(floor.prompt("council.viewpoint", who=w, concern=c) for w, c in pairs if w)

    if not most:
        return []
    short = {"job_title": _TEXT | {"maxLength": 80}, "cares_about": _TEXT | {"maxLength": _LONGEST}}
    asked = _list_of(object_schema(dict.fromkeys(short, _TEXT)), object_schema(short), least, most)
    count = floor.prompt("council.range", fewest=least, most=most) if least < most else most
    return await _draw_up(floor, chair, "viewpoints", asked, read, least=least, count=count)


def _list_of(item: object, short: object, least: int, most: int) -> dict[str, Any]:
    """An answer that is too long, or has too many, is still read."""
    return preferring(
        {"type": "array", "items": item, "minItems": least}, items=short, maxItems=most
    )


async def _draw_up(
    floor: Floor,
    chair: str,
    what: str,
    field: dict[str, Any],
    read: Callable[[Message], list[str]],
    *,
    least: int,
    tools: bool = False,
    **values: object,
) -> list[str]:
    def complaint(answer: Message) -> str | None:
        real = [each for each in read(answer) if not _PLACEHOLDER.fullmatch(each)]
        return floor.prompt(f"council.same_{what}") if len(real) < least else None

    def usable(answer: Message) -> Message | Pass:
        reason = f"It drew up fewer than {least} different {what}."
        enough = len(read(answer)) >= least
        return answer if enough else Pass(seat=chair, cause="dropped", reason=reason)

    answer = await floor.ask(
        chair,
        floor.prompt(f"council.{what}", **values),
        schema=object_schema({what: field}),
        remember=False,
        verbatim=True,
        purpose="framing",
        check=complaint,
        edit=usable,
        required=True,
        tools=tools,
    )
    assert answer, "It was required."
    return read(answer)


def _bullets(lines: Iterable[str]) -> str:
    return "\n".join(f"- {line}" for line in lines)
