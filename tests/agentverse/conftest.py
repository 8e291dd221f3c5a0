import json
from dataclasses import dataclass

import pytest
from scenario_files import no_search_service, refusal, write  # noqa: F401

from folkmoot import Conversation
from folkmoot.testing import ScriptedModel

PROMPT = "${agent_name}|${role_description}|${env_description}|\n${chat_history}"


@dataclass
class Played:
    talk: Conversation
    model: ScriptedModel
    result: object

    @property
    def said(self):
        return [(m.speaker, m.content) for m in self.talk.messages]

    @property
    def heard(self):
        return [(m.speaker, m.audience and set(m.audience)) for m in self.talk.messages]

    @property
    def asked(self):
        return [request.seat for request in self.model.requests]

    @property
    def passes(self):
        return [(e.seat, e.cause) for e in self.talk.events if e.type == "pass"]

    def prompts(self, seat):
        return [r.turns[1].text for r in self.model.requests if r.seat == seat]


@pytest.fixture(autouse=True)
def no_other_service(monkeypatch):
    for name in ("VLLM_BASE_URL", "AZURE_OPENAI_API_KEY", "AZURE_OPENAI_API_BASE"):
        monkeypatch.delenv(name, raising=False)


@pytest.fixture
def play(write):  # noqa: F811
    """Runs a config to its end, and holds every such run to a faithful replay."""

    def play(config, script, **options):
        model = ScriptedModel(script)
        file = write(config if isinstance(config, str) else json.dumps(config), "config.yaml")
        talk = Conversation.from_file(file, model=model, **{"seed": 1} | options)
        result = talk.run()
        assert result.status == "finished", result.reason
        assert talk.replay() is None
        return Played(talk, model, result)

    return play


@pytest.fixture
def simulation():
    def simulation(agents, steps, parser="dummy", environment=(), **rules):
        usual = {"prompt_template": PROMPT, "output_parser": {"type": parser}}
        rule = {key: {"type": v} if isinstance(v, str) else v for key, v in rules.items()}
        world = {"env_type": "sim-basic", "max_turns": steps, "rule": rule, **dict(environment)}
        entries = [usual | ({"name": a} if isinstance(a, str) else a) for a in agents]
        return {"environment": world, "agents": entries}

    return simulation


@pytest.fixture
def task():
    """A solver and two critics. A keyword is a stage, or with `_keys` more keys for an agent."""

    def task(decision_maker="vertical-solver-first", rounds=1, **changes):
        def agent(kind, name, parser, after="Go."):
            return {
                "agent_type": kind,
                "name": name,
                "prepend_prompt_template": "${agent_name} on ${task_description}",
                "append_prompt_template": after,
                "max_history": 0,
                "output_parser": parser,
            } | changes.pop(f"{kind}_keys", {})

        rubric = {"type": "evaluator", "dimensions": ["Truth", "Style"]}
        agents = [
            agent("evaluator", "Judge", rubric, "Plan: ${solution} Result: ${result}"),
            agent("critic", "Critic 1", "mgsm-critic-agree"),
            agent("solver", "Solver", "dummy"),
            agent("role_assigner", "Hirer", "role_assigner", "${cnt_critic_agents}: ${advice}"),
            agent("executor", "Doer", "dummy", "Do: ${solution}"),
            agent("manager", "Boss", "dummy", "${critic_opinions}"),
        ]
        rule = {"role_assigner": "dummy", "decision_maker": decision_maker} | changes
        world = {"env_type": "task-basic", "max_turn": rounds, "rule": rule}
        return {"task_description": "tea", "cnt_agents": 3, "environment": world, "agents": agents}

    return task
