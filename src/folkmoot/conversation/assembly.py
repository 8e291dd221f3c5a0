"""Checks a conversation's arguments, and turns them into the parts that the engine runs."""

import secrets
from collections.abc import Callable, Mapping, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, replace
from datetime import date
from functools import cache as cached
from functools import partial
from pathlib import Path
from typing import Any, get_args

from folkmoot.conversation.revisions import Revisions
from folkmoot.conversation.team_talk import TeamTalk
from folkmoot.conversation.teams import SeatedTeam
from folkmoot.core.codec import valid_text
from folkmoot.core.errors import InputError, RunError, inside
from folkmoot.core.events import Event, Inner, Setup, Start
from folkmoot.core.limits import Limits
from folkmoot.core.options import parse
from folkmoot.core.privacy import Privacy
from folkmoot.core.seats import is_team
from folkmoot.core.suspension import Suspension
from folkmoot.core.tool import Toolkit
from folkmoot.engine.driver import Driver
from folkmoot.engine.endings import OnOutage
from folkmoot.engine.protocol_task import Procedure
from folkmoot.engine.run import Mode, Run, RunPlan
from folkmoot.log.queries import latest_recap
from folkmoot.protocols import BundledProtocol, Chat, Debate, Rounds, protocol_from
from folkmoot.protocols.follow_up import follow_up
from folkmoot.protocols.simulation.scheduler import Scheduled
from folkmoot.protocols.tracking import tracked_by
from folkmoot.seats.agent import Agent, checked_count, checked_evidence, own_copy
from folkmoot.seats.cast import Cast, Shared, by_name
from folkmoot.seats.context import TurnContext
from folkmoot.seats.images import read_images
from folkmoot.store import RunStore, default_path, open_store
from folkmoot.store.workspaces import Workspaces
from folkmoot.text.templates import NAMED, Wording, language_of, templates

_BARE_ROUNDS = 3
_ENDLESS_TURNS = 1000
"""Where a bare `run()` stops a scheduler that never does."""


@dataclass(frozen=True, slots=True)
class Assembly:
    topic: str
    cast: Cast
    protocol: Procedure
    limits: Limits
    allowance: tuple[int | None, Suspension]
    """The turns that a bare `run()` takes, and how it then ends."""
    on_outage: OnOutage
    teams: Mapping[str, tuple[SeatedTeam, "Assembly"]]
    """For each seat that a team fills: the team, and how it is put together on this topic."""

    def open(
        self,
        start: Start,
        events: Sequence[Event],
        mode: Mode,
        *,
        store: RunStore | None = None,
        workspace: Path | None = None,
        cache: bool = False,
        within: tuple[Run, Inner] | None = None,
    ) -> Driver:
        """The driver of a run that has these events so far."""
        folder, dated = Workspaces(store, workspace), getattr(self.protocol, "dated", False)
        archive = (lambda: store) if store else cached(lambda: open_store(default_path()))
        privacy = partial(self._privacy, folder)
        rules = self.cast, self.limits, self.on_outage, dated
        answer = partial(follow_up, self.protocol)
        plan = RunPlan(*rules, store, cache, folder, archive, privacy, answer, self._convene)
        if recap := latest_recap(events):
            start = replace(start, topic=self.topic, agents=self.cast.names, date=recap.date)
        run = Run(plan, start, events, mode, within)
        if (revision := getattr(self.protocol, "revision", 1)) > start.revision:
            run.matcher = Revisions(run, revision)
        return Driver(run, self.protocol)

    def limited(self, limits: Mapping[str, Any] | None) -> "Assembly":
        checked = parse(Limits, limits, "limits") if limits else Limits()
        if checked.cost:
            _require_prices(self.cast)
        return replace(self, limits=checked)

    def _privacy(self, folder: Workspaces, setups: Sequence[Setup]) -> Privacy:
        privacy = _privacy(self.cast, folder, setups)
        for team, assembly in self.teams.values():
            privacy = privacy.apart_from(assembly._privacy(folder, team.setups))
        return privacy

    async def _convene(self, run: Run, turn: TurnContext) -> str:
        return await TeamTalk(run, turn, partial(self._open_team, turn.ask.seat)).result()

    def _open_team(
        self,
        seat: str,
        topic: str,
        run: str,
        seed: int,
        events: Sequence[Event],
        mode: Mode,
        within: tuple[Run, Inner],
    ) -> tuple[Driver, int | None]:
        team = _assembled(self.teams[seat][0], topic)
        if self.cast.wrap:
            team.cast.wrap_models(self.cast.wrap)
        recorded = events[0] if events and isinstance(events[0], Start) else None
        start = starting(team, run, seed, recorded)
        start = recorded or replace(start, parent=within[0].start.parent, date=within[0].start.date)
        driver = team.open(start, events, mode, within=within)
        driver.preface = [] if events else [start]
        return driver, team.allowance[0]


def assemble(
    conversation: Callable[[], Any],
    *,
    agents: Sequence[Agent],
    topic: str,
    model: Any,
    protocol: Any,
    scheduler: Any,
    rules: str | Sequence[str],
    prompts: Mapping[str, str] | None,
    language: str | None,
    limits: Mapping[str, Any] | None,
    documents: Any,
    evidence: str,
    embeddings: Any,
    images: Any,
    on_outage: OnOutage,
    context: Any = None,
    within: tuple[object, ...] = (None,),
) -> Assembly:
    """`within` holds the files of the teams that this conversation lies in, after its run's."""
    if on_outage not in get_args(OnOutage):
        raise InputError(f'on_outage is "stop" or "pass", not {on_outage!r:.40}.', "on_outage")
    if not isinstance(topic, str) or not topic.strip():
        raise InputError(f"the topic must be some text, not {topic!r:.40}.", "topic")
    topic = valid_text(topic)
    wording, images = Wording(topic, language or language_of(topic), prompts or {}), list(images)
    listed = [valid_text(rule) for rule in ([rules] if isinstance(rules, str) else rules) if rule]
    by_name(agents)
    required, readers = checked_evidence(evidence) == "required", agents
    with inside("protocol"):
        procedure = Rounds(rounds=None) if protocol is None else protocol_from(protocol)
        # The default has nothing to check but the seats' parsers.
        doubtful = protocol is not None or any(agent.parser for agent in agents)
        if isinstance(procedure, BundledProtocol) and doubtful:
            agents = procedure.all_seats(agents, wording, model)
            readers = agents if procedure.added_seats_read else readers
    if isinstance(procedure, Chat):
        # An application makes its agents once, and they sit in every user's chat.
        readers = agents = [own_copy(agent) for agent in agents]
        own = {"seat.company": templates(wording.language)["chat.company"]}
        wording = Wording(topic, wording.language, own | dict(prompts or {}))
    elif isinstance(procedure, BundledProtocol):
        _refuse_handoffs(agents)
    inherited = {"model": model, "rules": listed, "documents": documents, "images": images}
    inherited |= {"embeddings": embeddings, "limits": limits, "on_outage": on_outage}
    teams = _teams(agents, inherited | {"context": context}, wording, topic, within)
    toolkits, casts = (
        _toolkits(readers, documents),
        {k: team.cast for k, (_, team) in teams.items()},
    )
    pictures = read_images(images)
    shared = Shared(
        wording, model, listed, pictures, required, embeddings, toolkits, context, casts
    )
    shared = replace(shared, tracked=bool(tracked_by(procedure)))
    allowance: tuple[int | None, Suspension] = None, Suspension("limit", "")
    if scheduler is not None:
        if not isinstance(procedure, Rounds):
            raise InputError("a scheduler takes the place of a protocol. Pass only one of them.")
        procedure = Scheduled(scheduler, conversation, procedure)
        reason = f"The scheduler had not ended after {_ENDLESS_TURNS:,} turns. Run again for more."
        allowance = _ENDLESS_TURNS, Suspension("limit", reason, "max_turns")
    elif isinstance(procedure, Rounds) and procedure.rounds is None:
        allowance = _BARE_ROUNDS * len(agents), Suspension("finished", "Three rounds were held.")
    cast = Cast(agents, shared)
    if isinstance(procedure, Chat):
        _require_summaries_in_time(cast, procedure.keep)
    return Assembly(topic, cast, procedure, Limits(), allowance, on_outage, teams).limited(limits)


def starting(assembly: Assembly, run: str, seed: int | None, recorded: Start | None) -> Start:
    """The run's first event: a new one, or the recorded one if this is still that conversation."""
    protocol = assembly.protocol
    if seed is not None and not (isinstance(seed, int) and -(2**63) <= seed < 2**63):
        raise InputError(
            f"the seed must be a whole number of up to 18 digits, not {seed!r}.", "seed"
        )
    start = Start(
        run=run,
        topic=assembly.topic,
        agents=assembly.cast.names,
        protocol=getattr(protocol, "kind", None) or getattr(protocol, "__name__", "custom"),
        revision=checked_count(getattr(protocol, "revision", 1), "revision") or 1,
        language=assembly.cast.wording.language,
        seed=secrets.randbits(31) if seed is None else seed,
        date=date.today().isoformat(),
        stances=_stances(assembly.cast) if isinstance(protocol, Debate) else {},
    )
    if recorded is None:
        return start
    if recorded.revision > start.revision:
        raise RunError(
            f"Run {run} began under revision {recorded.revision} of its protocol, and this is the "
            f"older revision {start.revision}. Upgrade, or use a new run_id."
        )
    # A user's own protocol may be renamed or reworded: its steps are checked one by one instead.
    fixed = ["protocol"] if isinstance(protocol, BundledProtocol) else []
    for field in fixed if isinstance(protocol, Chat) else ("topic", "agents", *fixed):
        if (then := getattr(recorded, field)) != (now := getattr(start, field)):
            raise RunError(
                f"Run {run} began with the {field} {then!r:.80}, and now has {now!r:.80}. "
                "Put that back, or use a new run_id."
            )
    return recorded


def _refuse_handoffs(agents: Sequence[Agent]) -> None:
    for index, agent in enumerate(agents):
        if agent.handoffs:
            raise InputError(
                f"{agent.name} has handoffs, which are for a chat. Set the protocol to `chat`.",
                *("agents", index, "handoffs"),
            )


def _require_summaries_in_time(cast: Cast, keep: int) -> None:
    for seat, memory in cast.memories.items():
        if memory.type in ("summary", "facts") and memory.messages > keep:
            raise InputError(
                f"{seat} sums up every {memory.messages} messages, but the chat keeps only {keep}, "
                "so some would be lost. Raise `keep`, or lower the memory's `messages`.",
                *("protocol", "keep"),
            )


def _teams(
    agents: Sequence[Agent],
    inherited: Mapping[str, Any],
    wording: Wording,
    topic: str,
    within: tuple[object, ...],
) -> dict[str, tuple[SeatedTeam, Assembly]]:
    """Each is put together once now, so that a fault in it is found before anything is paid for."""
    teams = {}
    for index, agent in ((index, agent) for index, agent in enumerate(agents) if is_team(agent)):
        with inside("agents", index):
            team = SeatedTeam.of(agent, inherited, wording, within)
            teams[agent.name] = team, _assembled(team, topic)
    return teams


def _assembled(team: SeatedTeam, topic: str) -> Assembly:
    options = team.options(topic)
    try:
        with team.scenario.locating() if team.scenario else nullcontext():
            return assemble(lambda: None, **options, within=team.within)
    except InputError as error:
        raise InputError(f"within {team.seat.name}: {error}", "scenario") from None


def _stances(cast: Cast) -> dict[str, str]:
    return {name: stance for name in cast.names[:NAMED] if (stance := cast.agents[name].stance)}


def _privacy(cast: Cast, folder: Workspaces, setups: Sequence[Setup]) -> Privacy:
    from folkmoot.tools.privacy import privacy_of

    return privacy_of(
        {name: agent.role for name, agent in cast.agents.items()},
        cast.toolkits,
        setups,
        stores=[default_path(), folder.store.path if folder.store else default_path()],
        workspaces=[folder.chosen] if folder.chosen else [],
    )


def _toolkits(agents: Sequence[Agent], documents: Any) -> dict[str, list[Toolkit]]:
    if not documents and not any(agent.tools or agent.documents for agent in agents):
        return {}
    from folkmoot.tools.seating import toolkits_for

    kits = toolkits_for([(agent.name, agent.tools, agent.documents) for agent in agents], documents)
    # A team's own seats search its documents.
    return {a.name: kits[a.name] for a in agents if a.name in kits and not is_team(a)}


def _require_prices(cast: Cast) -> None:
    for team in cast.teams.values():
        _require_prices(team)
    paying = [name for name, agent in cast.agents.items() if not agent.human]
    models = {
        id(m): m for seat in paying for m in (cast.model_of(seat), cast.model_of(seat, "memory"))
    }
    unpriced = [model.name for model in models.values() if model.cost(1, 1) is None]
    if cast.embedder and cast.embedder.cost(1) is None:
        unpriced.append(cast.embedder.name)
    if unpriced:
        raise InputError(
            f"limits.cost needs the price of {unpriced[0]}, which is not known. Set it in US "
            f'dollars for a million tokens: {{name: "{unpriced[0]}", price: '
            "{input: 0.5, output: 2}}. Or limit tokens instead.",
            "limits",
            "cost",
        )
