"""Resume, replay and fork."""

import itertools
import sqlite3

import pytest
from stagehand import babble, jittery, of_type, said, seats, speakers, talk_of, text_of

from folkmoot import Agent, Conversation, InputError, Passage, Rounds, RunError
from folkmoot.core.errors import StoreError
from folkmoot.core.model import ModelFault
from folkmoot.log.fork import forked
from folkmoot.scenario import load
from folkmoot.store import open_store
from folkmoot.testing import ScriptedModel, call


class Counter(Agent):
    def reply(self, messages):
        self.state["turns"] = self.state.get("turns", 0) + 1
        return f"{self.generate('First.')} {self.generate('Second.')} #{self.state['turns']}"


async def everything(floor):
    async def inner(floor):
        await floor.ask("Cy", f"Draw {floor.random.random()}.")

    async def left(floor):
        await floor.ask("Ann", audience=["Bo"])
        await floor.parallel(inner, inner)
        await floor.update({"left": await floor.choose("Bo", ["x", "y"])})

    async def right(floor):
        await floor.tell(str(await floor.record("clock", lambda: 12, idempotent=True)))
        await floor.vote(["p", "q"], method="borda")
        await floor.ask_all(["Ann", "Di"])

    await floor.ask("Di")
    await floor.parallel(left, right)
    await floor.ask_all(cue=str(floor.state))


STEPS = [
    {"name": "draft", "seat": "Di", "next": "review"},
    {
        "name": "review",
        "seat": "Bo",
        "next": {"again": "draft", "send": "send"},
        "otherwise": "send",
    },
    {"name": "send", "run": lambda outputs: len(outputs["draft"]), "idempotent": True},
]


def overheard(scene, action, hearers):
    return scene.random.sample(scene.seats, 2)


PROTOCOLS = {
    "everything": everything,
    "random": {"order": "random", "rounds": 4},
    "chance in a rule": {"order": "random", "updater": overheard, "rounds": 2},
    "concurrent": {
        "order": "concurrent",
        "rate": True,
        "track": {"mood": ["up", "down"]},
        "rounds": 2,
    },
    "moderated": {"order": "moderated", "rounds": 2},
    "hands": {"order": "hands", "rounds": 1},
    "debate": {"type": "debate", "chair": "Di", "judge": "Cy", "max_words": 5, "coordinator": "Di"},
    "meeting": {"type": "meeting", "agenda": ["Scope", "Risks"], "order": "concurrent"},
    "parliament": {"type": "parliament", "method": "runoff", "discussion": 1, "amend": True},
    "council": "council",
    "panel": {"type": "panel", "rounds": 1, "stages": [["Ann", "Bo"], ["Cy", "Di"]]},
    "survey": {
        "type": "survey",
        "questions": {"way": {"ask": "Which?", "answer": ["bus", "car"]}},
        "option_order": "balanced",
        "events": [{"message": "News.", "share": 0.5}],
    },
    "world": {
        "actions": ["speak", "move", {"name": "try", "parameters": {"luck": "count"}}],
        "world": {
            "places": ["Mill", "Inn"],
            "scores": {},
            "clock": {"start": "9:00", "minutes": 5},
        },
        "visibility": "rooms",
        "sample": 0.7,
        "game_master": "Cy",
        "referee": lambda scene, actions: scene.tell(f"{scene.random.random()}"),
        "events": [{"round": 2, "message": "News.", "share": 0.5}],
        "survey": {"questions": {"glad": {"ask": "Glad?"}}, "rounds": [2]},
    },
    "equipped": {"order": "concurrent", "rounds": 2},
    "team": {"type": "team", "rounds": 2, "recruit": "experts", "evaluator": "Cy"},
    "workflow": {"type": "workflow", "steps": STEPS},
}


def find(word: str) -> list[Passage]:
    return [Passage(f"{word} {n}", "notes.txt") for n in range(2)]


def resourceful(answer):
    """Uses a tool twice at once before it speaks."""

    async def reply(request):
        if request.tools and request.may_call and request.turns[-1].role == "user":
            return call("find", word=babble(request)), call("find", word="same")
        return await answer(request)

    return reply


def equipped():
    tools = [{"use": find, "idempotent": True}]
    return [
        Agent("Ann", {"generate": True}, tools=tools, memory={"type": "summary", "messages": 4}),
        Agent("Bo", language="zh"),
        Agent("Cy", memory=lambda messages: messages[-2:]),
        Counter("Di", tools=tools, evidence="required", memory={"type": "last", "messages": 3}),
    ]


def troupe():
    return [Agent("Ann", {"generate": True}), *seats("Bo", "Cy"), Counter("Di", "Counts.")]


def record_of(talk):
    tallies = [(tally.counts, tally.winner) for tally in of_type(talk, "tally")]
    messages = [(m.speaker, m.content, m.audience, m.flags) for m in of_type(talk, "message")]
    return messages, tallies, talk.usage, [agent.state for agent in talk.agents]


@pytest.mark.parametrize("name", PROTOCOLS)
def test_a_run_cut_off_after_any_event_resumes_to_the_unbroken_one(name, tmp_path):
    def run(run_id, seed):
        agents, context = (equipped(), 900) if name == "equipped" else (troupe(), 520)
        talk, model = talk_of(
            resourceful(jittery(seed)),
            agents=agents,
            protocol=PROTOCOLS[name],
            limits={"context": context},
            embeddings="none",
            seed=5,
            store=store.path,
            run_id=run_id,
        )
        talk.add_message("Before.")
        talk.run(max_turns=2)
        talk.add_message("Between.")
        return talk, model, talk.run()

    store = open_store(tmp_path / "runs.db")
    whole, model, result = run("whole", 0)
    prompts = {text_of(request) for request in model.requests}
    assert result.status == "finished"
    assert whole.replay() is None
    for length in range(1, len(whole.events) + 1):
        kept = forked(whole.events, length, f"cut-{length}")[:length]
        store.append(kept)
        resumed, model, again = run(f"cut-{length}", length)
        assert record_of(resumed) == record_of(whole), length
        assert (again.result, again.reason) == (result.result, result.reason)
        assert len(model.requests) == result.usage.calls - sum(e.type == "call" for e in kept)
        assert {text_of(request) for request in model.requests} <= prompts
        assert [e.type for e in resumed.events].count("end") == 2


@pytest.mark.parametrize("name", ["werewolf", "public-goods", "feed"])
def test_a_bundled_world_cut_off_after_any_event_resumes_to_the_unbroken_one(name, tmp_path):
    def run(run_id, seed):
        model = ScriptedModel(jittery(seed))
        talk = Conversation(**options | {"model": model, "store": store.path, "run_id": run_id})
        result = talk.run()
        measures = [(each.values, each.world) for each in of_type(talk, "measure")]
        return talk, model, (record_of(talk), talk.state, measures, result.result, result.reason)

    store = open_store(tmp_path / "runs.db")
    options = load(name).overridden({"protocol.rounds": 2, "seed": 5}).options()
    whole, model, outcome = run("whole", 0)
    prompts = {text_of(request) for request in model.requests}
    assert (whole.status, whole.replay()) == ("finished", None)
    for length in range(1, len(whole.events) + 1):
        store.append(forked(whole.events, length, f"cut-{length}")[:length])
        _, model, again = run(f"cut-{length}", length)
        assert again == outcome, length
        assert {text_of(request) for request in model.requests} <= prompts


def test_only_the_seats_that_had_not_answered_are_asked_again(tmp_path):
    def run(script):
        names, protocol = [f"S{n}" for n in range(100)], Rounds(rounds=1, order="concurrent")
        talk, model = talk_of(
            script, *names, protocol=protocol, store=tmp_path / "r.db", run_id="r"
        )
        return talk.run(), model

    run(lambda r: babble(r) if int(r.seat[1:]) % 5 > 1 else ModelFault("lasting", "No money."))
    result, model = run(babble)
    assert (len(result.messages), len(model.requests)) == (100, 40)


def test_the_same_program_again_adds_nothing(tmp_path):
    def program(script):
        talk, _ = talk_of(script, store=tmp_path / "r.db", run_id="r")
        talk.add_message("One.")
        first = talk.step()
        count = len(talk.messages)
        talk.add_message("Two.")
        talk.run(max_turns=2)
        return first, count, talk.run(max_turns=2), talk.events

    assert program(babble) == program([])


def test_a_pass_is_final(tmp_path):
    options = {"protocol": Rounds(rounds=1), "store": tmp_path / "r.db", "run_id": "r"}
    talk_of([ModelFault("refused", "400"), "Bo's."], **options)[0].run(max_turns=2)
    talk, _ = talk_of(["Cy's."], **options)
    talk.run()
    assert speakers(talk) == ["Bo", "Cy"]


def two_turns(cue, second="Bo"):
    async def protocol(floor):
        await floor.ask("Ann", cue)
        await (floor.ask(second) if second else floor.tell("Hello."))
        await floor.ask("Cy")

    return protocol


def test_resume_tolerates_new_wording_and_replay_reports_it(tmp_path):
    options = {"store": tmp_path / "r.db", "run_id": "r"}
    talk_of(babble, protocol=two_turns("Old cue."), **options)[0].run(max_turns=2)
    talk, model = talk_of(babble, protocol=two_turns("New cue."), **options)
    assert "prompt to Ann (event 2) differs: it was 'user: Old cue.'" in talk.replay()
    assert not model.requests
    assert (talk.run().status, len(model.requests)) == ("finished", 1)


@pytest.mark.parametrize(
    ("change", "complaint"),
    [
        ({"protocol": two_turns("Cue.", "Cy")}, "the log has Bo, and now it is Cy"),
        ({"protocol": two_turns("Cue.", None)}, 'the log has "ask", and now it is "tell"'),
        ({"protocol": lambda floor: floor.ask("Ann")}, "ends sooner"),
        ({"topic": "Another"}, "began with the topic"),
    ],
)
def test_a_mismatch_stops_a_resume_and_leaves_the_log_alone(change, complaint, tmp_path):
    options = {"protocol": two_turns("Cue."), "store": tmp_path / "r.db", "run_id": "r"}
    first, _ = talk_of(babble, **options)
    first.run(max_turns=2)
    with pytest.raises(RunError, match=complaint):
        talk_of([], **options | change)[0].run()
    assert open_store(tmp_path / "r.db").events("r") == first.events


def test_another_added_message_does_not_match_the_log(tmp_path):
    talk_of([], store=tmp_path / "r.db", run_id="r")[0].add_message("One.")
    with pytest.raises(RunError, match="new run_id"):
        talk_of([], store=tmp_path / "r.db", run_id="r")[0].add_message("Other.")


def test_a_fork_finishes_its_open_round_on_the_old_view_and_leaves_its_parent(tmp_path):
    parent, _ = talk_of(
        babble, protocol=Rounds(rounds=2, order="concurrent"), store=tmp_path / "r.db"
    )
    parent.run()
    before, other = parent.events, ScriptedModel(babble)
    fork = parent.fork(of_type(parent, "call")[0].seq, model=other)
    fork.add_message("What if?")
    fork.run()
    assert speakers(fork) == ["Ann", "Bo", "Cy", "user", "Ann", "Bo", "Cy"]
    assert said(fork)[:3] == said(parent)[:3]
    assert ["What if?" in text_of(r) for r in other.requests] == [False] * 2 + [True] * 3
    assert fork.events[0].parent == parent.run_id
    assert open_store(tmp_path / "r.db").events(parent.run_id) == before
    with pytest.raises(InputError, match="events 1 to"):
        parent.fork(999)


def sending(sent):
    async def protocol(floor):
        return await floor.record("send", lambda: sent.append(1) or len(sent))

    return protocol


@pytest.mark.parametrize(("answer", "result"), [("retry", 2), ('{"id": 7}', {"id": 7})])
def test_work_that_may_have_happened_waits_for_a_person(answer, result, tmp_path):
    sent, store = [], open_store(tmp_path / "r.db")
    whole, _ = talk_of([], protocol=sending(sent))
    whole.run()
    store.append(forked(whole.events, 2, "killed")[:2])
    talk, _ = talk_of([], protocol=sending(sent), store=store.path, run_id="killed")
    assert (talk.run().status, sent) == ("waiting", [1])
    talk.answer(answer)
    assert talk.run().result == result


def test_outside_work_that_raises_stops_the_run_and_is_tried_again():
    attempts = itertools.count()
    talk, _ = talk_of([], protocol=lambda floor: floor.record("send", lambda: 1 // next(attempts)))
    assert "ZeroDivisionError" in talk.run().reason
    assert talk.run().result == 1


def test_a_full_disk_stops_the_spending_and_loses_nothing(tmp_path):
    talk, model = talk_of(
        lambda r: babble(r, 900), store=tmp_path / "r.db", protocol=Rounds(rounds=4)
    )
    talk.step()
    database = open_store(tmp_path / "r.db")._database
    database.execute("PRAGMA max_page_count = 1")
    result = talk.run()
    assert (result.status, "free space" in result.reason) == ("failed", True)
    assert len(model.requests) == 2
    assert len(result.messages) == 1
    database.execute("PRAGMA max_page_count = 100000")
    assert talk.run().status == "finished"
    assert len(model.requests) == len(talk.messages) == 12
    with sqlite3.connect(tmp_path / "r.db") as reader:
        assert reader.execute("SELECT count(*) FROM events").fetchone() == (len(talk.events),)
    reader.close()


def test_a_run_has_one_writer(tmp_path):
    options = {"store": tmp_path / "r.db", "run_id": "r"}

    class Meddler(Agent):
        def reply(self, messages):
            talk_of(babble, "Ann", **options)[0].step()

    talk, _ = talk_of([], agents=[Meddler("Ann")], **options)
    assert "already running" in talk.run().reason
    talk_of(babble, "Ann", **options)[0].step()
    with pytest.raises(StoreError, match="Open it again"):
        talk.run()


def test_the_cache_spares_repeats_and_keeps_samples_apart(tmp_path):
    async def samples(floor):
        return [(await floor.ask("Ann", "Guess.", remember=False)).content for _ in range(3)]

    draws = itertools.count()
    model = ScriptedModel(lambda request: str(next(draws)))

    def run(**options):
        return talk_of(model, protocol=samples, store=tmp_path / "r.db", **options)[0].run()

    assert run(cache=True).result == ["0", "1", "2"]
    again = run(cache=True)
    assert (again.result, again.usage.calls) == (["0", "1", "2"], 0)
    assert run(cache=True, seed=9).result == ["3", "4", "5"]
    assert run().result == ["6", "7", "8"]


def test_a_message_added_in_mid_run_does_not_upset_the_same_program_again(tmp_path):
    def program():
        def answer(request):
            talk.add_message("Live.")
            return babble(request)

        talk, _ = talk_of(answer, store=tmp_path / "r.db", run_id="r")
        talk.step()
        talk.add_message("Later.")
        return said(talk)

    assert program() == program()


def test_a_schedulers_state_and_messages_survive_fork_replay_and_reset():
    class Queue:
        def __init__(self):
            self.names = ["Cy", "Ann"]

        def get_next_agent(self, conversation):
            conversation.add_message(f"{len(self.names)} to go.")
            return self.names.pop(0) if self.names else None

    talk, _ = talk_of(babble, scheduler=Queue())
    talk.run()
    whole, fork = said(talk), talk.fork(of_type(talk, "call")[1].seq)
    fork.run()
    assert (said(fork), talk.replay()) == (whole, None)
    talk.reset()
    talk.run()
    assert said(talk) == whole
