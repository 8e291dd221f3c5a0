"""What a scenario is likely to use, worked out with no call to a model."""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from statistics import fmean
from typing import Any, NamedTuple

from folkmoot.core.errors import inside
from folkmoot.core.limits import Limits
from folkmoot.core.model import Model
from folkmoot.log.ledger import prompt_budget
from folkmoot.protocols import BundledProtocol, Parliament, Questionnaire
from folkmoot.protocols.interface import Forecast
from folkmoot.scenario.document_sizes import Whole, given_whole
from folkmoot.scenario.references import resolve
from folkmoot.scenario.scenario import Scenario, asked
from folkmoot.scenario.teams import teams_of, with_teams
from folkmoot.seats.agent import Agent
from folkmoot.seats.cast import Cast, Shared, by_name
from folkmoot.seats.memory import Memory
from folkmoot.seats.seat_template import SeatTemplate
from folkmoot.seats.toolsets import FILE_SHARE
from folkmoot.text import tokens as sizes
from folkmoot.text.templates import Wording, language_of

# In tokens.
TYPICAL_REPLY = 300
_ANSWER = 30
_CUE = 30
_QUESTION = 160
_LABEL = 6
_A_WORD = 1.4
_TOOL = 80
_TOOL_RESULT = 400
_ACTION = 60
_RECALLED = 40

_STAGES = 100
_SAMPLED_SEATS = 200


@dataclass(frozen=True, slots=True)
class Estimate:
    """The calls, tokens and cost that a run of a scenario is likely to use."""

    seats: int
    """How many seats it has."""
    calls: int = 0
    """Model calls of every purpose."""
    input_tokens: int = 0
    """Tokens in all prompts together."""
    output_tokens: int = 0
    """Tokens in all replies together."""
    cost: float | None = None
    """US dollars with no discount for caching, or None if a part of it is not known."""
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
    tool_result: int
    """What a tool returns before each speech, if it has any."""
    memory: Memory | None
    memory_model: Model


class _Calls(NamedTuple):
    model: Model
    number: float
    prompt: float
    reply: float


class _Use(NamedTuple):
    calls: float
    read: float
    written: float
    cost: float


def estimate(scenario: Scenario) -> Estimate:
    """Estimate a scenario's calls, tokens and cost, without calling a model.

    Args:
        scenario: The scenario. Its conditions are checked too, but are not in the figures.

    Raises:
        InputError: The seats and the protocol do not fit together.
    """
    for _ in with_teams(scenario):
        pass  # It refuses a scenario that lies within itself.
    likely = _estimate(scenario)
    scenario.check_conditions(_estimate)
    return likely


def _estimate(scenario: Scenario) -> Estimate:
    keys, options = scenario.keys, scenario.options(code=False)
    agents, protocol = options["agents"], options["protocol"]
    rules = [keys.rules] if isinstance(keys.rules, str) else keys.rules
    with scenario.locating():
        wording = Wording(keys.topic, keys.language or language_of(keys.topic), keys.prompts)
        if not isinstance(protocol, BundledProtocol):
            return Estimate(len(agents), unknown=True)
        by_name(agents)
        with inside("protocol"):
            agents = protocol.all_seats(agents, wording, options["model"])
        shared = Shared(wording, options["model"], rules, embeddings=options["embeddings"])
        cast = Cast(agents, shared)
        callers = list(_callers(scenario, cast, agents, protocol, options["documents"]))
    likely = _total(protocol, agents, callers, keys.limits or Limits())
    for seat, team in teams_of(scenario):
        turns = sum(protocol.forecast(agents)[:2]) * seat.size / len(agents)
        likely = _with_team(likely, _estimate(asked(team, keys.topic)), turns)
    embeds = keys.documents or any(agent.documents for agent in agents)
    embeds = embeds or any(memory.long_term for memory in cast.memories.values())
    # How much there is to embed is not known without reading it all.
    paid = embeds and cast.embedder and cast.embedder.cost(1_000_000) != 0
    return replace(likely, cost=None) if paid else likely


def _with_team(likely: Estimate, team: Estimate, turns: float) -> Estimate:
    """A team holds its whole talk for each of its seat's turns."""
    if likely.unknown or team.unknown:
        return Estimate(likely.seats, unknown=True)
    counts = ("calls", "input_tokens", "output_tokens")
    more: dict[str, Any] = {k: getattr(likely, k) + round(turns * getattr(team, k)) for k in counts}
    cost = None if likely.cost is None or team.cost is None else likely.cost + turns * team.cost
    return replace(likely, cost=cost, **more)


def _callers(
    scenario: Scenario, cast: Cast, agents: Sequence[Agent], protocol: BundledProtocol, shared: Any
) -> Iterator[_Caller]:
    calling: list[bool] = []
    for seat in scenario.keys.agents:
        # A subclass usually calls its seat's model, and a bare function has no way to.
        function = seat.python and not isinstance(resolve(seat.python, scenario.folder), type)
        calling += [not (seat.human or seat.scenario or function)] * seat.size
    calling += [True] * (len(agents) - len(calling))
    seats = [agent for agent, calls in zip(agents, calling, strict=True) if calls]
    sample = seats[:: len(seats) // _SAMPLED_SEATS + 1]
    limits, max_words = scenario.keys.limits or Limits(), getattr(protocol, "max_words", None)
    typical = _ACTION if getattr(protocol, "actions", None) else TYPICAL_REPLY
    known: dict[str, Whole] = {}
    alone = isinstance(protocol, Questionnaire)
    for agent in sample:
        model, cap = cast.model_of(agent.name), agent.max_tokens
        words = min(max_words or math.inf, agent.max_words or math.inf)
        reply = min(typical, cap or math.inf, words * _A_WORD)
        role, generated = (agent.role, 0) if isinstance(agent.role, str) else ("", int(reply))
        standing = _standing_text(cast, agent, role, scenario.keys.topic, alone=alone)
        system = sizes.weigh(standing) + generated
        weight = len(seats) / len(sample) / len(agents)
        documents = [each for each in (shared, agent.documents) if each]
        budget, whole = prompt_budget(limits, model.window, cap) or math.inf, Whole()
        if documents:
            key = repr((documents, budget))
            whole = known[key] = known.get(key) or given_whole(documents, budget / FILE_SHARE)
        tools = len(agent.tools) + bool(documents)
        yield _Caller(
            weight,
            model,
            system + tools * _TOOL + whole.tokens,
            reply,
            budget,
            min(_TOOL_RESULT, limits.tool_result) if tools > whole.complete and not alone else 0,
            cast.memories.get(agent.name),
            cast.model_of(agent.name, "memory"),
        )


def _standing_text(
    cast: Cast, agent: Agent, role: str, topic: str, *, alone: bool
) -> Sequence[str]:
    """What each of a seat's prompts holds, whatever has been said."""
    if agent.template:
        return SeatTemplate.of(agent, role, cast.stance_of(agent.name), cast.rules, topic).pieces
    return cast.system(agent.name, role, (agent.name,) if alone else None)


def _total(
    protocol: BundledProtocol, agents: Sequence[Agent], callers: Sequence[_Caller], limits: Limits
) -> Estimate:
    forecast, limit = protocol.forecast(agents), None
    callers = [each._replace(system=each.system + forecast.exhibit) for each in callers]
    if forecast.words:
        callers = [c._replace(reply=min(c.reply, forecast.words * _A_WORD)) for c in callers]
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
    priced = all(m.cost(1, 1) is not None for c in callers for m in (c.model, c.memory_model))
    calls, read, written = map(round, total[:3])
    return Estimate(len(agents), calls, read, written, total.cost if priced else None, limit=limit)


def _part(limit: float | None, used: float, more: float) -> float:
    """How much of `more` fits under the limit."""
    return 1 if not limit or used + more <= limit else (limit - used) / more


def _stages(
    protocol: BundledProtocol,
    forecast: Forecast,
    agents: Sequence[Agent],
    callers: Sequence[_Caller],
) -> Iterator[_Use]:
    """The run in equal stretches, since prompts grow and a limit may strike in any of them."""
    if not callers:
        return
    personas = sum(not isinstance(agent.role, str) for agent in agents)
    yield _use(_Calls(c.model, c.weight * personas, c.system + _CUE, c.reply) for c in callers)
    speech = fmean(caller.reply for caller in callers) + _LABEL
    voting = isinstance(protocol, Parliament)
    blind = isinstance(protocol, Questionnaire) or getattr(protocol, "order", "") == "concurrent"
    together = len(agents) if voting or blind else 1
    stages = min(_STAGES, forecast.speeches)
    for stage in range(stages):
        said = (stage + 0.5) * forecast.speeches / stages
        calls: list[_Calls] = []
        for caller in callers:
            turns, questions = (caller.weight * n / stages for n in forecast[:2])
            view = _View(caller, speech, forecast.share, len(agents))
            calls += view.speeches(turns, said // together * together)
            # A parliament's and a council's questions come once all have spoken.
            heard = len(agents) if voting else forecast.speeches if forecast.words else said
            prompt = view.size(heard, _QUESTION)
            answer = caller.reply / 2 if forecast.words else min(caller.reply, _ANSWER)
            calls.append(_Calls(caller.model, questions, prompt, answer))
        yield _use(calls)


class _View(NamedTuple):
    caller: _Caller
    speech: float
    share: float
    seats: int

    def size(self, said: float, more: float) -> float:
        """The prompt once so many messages have been said, with `more` after them."""
        caller, memory = self.caller, self.caller.memory
        own = _CUE + caller.tool_result
        if memory and memory.type != "full":
            said = min(said, memory.messages / self.share)
        if memory and memory.long_term:
            own += memory.recall * _RECALLED
        size = caller.system + said * (self.share * self.speech + own / self.seats) + more
        # A view over its budget is cut to half and grows back, so on average it is at 3/4.
        return size if size <= caller.budget else max(caller.system, caller.budget * 0.75)

    def speeches(self, turns: float, said: float) -> Iterator[_Calls]:
        caller, memory = self.caller, self.caller.memory
        yield _Calls(caller.model, turns, self.size(said, _CUE + caller.tool_result), caller.reply)
        if caller.tool_result:
            yield _Calls(caller.model, turns, self.size(said, _CUE), _ANSWER)
        if memory and memory.type in ("summary", "facts") and said * self.share >= memory.messages:
            folds = turns * min(1, self.seats * self.share / (0.75 * memory.messages))
            yield _Calls(caller.memory_model, folds, self.size(said, _QUESTION), caller.reply)
        if memory and memory.long_term:
            heard = self.seats * self.share * self.speech
            yield _Calls(caller.memory_model, turns, heard + _QUESTION, _ANSWER)


def _use(batches: Iterable[_Calls]) -> _Use:
    calls = read = written = cost = 0.0
    by_model = defaultdict[int, list[_Calls]](list)
    for batch in batches:
        if batch.number:
            by_model[id(batch.model)].append(batch)
    for alike in by_model.values():
        count = sum(batch.number for batch in alike)
        sent = sum(batch.number * batch.prompt for batch in alike)
        got = sum(batch.number * batch.reply for batch in alike)
        calls, read, written = calls + count, read + sent, written + got
        # Priced a call at a time, since some prices rise with the length of the prompt.
        cost += count * (alike[0].model.cost(round(sent / count), round(got / count)) or 0)
    return _Use(calls, read, written, cost)
