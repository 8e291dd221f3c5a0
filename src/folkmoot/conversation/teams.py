"""Turns a seat that a team fills into the arguments of that team's own conversation."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from folkmoot.core.errors import InputError, inside
from folkmoot.core.events import Setup
from folkmoot.core.seats import has_own_reply
from folkmoot.seats.agent import Agent, own_copy, team_spec_of
from folkmoot.text.templates import Wording

if TYPE_CHECKING:
    from folkmoot.scenario import Scenario

_NOT_FOR_TEAMS = ("tools", "handoffs", "memory", "template", "parser", "human")
_DEFAULTS: dict[str, Any] = {
    **dict.fromkeys(("model", "scheduler", "prompts", "language", "limits"), None),
    "documents": None,
    "embeddings": None,
    "rules": (),
    "images": (),
    "evidence": "optional",
}


@dataclass(frozen=True, slots=True)
class SeatedTeam:
    """A team, with what it takes over from the conversation that it sits in."""

    seat: Agent
    scenario: "Scenario | None"
    outer: Mapping[str, Any]
    """That conversation's arguments."""
    words: Wording
    within: tuple[object, ...]
    """The files of this team and of those around it. None stands for one that has no file."""

    @classmethod
    def of(
        cls, seat: Agent, outer: Mapping[str, Any], words: Wording, within: tuple[object, ...]
    ) -> "SeatedTeam":
        from folkmoot.scenario import Scenario, load
        from folkmoot.scenario.teams import check_depth

        spec, scenario = team_spec_of(seat), None
        assert spec
        given = [key for key in _NOT_FOR_TEAMS if getattr(seat, key)]
        if given or has_own_reply(seat):
            raise InputError(
                f"a team fills the seat {seat.name}, so it has no {[*given, 'code'][0]} of its "
                "own. Give that to one of the team's seats.",
                *given[:1],
            )
        if spec.scenario is not None:
            with inside("scenario"):
                loaded = isinstance(spec.scenario, Scenario)
                scenario = spec.scenario if loaded else load(spec.scenario)
            scenario = scenario.amended(model=seat.model)
        file = scenario.file if scenario else None
        check_depth(within, file)
        return cls(seat, scenario, outer, words, (*within, file and file.resolve()))

    @property
    def setups(self) -> list[Setup]:
        """Its scenario, so that the files which that names can be kept from other seats."""
        held = self.scenario
        return [Setup(scenario=held.data, folder=str(held.folder))] if held else []

    def options(self, topic: str) -> dict[str, Any]:
        """The arguments for one talk, with seats that remember no other."""
        seat, outer, own = self.seat, self.outer, _DEFAULTS | self._own(topic)
        if person := next((a.name for a in own["agents"] if getattr(a, "human", False)), None):
            raise InputError(
                f"{person} is a person, and cannot sit within the team {seat.name}. Give them a "
                "seat of their own.",
                "scenario",
            )
        role = " ".join(
            filter(None, (seat.role if isinstance(seat.role, str) else "", seat.stance))
        )
        brief = [
            self.words("nested.rule", name=seat.name),
            role and self.words("nested.role", role=role),
        ]
        required = "required" in (own["evidence"], seat.evidence)
        room = (outer["limits"] or {}).get("context")
        return own | {
            "model": own["model"] or outer["model"],
            "rules": [*_listed(outer["rules"]), *_listed(own["rules"]), *brief],
            "documents": [
                each
                for held in (own["documents"], outer["documents"], seat.documents)
                for each in _listed(held)
            ],
            "images": [*own["images"], *outer["images"]],
            "embeddings": outer["embeddings"] if own["embeddings"] is None else own["embeddings"],
            "language": own["language"] or self.words.language,
            "limits": {
                **(own["limits"] or {}),
                "context": (own["limits"] or {}).get("context") or room,
            },
            "evidence": "required" if required else "optional",
            "on_outage": own.get("on_outage", outer["on_outage"]),
            "context": outer["context"],
        }

    def _own(self, topic: str) -> dict[str, Any]:
        if self.scenario:
            from folkmoot.scenario.scenario import asked

            with inside("scenario"):
                options = asked(self.scenario, topic).options()
            return {key: options[key] for key in options.keys() - {"seed", "workspace"}}
        spec = team_spec_of(self.seat)
        assert spec
        agents = [own_copy(each) if isinstance(each, Agent) else each for each in spec.agents]
        for agent in agents if self.seat.model is not None else ():
            agent.model = self.seat.model
        return {
            "agents": agents,
            "topic": topic,
            "protocol": spec.protocol,
            "model": self.seat.model,
        }


def _listed(given: Any) -> list[Any]:
    return list(given) if isinstance(given, list | tuple) else [given] if given else []
