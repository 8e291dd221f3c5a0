"""Memory within a run and across runs, and languages."""

import itertools

import pytest
from stagehand import babble, of_type, prompts_to, said, seats, talk_of, text_of

from folkmoot import Agent, InputError, Rounds
from folkmoot.core.model import ModelFault
from folkmoot.testing import ScriptedModel


def remembering(memory, script=babble, **options):
    return talk_of(
        script, agents=[Agent("Ann", "Role of Ann.", memory=memory), *seats("Bo")], **options
    )


def in_view(talk, prompt):
    return [at for at, message in enumerate(talk.messages) if message.content in prompt]


def test_the_last_few_messages():
    talk, model = remembering({"type": "last", "messages": 3})
    talk.run(max_turns=9)
    assert in_view(talk, prompts_to(model, "Ann")[-1]) == [5, 6, 7]
    assert in_view(talk, prompts_to(model, "Bo")[-1]) == list(range(7))


def test_a_running_summary_by_a_cheaper_model_from_the_seats_own_view():
    cheap = ScriptedModel(["NOTES-1", "NOTES-2"], name="scripted:cheap")
    talk, model = remembering({"type": "summary", "messages": 8, "model": cheap})
    talk.add_message("SECRET", audience=["Bo"])
    talk.run(max_turns=15)
    first, second = map(text_of, cheap.requests)
    assert (in_view(talk, first), in_view(talk, second)) == (list(range(1, 7)), list(range(7, 13)))
    assert ("NOTES-1" in second, "SECRET" in first) == (True, False)
    last = prompts_to(model, "Ann")[-1]
    assert ("NOTES-2" in last, in_view(talk, last)) == (True, [13, 14])
    assert talk.usage.calls == 17
    assert [c.model for c in of_type(talk, "call") if c.purpose == "summary"] == [
        "scripted:cheap"
    ] * 2


def test_a_summary_comes_before_the_budget_forces_a_cut():
    talk, _ = remembering({"type": "summary", "messages": 999}, limits={"context": 600})
    talk.run(max_turns=40)
    assert of_type(talk, "answer")
    assert not [cut for cut in of_type(talk, "cut") if cut.seat == "Ann"]


def test_facts_and_commitments():
    found = {"facts": ["Tea is 3p."], "commitments": ["Bo pays."]}
    talk, model = remembering({"type": "facts", "messages": 4, "model": ScriptedModel([found])})
    talk.run(max_turns=5)
    assert "Fact: Tea is 3p.\n> Commitment: Bo pays." in prompts_to(model, "Ann")[-1]


def test_a_summary_that_fails_loses_nothing():
    down = ScriptedModel(lambda _: ModelFault("refused", "400"))
    talk, model = remembering(
        {"type": "summary", "messages": 4, "model": down}, limits={"turns": 5}
    )
    talk.run(max_turns=9)
    assert in_view(talk, prompts_to(model, "Ann")[-1]) == [0, 1, 2, 3]
    assert (len(of_type(talk, "pass")), len(talk.messages)) == (1, 5)


def test_a_memory_of_ones_own():
    talk, model = remembering(lambda messages: [f"{len(messages)} so far", *messages[:1]])
    talk.run(max_turns=5)
    last = prompts_to(model, "Ann")[-1]
    assert ("4 so far" in last, in_view(talk, last)) == (True, [0])


def rate(request):
    if "insights" in request.schema["properties"]:
        return {"insights": ["Bo cannot be TRUSTED with the boat."]}
    lines = [line for line in text_of(request).splitlines() if line[:1].isdigit()]
    return {"importance": [10 if "!" in line else 1 for line in lines]}


def lasting(tmp_path, topic, *told, embeddings="none", **memory):
    memory = {"long_term": "ann", "recall": 1, "model": ScriptedModel(rate), **memory}
    talk, model = remembering(memory, topic=topic, store=tmp_path / "r.db", embeddings=embeddings)
    for text in told:
        talk.add_message(text)
    talk.add_message("HIDDEN: the boat key is lost", audience=["Bo"])
    talk.run(max_turns=1)
    return talk, prompts_to(model, "Ann")[0]


@pytest.mark.parametrize(
    ("told", "recalled"),
    [
        (["The boat key is under the mat.", "Soup is cold today.", "Rain is due."], "mat"),
        (["The boat key is red", "The boat key is blue"], "blue"),
        (["The boat key is red!", "The boat key is blue"], "red"),
    ],
)
def test_recall_across_runs_by_relevance_recency_and_importance(told, recalled, tmp_path):
    _, first = lasting(tmp_path, "Chat", *told)
    _, second = lasting(tmp_path, "Where is the boat key?")
    assert "You remember" not in first
    assert [text for text in told if text in second] == [text for text in told if recalled in text]
    assert "HIDDEN" not in second


def test_recall_by_meaning_on_the_embedded_model(tmp_path):
    lasting(
        tmp_path,
        "Chat",
        "小船的钥匙在门垫下面。",
        "今天的汤是凉的。",
        "明天会下雨。",
        embeddings=None,
    )
    talk, prompt = lasting(tmp_path, "Where is the key to the boat?", embeddings=None)
    assert "门垫" in prompt
    assert [call.purpose for call in of_type(talk, "call")].count("embedding") == 1


def test_reflection_adds_conclusions(tmp_path):
    _, prompt = lasting(
        tmp_path, "Can Bo be trusted?", *(f"Bo sank boat {n}!" for n in range(9)), reflect=True
    )
    assert "TRUSTED" in prompt


def test_a_fork_has_a_copy_of_the_memories_and_a_replay_does_not_need_them(tmp_path):
    lasting(tmp_path, "Chat", "The boat key is under the mat.")
    parent, _ = lasting(tmp_path, "Where is the boat key?")
    fork = parent.fork(1)
    fork.add_message("Where is the boat key? The boat key is FORKED!")
    fork.run(max_turns=1)
    assert "mat" in of_type(fork, "record")[0].value[0]
    assert "FORKED" not in lasting(tmp_path, "Where is the boat key?", recall=9)[1]
    assert parent.replay() is None


@pytest.mark.parametrize(
    ("agents", "complaint"),
    [
        (seats(memory="sumary"), 'Did you mean "summary"'),
        (seats(memory={"reflect": True}), "long_term"),
    ],
)
def test_a_bad_memory_is_refused(agents, complaint):
    with pytest.raises(InputError, match=complaint):
        talk_of([], agents=agents)


@pytest.mark.parametrize("order", ["sequential", "concurrent"])
def test_a_message_is_translated_once_a_language_and_the_original_is_kept(order):
    def answer(request):
        if request.purpose == "translation":
            return f"«{request.turns[-1].parts[0]}»"
        return f"{request.seat}-{len(request.turns)}"

    agents = [Agent("Ann"), Agent("李", language="zh"), Agent("王", language="Chinese")]
    talk, model = talk_of(answer, agents=agents, protocol=Rounds(rounds=2, order=order))
    talk.run()
    translated = [r.turns[-1].parts[0] for r in model.requests if r.purpose == "translation"]
    assert len(translated) == len(set(translated))
    heard = prompts_to(model, "王", "speech")[-1]
    assert all(part in heard for part in ("Ann: «Ann-2»", "李: 李-2", "始终用中文", "轮到你"))
    assert "王: «王-2»" in prompts_to(model, "Ann", "speech")[-1]
    assert not any("«" in message.content for message in talk.messages)


def test_long_term_memory_resumes_from_any_call(tmp_path):
    def run(stop):
        def flaky(request):
            return ModelFault("lasting", "Down.") if next(calls) == stop else babble(request)

        calls, memory = itertools.count(), {"type": "last", "messages": 1, "long_term": "ann"}
        for _ in range(2):
            options = {"store": tmp_path / f"{stop}.db", "run_id": "r", "embeddings": "none"}
            talk, _ = remembering(memory, flaky, protocol=Rounds(rounds=4), **options)
            talk.run()
        return said(talk), talk.usage, [event.value for event in of_type(talk, "record")]

    whole = run(-1)
    assert whole[2][-1]
    assert all(run(stop) == whole for stop in range(whole[1].calls))


def test_a_fork_inherits_ratings_and_reflections(tmp_path):
    memory = {"type": "last", "messages": 1, "long_term": "ann", "reflect": True}
    options = {"store": tmp_path / "r.db", "embeddings": "none", "protocol": Rounds(rounds=16)}
    talk, _ = remembering(memory, **options)
    talk.run()
    assert any(answer.key.endswith("reflection") for answer in of_type(talk, "answer"))
    for message in talk.messages[::5]:
        fork = talk.fork(message.seq)
        fork.run()
        assert (said(fork), fork.usage) == (said(talk), talk.usage)


def test_a_rating_between_two_speeches_does_not_make_the_prompt_be_stored_again(tmp_path):
    talk, _ = remembering({"long_term": "ann"}, store=tmp_path / "r.db", embeddings="none")
    talk.run(max_turns=21)
    assert max(len(call.turns) for call in of_type(talk, "call")) == 2
