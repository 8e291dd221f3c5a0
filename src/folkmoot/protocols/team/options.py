"""The keys of the `team` protocol."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated, Literal

from annotated_types import Ge, Le

from folkmoot.core.marks import Safe, Unsafe
from folkmoot.core.options import Count, Options, Text
from folkmoot.protocols.rule_lookup import Choice


@dataclass(frozen=True, kw_only=True)
class TeamOptions(Options):
    rounds: Safe[Count] = 3
    """The most times that the four stages are gone through."""
    recruit: Safe[Choice] = "fixed"
    """`fixed` roles, `experts` that a model picks and revises on feedback, or a function."""
    decide: Safe[Choice] = "critics"
    """A solver with `critics`, a `discussion` that it sums up, a `pipeline`, or a function."""
    execute: Annotated[Choice, Unsafe("a stage that runs code", allowed=("none", "tools"))] = "none"
    """`none`, `tests` in the sandbox, `tools`, or a function."""
    evaluate: Safe[Choice | None] = None
    """`review`, `rubric`, `execution` or a function. By default a rubric, if there is one or an
    evaluator, and otherwise review."""
    solver: Safe[Text | None] = None
    """The seat that writes the answer. By default the first member, or in a pipeline the last."""
    recruiter: Safe[Text | None] = None
    """The seat that picks experts. By default, one is added."""
    executor: Safe[Text | None] = None
    """The seat that writes the tests or uses the tools. By default, the solver."""
    evaluator: Safe[Text | None] = None
    """The seat that scores by the rubric. By default, one is added."""
    size: Safe[Annotated[int, Ge(1), Le(100)] | None] = None
    """Seats are added until the team has this many members, for experts to be given to."""
    revisions: Safe[Annotated[int, Ge(0)]] = 1
    """With `decide: critics`, how many times in a round the solver may answer objections."""
    rubric: Safe[dict[Text, str] | Sequence[Text]] = ()
    """The criteria, or each with its meaning. By default, correctness and completeness."""
    pass_mark: Safe[Annotated[int, Ge(1), Le(10)]] = 8
    """The least score out of 10 that is accepted, on every criterion."""
    sandbox: Literal["auto", "monty", "bubblewrap"] = "auto"
    """Where tests run."""
