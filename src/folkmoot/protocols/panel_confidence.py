"""What `tune` measured of a panel, and the sentence that each of its answers gets from that."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Annotated

from annotated_types import Ge

from folkmoot.core.marks import Safe
from folkmoot.core.options import Options, Text
from folkmoot.engine.floor import Floor

FEWEST_ROWS = 10
"""Fewer give no figure that is worth stating."""
_Whole = Annotated[int, Ge(0)]


@dataclass(frozen=True, kw_only=True)
class Agreement(Options):
    """The held-out rows on which so many seats agreed."""

    agreed: Safe[_Whole]
    """How many seats gave the winning answer."""
    asked: Safe[_Whole]
    """How many were asked."""
    rows: Safe[_Whole]
    """How many such rows there were."""
    right: Safe[_Whole]
    """On how many of them the answer was right."""


@dataclass(frozen=True, kw_only=True)
class Measured(Options):
    """A panel's record on held-out rows. It is used only for the same models and kind of answer."""

    kind: Safe[Text]
    """The kind of answer."""
    models: Safe[dict[Text, Text]]
    """Each seat's model."""
    agreement: Safe[Sequence[Agreement]]
    """An entry for each degree of agreement that occurred."""


def confidence_in_words(
    floor: Floor, measured: Measured | None, kinds: set[str], agreed: int, asked: int
) -> str:
    models = {agent.name: model_name(agent.model) for agent in floor.agents}
    if measured is None or measured.kind not in kinds or measured.models != models:
        return ""
    same = (each for each in measured.agreement if (each.agreed, each.asked) == (agreed, asked))
    if (found := next(same, None)) is None or found.rows < FEWEST_ROWS:
        return floor.prompt("panel.unmeasured")
    return floor.prompt("panel.measured", right=f"{found.right / found.rows:.0%}", rows=found.rows)


def model_name(model: object) -> str:
    """Of a model as a seat gives it: a name, a mapping or an object."""
    return str(model["name"] if isinstance(model, Mapping) else getattr(model, "name", model))
