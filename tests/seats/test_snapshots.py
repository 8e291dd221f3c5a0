"""A fork, a replay and a reset share no list, dict or set with the run that they come from."""

import itertools
import threading
from collections import defaultdict, deque
from dataclasses import dataclass, field

import pytest
from stagehand import babble, said, speakers, talk_of

from folkmoot import Agent, Conversation, Rounds
from folkmoot.scenario import from_data
from folkmoot.testing import ScriptedModel, call


class Client:
    pass


class Gossip(Agent):
    in_class: list = []  # noqa: RUF012

    def __init__(self, name):
        super().__init__(name)
        self.heard, self.recent, self.words = [], deque(maxlen=9), set()
        self.nested = {"by": defaultdict(list), "pair": ([], threading.Lock())}
        self.client, self.last = Client(), ""

    def reply(self, messages):
        for message in (each for each in messages if each.speaker == "user"):
            self.words.add(text := message.content)
            lists = self.heard, self.recent, self.nested["by"]["user"], self.nested["pair"][0]
            for held in (*lists, self.in_class, vars(self).setdefault("late", [])):
                held.append(text)
            self.last = text
        return f"I know {vars(self) | {'in_class': self.in_class}}"


def test_a_scenarios_seats_share_no_list_with_their_forks(tmp_path):
    (tmp_path / "teller.py").write_text(
        "from folkmoot import Agent\n"
        "class Teller(Agent):\n"
        "    heard = []\n"
        "    def reply(self, messages):\n"
        "        self.heard.append(messages[-1].content)\n"
        "        return str(self.heard)\n"
    )
    keys = {"topic": "News?", "agents": [{"name": "Ann", "python": "teller.py:Teller"}]}
    talk = Conversation.from_file(from_data(keys, tmp_path))
    talk.add_message("OPEN")
    fork = talk.fork(talk.step().seq)
    fork.add_message("SECRET")
    assert fork.step().content == "['OPEN', 'SECRET']"
    assert "SECRET" not in talk.step().content


@pytest.fixture
def talk(monkeypatch):
    monkeypatch.setattr(Gossip, "in_class", [])
    return Conversation([Gossip("Ann")], "News?")


def test_what_only_a_fork_heard_is_not_spoken_by_its_parent(talk):
    talk.step()
    fork = talk.fork(len(talk.events))
    fork.add_message("SECRET")
    assert "SECRET" in fork.step().content
    assert "SECRET" not in talk.step().content
    (ours,), (theirs,) = talk.agents, fork.agents
    assert theirs.client is ours.client
    assert theirs.nested["pair"][1] is ours.nested["pair"][1]
    assert theirs.recent.maxlen == 9


def test_a_fork_knows_nothing_that_its_parent_heard_later(talk):
    at = talk.step().seq
    talk.add_message("LATER")
    talk.step()
    assert "LATER" not in talk.fork(at).step().content
    last = talk.fork(len(talk.events))
    assert last.agents[0].heard == ["LATER"]
    last.reset()
    assert "LATER" not in last.step().content


def test_nothing_heard_survives_a_reset_but_settings_and_clients_do(talk):
    talk.add_message("SECRET")
    talk.step()
    (agent,) = talk.agents
    agent.temperature, agent.client = 0.5, (client := Client())
    talk.reset()
    assert "SECRET" not in talk.step().content
    assert (agent.temperature, agent.client) == (0.5, client)


def test_a_seats_own_method_as_a_tool_writes_to_the_forks_copy():
    class Taker(Agent):
        def __init__(self):
            super().__init__("Ann", tools=[self.jot])
            self.notes = []

        def jot(self) -> str:
            self.notes.append("jotted")
            return "ok"

    talk = Conversation([Taker()], "Notes", model=ScriptedModel(["One.", call("jot"), "Two."]))
    fork = talk.fork(talk.step().seq)
    fork.step()
    assert (talk.agents[0].notes, fork.agents[0].notes) == ([], ["jotted"])


def test_a_scheduler_with_a_lock_is_copied_around_it():
    class Queue:
        def __init__(self):
            self.lock, self.left, self.order = threading.Lock(), [1, 2, 3], itertools.cycle([2, 0])

        def get_next_agent(self, talk):
            return self.left.pop() and next(self.order) if self.left else None

    talk, _ = talk_of(babble, scheduler=(queue := Queue()))
    lock, first = queue.lock, talk.step()
    assert speakers(talk.fork(first.seq).run()) == ["Cy", "Ann", "Cy"]
    assert talk.replay() is None
    assert speakers(talk.run()) == ["Cy", "Ann", "Cy"]
    talk.reset()
    assert (speakers(talk.run()), queue.lock) == (["Cy", "Ann", "Cy"], lock)


@dataclass(slots=True)
class Agenda:
    items: list = field(default_factory=lambda: ["Ann", "Bo", "Cy"])

    async def __call__(self, floor):
        while self.items:
            await floor.ask(self.items.pop(0))


@pytest.mark.parametrize("form", [lambda held: held, lambda held: held.__call__])
def test_a_protocol_object_is_rerun_from_its_first_state(form):
    talk, _ = talk_of(babble, protocol=form(Agenda()))
    first = talk.step()
    assert talk.replay() is None
    assert said(talk.fork(first.seq).run()) == said(talk.run())
    assert speakers(talk) == ["Ann", "Bo", "Cy"]


def test_reset_puts_back_a_protocol_object():
    talk, _ = talk_of(babble, protocol=Agenda())
    talk.run()
    talk.reset()
    assert speakers(talk.run()) == ["Ann", "Bo", "Cy"]


def test_a_rule_inside_a_bundled_protocol_is_copied_too():
    class Order:
        def __init__(self):
            self.left = ["Ann", "Bo"]

        def __call__(self, scene, seats):
            return [[self.left.pop()]]

    talk, _ = talk_of(babble, protocol=Rounds(rounds=2, order=Order()))
    assert speakers(talk.run()) == ["Bo", "Ann"]
    assert talk.replay() is None
