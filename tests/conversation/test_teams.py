"""A team fills one seat, within its run's log, ledger and budget."""

import pytest
from stagehand import babble, jittery, of_type, prompts_to, said, seats, talk_of, text_of

from folkmoot import Agent, Conversation, InputError
from folkmoot.core.model import ModelFault
from folkmoot.report import to_markdown
from folkmoot.report.usage import usage_by
from folkmoot.scenario import estimate, load
from folkmoot.store import open_store
from folkmoot.testing import ScriptedModel, call

ONCE = {"type": "rounds", "rounds": 1}


def legal(*members, protocol=ONCE, **options):
    return Agent(
        "Legal", "You advise.", agents=members or seats("Ida", "Jo"), protocol=protocol, **options
    )


def marked(request):
    return f"{request.seat} says {babble(request)}"


def test_the_teams_result_is_its_seats_answer_and_the_rest_stays_within():
    talk, model = talk_of(marked, agents=[Agent("Ann"), legal(), Agent("Bo")], protocol=ONCE)
    talk.add_message("Only for Ann.", audience=["Ann"])
    result = talk.run()
    assert [m.speaker for m in result.messages] == ["user", "Ann", "Legal", "Bo"]
    assert result.messages[2].content.startswith("Jo says") and result.usage.calls == 4
    (prompt,) = prompts_to(model, "Ida")
    assert all(part in prompt for part in ("Which way?", "Ann says", "You advise.", "Role of Ida"))
    assert "Only for Ann" not in prompt and "Ida" not in prompts_to(model, "Bo")[0]
    assert "Ida says" not in to_markdown(talk.events, "Bo")
    assert "Ida says" in to_markdown(talk.events, "Legal")
    inside = talk.inside(result.messages[2])
    assert [e.speaker for e in inside if e.type == "message"] == ["Ann", "Ida", "Jo"]
    assert list(usage_by(talk.events, "seat")) == ["Ann", "Legal/Ida", "Legal/Jo", "Bo"]
    with pytest.raises(InputError, match="No team"):
        talk.inside(result.messages[1])


@pytest.mark.parametrize(("key", "limit"), [("tokens", 1000), ("cost", 0.001)])
def test_one_budget_holds_at_any_depth_and_a_resume_pays_for_nothing_twice(tmp_path, key, limit):
    members = seats("Ida", "Jo", "Kim", max_tokens=50)
    deep = Agent(
        "Tax", agents=members, protocol={"type": "rounds", "order": "concurrent", "rounds": 3}
    )
    model = ScriptedModel(babble, price={"input": 1, "output": 1})
    kept = {"agents": [legal(deep)], "protocol": ONCE, "store": tmp_path / "r.db", "run_id": "r"}
    for _ in range(2):
        stopped = talk_of(model, limits={key: limit}, **kept)[0].run()
        assert (stopped.status, stopped.messages) == ("limit", [])
        assert 0 < stopped.usage.tokens <= 1000 and stopped.usage.calls == len(model.requests)
    result = talk_of(model, **kept)[0].run()
    assert (result.status, result.usage.calls, len(model.requests)) == ("finished", 9, 9)


def test_a_team_does_not_wait_for_its_own_slot_and_an_endless_one_has_three_rounds():
    agents = [legal(protocol=None), Agent("Tax", agents=seats("Kim"))]
    protocol = ONCE | {"order": "concurrent"}
    result = talk_of(babble, agents=agents, protocol=protocol, limits={"concurrency": 1})[0].run()
    assert (result.status, result.usage.calls) == ("finished", 9)


@pytest.mark.parametrize("inner", [None, "parliament", {"type": "debate", "rounds": 1}])
def test_a_fork_at_any_event_comes_to_the_same_end_for_the_same_calls(tmp_path, inner):
    def look(word: str) -> str:
        return word

    def script(request):
        used = any(turn.role == "tool" for turn in request.turns)
        return call("look", word="x") if request.tools and not used else babble(request)

    deep = Agent("Tax", agents=[Agent("Kim", tools=[look])], protocol=ONCE)
    agents = [Agent("Ann"), legal(Agent("Ida"), deep, protocol=inner)]
    talk, _ = talk_of(script, agents=agents, protocol=ONCE, store=tmp_path / "r.db", seed=1)
    whole = talk.run()
    assert whole.status == "finished" and talk.replay() is None
    for at in range(1, len(talk.events), 1 if inner else 3):
        result = (fork := talk.fork(at)).run()
        assert (said(fork), result.usage.calls) == (said(talk), whole.usage.calls), at


def test_teams_that_confer_at_once_say_the_same_whatever_the_timing():
    def transcript(seed):
        agents = [Agent(name, agents=seats("Ida", "Jo"), protocol="parliament") for name in "XY"]
        protocol = {"type": "rounds", "rounds": 2, "order": "concurrent"}
        return said(talk_of(jittery(seed), agents=agents, protocol=protocol, seed=1)[0].run())

    assert len(transcript(1)) == 4 and transcript(1) == transcript(2)


def test_a_replay_compares_the_prompts_within(tmp_path):
    kept = {"protocol": ONCE, "store": tmp_path / "r.db", "run_id": "r"}
    talk_of(babble, agents=[legal(Agent("Ida", "Be bold."))], **kept)[0].run()
    difference = talk_of([], agents=[legal(Agent("Ida", "Be shy."))], **kept)[0].replay()
    assert "ithin Legal" in difference and "Be shy" in difference


def test_an_outage_within_leaves_the_teams_turn_open_where_it_was():
    model = ScriptedModel({"Ida": ["First."], "Jo": [ConnectionError("Down."), "Second."]})
    talk, _ = talk_of(model, agents=[legal()], protocol=ONCE)
    assert (failed := talk.run()).status == "failed" and "Down." in failed.reason
    assert talk.run().result == "Second." and len(prompts_to(model, "Ida", "speech")) == 1


def test_what_the_team_lacked_is_a_gap_in_the_run():
    model = ScriptedModel({"Ida": ModelFault("refused", "No."), "Jo": "Alone."})
    result = talk_of(model, agents=[legal()], protocol=ONCE)[0].run()
    assert (result.result, result.gaps) == ("Alone.", [{"seat": "Legal", "cause": "team"}])


def test_in_a_chat_a_gap_belongs_to_its_own_answer():
    refusal = ModelFault("refused", "No.")
    model = ScriptedModel({"Ida": [refusal, "Here.", refusal], "Jo": "Fine."})
    talk, _ = talk_of(model, agents=[legal()], protocol="chat")
    assert [len(talk.send(text).gaps) for text in "abc"] == [1, 0, 1]


def test_an_exception_in_the_teams_protocol_fails_the_run_by_name():
    async def broken(floor):
        raise KeyError("oops")

    result = talk_of([], agents=[legal(protocol=broken), Agent("Bo")], protocol=ONCE)[0].run()
    assert result.status == "failed" and "Within Legal" in result.reason and "oops" in result.reason


def test_an_approval_within_is_put_to_the_runs_owner_and_the_context_reaches_the_tool(tmp_path):
    signed = []

    def sign(context) -> str:
        signed.append(context)
        return "Signed."

    team = legal(Agent("Ida", tools=[{"use": sign, "approval": True}]))
    kept = {"agents": [team], "protocol": ONCE, "store": tmp_path / "r.db", "run_id": "r"}
    talk, _ = talk_of([call("sign")], context=7, **kept)
    assert talk.run().status == "waiting" and "Ida asks to run sign" in talk.questions[0].cue
    talk, _ = talk_of(["Done."], context=7, **kept)
    talk.answer("yes")
    assert (talk.run().result, signed) == ("Done.", [7])


@pytest.mark.parametrize(("result", "calls"), [("north", 1), ("It is a long story.", 2)])
def test_a_team_casts_one_ballot(result, calls):
    async def vote(floor):
        return (await floor.vote(["north", "south"])).counts

    model = ScriptedModel(lambda r: {"choice": "north"} if r.schema else result)
    outcome = talk_of(model, agents=[legal(Agent("Ida"))], protocol=vote)[0].run()
    assert (outcome.result, outcome.usage.calls) == ({"north": 1, "south": 0}, calls)
    assert "south" in text_of(model.requests[0]) and result in text_of(model.requests[-1])


def test_a_chat_hands_off_to_a_team_whose_blind_steps_see_the_question():
    agents = [Agent("Desk", handoffs="Legal"), legal(protocol="panel")]
    script = {"Desk": call("hand_off", to="Legal"), "Ida": "Answer: B", "Jo": "Answer: B"}
    talk, model = talk_of(script, agents=agents, protocol="chat")
    result = talk.send("Is clause 4 binding?")
    assert result.author == "Legal" and result.result.startswith("Answer: B")
    assert "clause 4" in model.requests[1].turns[0].text


def write(folder, **files):
    for name, text in files.items():
        (folder / f"{name}.yaml").write_text(text)
    return folder / f"{next(iter(files))}.yaml"


OUTER = "topic: Sign it?\nprotocol: {rounds: 1}\nagents: [{name: Legal, scenario: %s}, {name: Bo}]"
INNER = "topic: Old\nprotocol: {rounds: 2}\nmodel: openai:x\nagents: [{name: Ida, model: openai:y}]"


def test_a_file_fills_a_seat_with_the_runs_model_and_is_held_to_its_record(tmp_path):
    file, store = write(tmp_path, outer=OUTER % "inner.yaml", inner=INNER), tmp_path / "r.db"
    talk = Conversation.from_file(file, model=ScriptedModel(babble), store=store)
    assert talk.run(1).usage.calls == 2 and estimate(load(file)).calls == 3
    replaced = Conversation.from_file(file, model="openai:z")._held.assembly.cast.teams["Legal"]
    assert replaced.model_of("Ida").name == "openai:z"
    write(tmp_path, inner=INNER.replace("Ida,", "Ida, role: New,"))
    with pytest.raises(InputError, match=r"inner\.yaml \(edited\)"):
        Conversation.open(store=store, model=ScriptedModel(babble)).run()
    assert [s.start.run for s in open_store(store).summaries()] == [talk.run_id]


def test_a_bundled_scenario_is_fitted_to_the_question(tmp_path):
    file, model = write(tmp_path, outer=OUTER % "judged-debate"), ScriptedModel(babble)
    assert Conversation.from_file(file, model=model).run().status == "finished"
    assert not any("phone" in text_of(request) for request in model.requests)


def test_the_teams_own_limit_stops_the_run_and_says_where_it_is_set(tmp_path):
    file = write(tmp_path, outer=OUTER % "inner.yaml", inner=f"{INNER}\nlimits: {{turns: 1}}")
    result = Conversation.from_file(file, model=ScriptedModel(babble)).run()
    assert result.status == "limit" and "in the scenario of Legal" in result.reason


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"a": OUTER % "a.yaml"}, "a.yaml names itself"),
        ({"a": OUTER % "b.yaml", "b": OUTER % "a.yaml"}, "names itself"),
        (
            {n: OUTER % f"{m}.yaml" for n, m in zip("abcd", "bcde", strict=True)} | {"e": INNER},
            "3 deep",
        ),
        ({"a": OUTER % "gone.yaml"}, r"a\.yaml:3: there is no scenario"),
        ({"a": OUTER % "b.yaml", "b": INNER + "\nrulez: x"}, r"b\.yaml:5: unknown key"),
        ({"a": OUTER % "b.yaml", "b": INNER.replace("Ida,", "Ida, human: true,")}, "is a person"),
        ({"a": OUTER % "b.yaml, tools: calculator", "b": INNER}, "no tools of its own"),
        ({"a": OUTER % "24-game"}, "24"),
    ],
)
def test_a_team_that_cannot_sit_is_refused_before_any_call(tmp_path, files, message):
    with pytest.raises(InputError, match=message):
        Conversation.from_file(write(tmp_path, **files), model=ScriptedModel([]))


def test_documents_stay_on_their_own_side_of_the_team(tmp_path):
    for name in ("inner", "outer", "open"):
        (tmp_path / f"{name}.md").write_text(f"The {name} fact.")

    def script(request):
        if any(turn.role == "tool" for turn in request.turns):
            return "Read."
        return tuple(call("read_file", path=f"{name}.md") for name in ("inner", "outer", "open"))

    agents = [
        legal(Agent("Ida", tools=["files"], documents=tmp_path / "inner.md")),
        Agent("Bo", tools=["files"], documents=tmp_path / "outer.md"),
    ]
    talk, model = talk_of(
        script, agents=agents, protocol=ONCE, workspace=tmp_path, embeddings="none"
    )
    assert talk.run().status == "finished" and of_type(talk, "tool")
    for seat, own, other in (("Ida", "inner", "outer"), ("Bo", "outer", "inner")):
        prompt = prompts_to(model, seat)[-1]
        assert "The open fact" in prompt and f"The {own} fact" in prompt
        assert f"The {other} fact" not in prompt


def test_a_fork_has_the_files_that_a_team_had_written_by_then(tmp_path):
    writes = [call("write_file", path="a.txt", content=text) for text in ("one", "two")]
    team = legal(Agent("Ida", tools=["files"]))
    talk, _ = talk_of([*writes, "Done."], agents=[team], protocol=ONCE, store=tmp_path / "r.db")
    talk.run()
    ats = [e.seq for e in of_type(talk, "inner") if e.event["type"] == "tool"]
    assert [(talk.fork(at).workspace / "a.txt").read_text() for at in ats] == ["one", "two"]
    assert not (talk.fork(ats[0] - 1).workspace / "a.txt").exists()
