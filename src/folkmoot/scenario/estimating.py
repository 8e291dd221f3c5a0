"""What a scenario is likely to use, worked out with no call to a model."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import NamedTuple

from folkmoot.core.errors import InputError
from folkmoot.core.model import Model
from folkmoot.engine import sizes
from folkmoot.engine.agent import Agent
from folkmoot.engine.cast import Cast, Shared
from folkmoot.engine.ledger import REPLY_ROOM, Limits
from folkmoot.engine.wording import Wording, language_of
from folkmoot.protocols import Bundled, Parliament
from folkmoot.protocols.bundled import Forecast
from folkmoot.scenario.references import resolve
from folkmoot.scenario.scenario import Scenario

# In tokens.
TYPICAL_REPLY = 300
_ANSWER = 30
_CUE = 30
_QUESTION = 160
_LABEL = 6
_A_WORD = 1.4

_STAGES = 100
_SAMPLED_SEATS = 200


@dataclass(frozen=True, slots=True)
class Estimate:
    seats: int
    calls: int = 0
    input_tokens: int = 0
    output_tokens: int = 0
    cost: float | None = None
    """US dollars with no discount for caching, or None if a price is not known."""
    unknown: bool = False
    """The protocol is the user's own, so only `seats` is known."""
    limit: str | None = None
    """The limit that is likely to stop the run early, if any. The figures end there."""


class _Caller(NamedTuple):
    """A seat that calls a model, and the seats like it that it stands for."""

    weight: float
    """Its share of all turns."""
    model: Model
    system: int
    reply: float
    budget: float


class _Use(NamedTuple):
    calls: float
    read: float
    written: float
    cost: float


def estimate(scenario: Scenario) -> Estimate:
    """Raises InputError, located, where the seats and the protocol do not fit together."""
    keys, options = scenario.keys, scenario.options(code=False)
    agents, protocol = options["agents"], options["protocol"]
    rules = [keys.rules] if isinstance(keys.rules, str) else keys.rules
    with scenario.locating():
        wording = Wording(keys.topic, keys.language or language_of(keys.topic), keys.prompts)
        if not isinstance(protocol, Bundled):
            return Estimate(len(agents), unknown=True)
        staff = protocol.staff(agents, wording)
        for seat in staff if options["model"] is None else ():
            seat.model = next((agent.model for agent in agents if agent.model), None)
        cast = Cast([*agents, *staff], Shared(wording, options["model"], rules))
        try:
            protocol.check(agents := [*agents, *staff])
        except InputError as error:
            raise error.under("protocol") from None
        callers = list(_callers(scenario, cast, agents, getattr(protocol, "max_words", None)))
    return _total(protocol, agents, callers, keys.limits or Limits())


def _callers(
    scenario: Scenario, cast: Cast, agents: Sequence[Agent], max_words: int | None
) -> Iterator[_Caller]:
    calling: list[bool] = []
    for seat in scenario.keys.agents:
        # A subclass usually calls its seat's model, and a bare function has no way to.
        function = seat.python and not isinstance(resolve(seat.python, scenario.folder), type)
        calling += [not (seat.human or function)] * (seat.count or 1)
    calling += [True] * (len(agents) - len(calling))
    seats = [agent for agent, calls in zip(agents, calling, strict=True) if calls]
    sample = seats[:: len(seats) // _SAMPLED_SEATS + 1]
    context = (scenario.keys.limits or Limits()).context or math.inf
    for agent in sample:
        model, cap = cast.model_of(agent.name), agent.max_tokens
        reply = min(TYPICAL_REPLY, cap or math.inf, (max_words or math.inf) * _A_WORD)
        role, generated = (agent.role, 0) if isinstance(agent.role, str) else ("", int(reply))
        window = model.window
        room = window - min(cap or REPLY_ROOM, window // 4) if window else math.inf
        system = sizes.estimate(cast.system(agent.name, role, None)) + generated
        weight = len(seats) / len(sample) / len(agents)
        yield _Caller(weight, model, system, reply, min(context, room))


def _total(
    protocol: Bundled, agents: Sequence[Agent], callers: Sequence[_Caller], limits: Limits
) -> Estimate:
    forecast, limit = protocol.forecast(agents), None
    if limits.turns and forecast.speeches > limits.turns:
        questions = forecast.questions * limits.turns // forecast.speeches
        forecast, limit = forecast._replace(speeches=limits.turns, questions=questions), "turns"
    total = _Use(0, 0, 0, 0)
    for use in _stages(protocol, forecast, agents, callers):
        left = {
            "tokens": _part(limits.tokens, total.read + total.written, use.read + use.written),
            "cost": _part(limits.cost, total.cost, use.cost),
        }
        part = min(left.values())
        total = _Use(*(so_far + part * more for so_far, more in zip(total, use, strict=True)))
        if part < 1:
            limit = min(left, key=left.__getitem__)
            break
    priced = all(caller.model.cost(1, 1) is not None for caller in callers)
    calls, read, written = map(round, total[:3])
    return Estimate(len(agents), calls, read, written, total.cost if priced else None, limit=limit)


def _part(limit: float | None, used: float, more: float) -> float:
    """How much of `more` fits under the limit."""
    return 1 if not limit or used + more <= limit else (limit - used) / more


def _stages(
    protocol: Bundled, forecast: Forecast, agents: Sequence[Agent], callers: Sequence[_Caller]
) -> Iterator[_Use]:
    """The run in equal stretches, since prompts grow and a limit may strike in any of them."""
    if not callers:
        return
    personas = sum(not isinstance(agent.role, str) for agent in agents)
    yield _use(callers, personas, _CUE, math.inf)
    speech = fmean(caller.reply for caller in callers) + _LABEL
    growth = forecast.share * speech + _CUE / len(agents)
    voting = isinstance(protocol, Parliament)
    together = len(agents) if voting or getattr(protocol, "order", "") == "concurrent" else 1
    stages = min(_STAGES, forecast.speeches)
    for stage in range(stages):
        said = (stage + 0.5) * forecast.speeches / stages
        heard = said // together * together * growth
        yield _use(callers, forecast.speeches / stages, heard + _CUE, math.inf)
        heard = (len(agents) if voting else said) * growth
        yield _use(callers, forecast.questions / stages, heard + _QUESTION, _ANSWER)


def _use(callers: Sequence[_Caller], turns: float, prompt: float, longest: float) -> _Use:
    calls = read = written = cost = 0.0
    sums: dict[int, tuple[Model, float, float, float]] = {}
    for caller in callers:
        size = caller.system + prompt
        # A view over its budget is cut to half and grows back, so on average it is at 3/4.
        size = size if size <= caller.budget else max(caller.system, caller.budget * 0.75)
        _, count, sent, got = sums.get(id(caller.model), (None, 0.0, 0.0, 0.0))
        weight, reply = caller.weight, min(caller.reply, longest)
        sums[id(caller.model)] = (
            caller.model,
            count + weight,
            sent + weight * size,
            got + weight * reply,
        )
    for model, count, sent, got in sums.values():
        calls, read, written = calls + turns * count, read + turns * sent, written + turns * got
        # Priced a call at a time, since some prices rise with the length of the prompt.
        cost += turns * count * (model.cost(round(sent / count), round(got / count)) or 0)
    return _Use(calls, read, written, cost)
