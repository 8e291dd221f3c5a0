"""A workflow: named steps, each of which says where to go next."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Annotated, Any

from annotated_types import MinLen

from folkmoot.core.codec import encode
from folkmoot.core.errors import InputError, RunError, inside, suggest
from folkmoot.core.events import Message
from folkmoot.core.marks import Safe, Unsafe
from folkmoot.core.options import Count, Options, Text
from folkmoot.core.seats import is_model
from folkmoot.engine.floor import Floor
from folkmoot.protocols.field_types import require_schema
from folkmoot.protocols.follow_up import FollowUp
from folkmoot.protocols.interface import BundledProtocol, Forecast, require_present, require_seats
from folkmoot.seats.agent import Agent

END = "end"


@dataclass(frozen=True, kw_only=True)
class Step(Options):
    """One step, taken by a `seat` or by a function to `run`."""

    name: Safe[Text]
    """What other steps and `result` call it."""
    seat: Safe[Text | None] = None
    """The seat that takes it: a model, a Python agent or a person."""
    ask: Safe[Text | None] = None
    """What the seat is asked."""
    reply_schema: Safe[dict[str, Any] | None] = None
    """A JSON Schema that the seat's answer must fit."""
    run: Annotated[Any, Unsafe("Python code")] = None
    """Outside work, as `file.py:function`. It gets the outputs so far, and runs once a visit."""
    idempotent: Safe[bool] = False
    """The function may safely run again if the process died in the middle of it."""
    next: Safe[Text | dict[Text, Text] | None] = None
    """A step, `end`, or a mapping from choices to steps. By default, the step listed next."""
    otherwise: Safe[Text | None] = None
    """Where to go if this step gives no answer or makes no choice; with none, the run fails. Also
    where to go if it chooses a step that is used up; with none, to the end."""
    max_visits: Safe[Count] = 3
    """How many times the step may be taken."""


@dataclass(frozen=True, kw_only=True)
class Workflow(BundledProtocol):
    """A protocol of named steps, each taken by a seat or a function, with branches and loops.

    The result is the output of the step that `result` names.
    """

    kind = "workflow"

    steps: Safe[Annotated[list[Step], MinLen(1)]]
    """The first one is where the workflow starts."""
    result: Safe[Text | Sequence[Text]] = ()
    """The step whose output is the result; of several, the latest. By default, the last taken."""

    async def __call__(self, floor: Floor) -> None:
        steps = {step.name: step for step in self.steps}
        outputs: dict[str, Any] = {"topic": floor.topic}
        visits = Counter[str]()
        name, reason, cause = self.steps[0].name, "", ""
        result: Message | str = ""
        while name != END:
            step = steps[name]
            visits[name] += 1
            said = await self._take(floor, step, outputs)
            if said:
                outputs[name] = said.content if said.data is None else said.data
                if not self._results or name in self._results:
                    result = said
            elif not self._results:
                result = ""
            floor.set_result(result)
            name, problem = await self._route(floor, step, said)
            if problem and said and not step.otherwise:
                raise RunError(f'After the step "{step.name}", {problem}. Give it an "otherwise".')
            if name in steps and visits[name] >= steps[name].max_visits:
                problem = f'"{name}" has been taken {visits[name]} times, which is its limit'
                cause = "out_of_visits"
            if problem:
                name = step.otherwise or END
                name = END if name in steps and visits[name] >= steps[name].max_visits else name
                reason = (
                    f'After the step "{step.name}", {problem}, so the workflow went to "{name}".'
                )
                await floor.note(reason, warning=True)
                cause = "cut_short" if name == END else cause
        reason = reason or ("" if result else "No result step was reached.")
        floor.set_result(result, reason=reason, cause=cause)

    async def _take(self, floor: Floor, step: Step, outputs: Mapping[str, Any]) -> Message | None:
        if step.seat is None:
            work = partial(step.run, dict(outputs))
            value = await floor.record(step.name, work, idempotent=step.idempotent)
            steer = {k: value[k] for k in ["next_step"] if isinstance(value, dict) and k in value}
            text = value if isinstance(value, str) and value.strip() else encode(value)
            return await floor.tell(text, speaker=step.name, metadata=steer, data=value)
        schema = step.reply_schema
        if isinstance(step.next, Mapping) and _agent(floor, step.seat).human:
            schema = schema or {"type": "string", "enum": list(step.next)}
        needed = not step.otherwise
        final = needed and (step.next or self._after(step)) == END and step in self.result_steps()
        said = await floor.ask(
            step.seat, step.ask, schema=schema, verbatim=True, required=needed, final=final
        )
        return said or None

    async def _route(self, floor: Floor, step: Step, said: Message | None) -> tuple[str, str]:
        """The next step, or what kept it from being known."""
        if said is None:
            return END, "there was no answer"
        branches = step.next if isinstance(step.next, Mapping) else {}
        if (wanted := said.metadata.get("next_step")) is not None:
            name = branches.get(str(wanted), str(wanted))
            known = name == END or any(other.name == name for other in self.steps)
            return (name, "") if known else (END, f'next_step was "{name}", which is no step')
        if not isinstance(step.next, Mapping):
            return step.next or self._after(step), ""
        choice = (said.content if said.data is None else str(said.data)).strip()
        if choice not in branches and step.seat and is_model(_agent(floor, step.seat)):
            cue = floor.prompt("workflow.route")
            choice = await floor.choose(step.seat, branches, cue, required=not step.otherwise) or ""
        if choice not in branches:
            return END, "no branch was chosen"
        await floor.note(f'The step "{step.name}" chose "{choice}".')
        return branches[choice], ""

    def _after(self, step: Step) -> str:
        names = [*(other.name for other in self.steps), END]
        return names[names.index(step.name) + 1]

    @property
    def _results(self) -> Sequence[str]:
        return [self.result] if isinstance(self.result, str) else self.result

    def result_steps(self) -> list[Step]:
        """The steps whose output may become the result."""
        return [step for step in self.steps if not self._results or step.name in self._results]

    def follow_up(self, floor: Floor) -> FollowUp:
        return FollowUp(public=True)

    def check(self, agents: Sequence[Agent]) -> None:
        names = [step.name for step in self.steps]
        for index, step in enumerate(self.steps):
            with inside("steps", index):
                if step.name in (END, "topic", *names[:index]):
                    raise InputError(f'the name "{step.name}" is taken. Choose another.', "name")
                _check_step(step, agents, [*names, END])
        _require_steps(self._results, names, "result")

    def forecast(self, agents: Sequence[Agent]) -> Forecast:
        asked = [step for step in self.steps if step.seat]
        names = [step.name for step in self.steps]
        choices = [step for step in asked if isinstance(step.next, Mapping)]
        # A way back costs a revision and another review, and is taken about half the time.
        loops = sum(
            any(name in step.next.values() for name in names[: names.index(step.name) + 1])
            for step in choices
            if isinstance(step.next, Mapping)
        )
        return Forecast(len(asked) + loops, len(choices) + loops // 2)


def _check_step(step: Step, agents: Sequence[Agent], names: Sequence[str]) -> None:
    if (step.seat is None) == (step.run is None):
        raise InputError(f'the step "{step.name}" needs either a "seat" or a function to "run".')
    if step.run is not None and not callable(step.run):
        raise InputError('"run" must be a function; in a file, write file.py:function.', "run")
    require_seats(agents, [step.seat], "seat")
    if step.seat and not step.otherwise:
        require_present(agents, [step.seat], f'an answer at the step "{step.name}"')
    if step.next == {}:
        raise InputError('"next" has no choices. Add some, or remove it.', "next")
    targets = step.next.values() if isinstance(step.next, Mapping) else [step.next or END]
    _require_steps(list(targets), names, "next")
    _require_steps([step.otherwise or END], names, "otherwise")
    require_schema(step.reply_schema, "reply_schema")


def _require_steps(wanted: Sequence[str], names: Sequence[str], key: str) -> None:
    for name in wanted:
        if name not in names:
            raise InputError(f'there is no step "{name}". {suggest(name, names)}', key)


def _agent(floor: Floor, seat: str) -> Agent:
    return floor.agents[floor.seats.index(seat)]
