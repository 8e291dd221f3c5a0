"""A model's marks for an answer. It is never told which arm wrote what."""

from collections.abc import Sequence
from functools import partial
from statistics import fmean
from typing import Any

from folkmoot.bench.wording import words
from folkmoot.core.errors import RunError
from folkmoot.core.events import Pass
from folkmoot.engine.floor import Floor
from folkmoot.text.authorship import Framed, quoted
from folkmoot.text.schemas import object_schema


async def rubric(
    floor: Floor, language: str, answer: str, criteria: Sequence[str], reference: str = ""
) -> dict[str, Any]:
    shown = [_shown(language, "reference", reference)] if reference else []
    shown.append(_shown(language, "answer", answer))
    cue = words(language, "judge.rubric", criteria="; ".join(criteria))
    scale = {"type": "integer", "minimum": 1, "maximum": 5}
    marks = await _asked(floor, cue, shown, dict.fromkeys(criteria, scale))
    return {
        "score": (fmean(marks[name] for name in criteria) - 1) / 4,
        "detail": ", ".join(f"{name} {marks[name]}/5" for name in criteria),
    }


async def pairwise(floor: Floor, language: str, answer: str, reference: str) -> dict[str, Any]:
    """Asked in both orders, so that a judge who favours a position gives a draw."""

    async def compare(first: str, second: str, branch: Floor) -> str:
        shown = [_shown(language, "first", first), _shown(language, "second", second)]
        better = {"better": {"type": "string", "enum": ["A", "B", "tie"]}}
        return str(
            (await _asked(branch, words(language, "judge.pairwise"), shown, better))["better"]
        )

    ahead, behind = await floor.parallel(
        partial(compare, answer, reference), partial(compare, reference, answer)
    )
    points = [{"A": 1, "B": 0}.get(ahead, 0.5), {"A": 0, "B": 1}.get(behind, 0.5)]
    first, second = ({1.0: "won", 0.0: "lost"}.get(each, "tied") for each in points)
    return {"score": fmean(points), "detail": f"It {first} shown first, and {second} shown second."}


def _shown(language: str, heading: str, text: str) -> str:
    return Framed(words(language, f"judge.{heading}", text=quoted(text)))


async def _asked(floor: Floor, cue: str, shown: Sequence[str], properties: dict[str, Any]) -> Any:
    schema = object_schema(properties, *properties)
    said = await floor.ask(floor.seats[0], cue, schema=schema, exhibits=shown, purpose="judging")
    if isinstance(said, Pass):
        raise RunError(f"The judge gave no marks. {said.reason}")
    return said.data
