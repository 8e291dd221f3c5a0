import pytest
from stagehand import of_type, prompts_to, seats, speakers, talk_of

from folkmoot import Agent, InputError, Workflow


def test_the_result_is_the_named_steps_output_with_its_author():
    steps = [{"name": "work", "seat": "Worker"}, {"name": "thank", "seat": "Chair"}]
    talk, _ = talk_of(
        ["42", "Received."], "Worker", "Chair", protocol=Workflow(steps=steps, result="work")
    )
    result = talk.run()
    assert (result.result, result.author, len(result.messages)) == ("42", "Worker", 2)


def routing(sent, **review):
    def notify(outputs):
        sent.append(outputs["billing"])
        return {"ticket": 7}

    steps = [
        {"name": "classify", "seat": "Ann", "next": {"money": "billing", "bug": "tech"}},
        {"name": "tech", "seat": "Bo", "next": "review"},
        {"name": "billing", "seat": "Bo", "ask": "Answer the bill.", "max_visits": 2},
        {
            "name": "review",
            "seat": "Cy",
            "next": {"approve": "notify", "revise": "billing"},
            **review,
        },
        {"name": "notify", "run": notify},
    ]
    return Workflow(steps=steps, result=["tech", "billing"])


def test_classify_route_review_loop_back_and_notify_once_across_a_resume(tmp_path):
    sent, options = [], {"store": tmp_path / "r.db", "run_id": "r"}
    script = {
        "Ann": ["It is a bill.", "money"],
        "Bo": ["v1", "v2"],
        "Cy": ["revise", "Good.", "approve"],
    }
    talk, model = talk_of(script, protocol=routing(sent), **options)
    assert talk.run().result == "v2"
    assert speakers(talk) == ["Ann", "Bo", "Cy", "Bo", "Cy", "notify"]
    assert prompts_to(model, "Bo")[0].endswith("Answer the bill.")
    assert talk_of([], protocol=routing(sent), **options)[0].run().result == "v2"
    assert sent == ["v2"]


@pytest.mark.parametrize(
    ("review", "reason"),
    [("revise", "its limit"), ("Hmm.", "could not be read"), ("", "no answer")],
)
def test_a_used_up_loop_or_a_failure_is_never_an_approval(review, reason):
    sent = []
    talk, _ = talk_of({"Ann": "money", "Bo": ["v1", "v2"], "Cy": review}, protocol=routing(sent))
    assert (reason in talk.run().reason, sent) == (True, [])


def test_otherwise_names_where_to_go():
    sent = []
    talk_of(
        {"Ann": "money", "Bo": ["v1", "v2"], "Cy": "revise"},
        protocol=routing(sent, otherwise="notify"),
    )[0].run()
    assert sent == ["v2"]


def test_metadata_steers_and_a_person_approves():
    class Router(Agent):
        def reply(self, messages):
            return {"content": "Routed.", "metadata": {"next_step": "billing"}}

    sent, agents = [], [Router("Ann"), *seats("Bo"), Agent("Cy", human=True)]
    talk, _ = talk_of(["v1"], agents=agents, protocol=routing(sent))
    for answer in ("I do not approve", "Approve"):
        assert (talk.run().status, sent) == ("waiting", [])
        talk.answer(answer)
    assert (talk.run().status, sent) == ("finished", ["v1"])
    assert len(of_type(talk, "question")) == 2


@pytest.mark.parametrize(
    ("step", "complaint", "path"),
    [
        ({"seat": "Ann", "next": "drfat"}, 'Did you mean "draft"', ("next",)),
        ({"seat": "Anne"}, 'Did you mean "Ann"', ("seat",)),
        ({}, "needs either", ()),
        ({"seat": "Ann", "nxt": "end"}, 'Did you mean "next"', ("nxt",)),
    ],
)
def test_a_bad_step_is_refused_at_its_place(step, complaint, path):
    with pytest.raises(InputError, match=complaint) as error:
        talk_of([], protocol={"type": "workflow", "steps": [{"name": "draft", **step}]})
    assert error.value.path == ("protocol", "steps", 0, *path)


@pytest.mark.parametrize(
    "holding",
    [
        lambda key: f"Sent with {key}.",
        lambda key: {"request": {"headers": [f"Bearer {key}"], key: 1}},
        lambda key: {"error": ValueError(key)},
    ],
)
def test_a_key_that_a_step_returns_is_neither_stored_nor_heard(holding, monkeypatch, tmp_path):
    monkeypatch.setenv("SHOP_API_KEY", key := "k3Y-of-the-Shop-0123456789")
    steps = [{"name": "look", "run": lambda _: holding(key)}, {"name": "say", "seat": "Ann"}]
    talk, model = talk_of(["Seen."], protocol=Workflow(steps=steps), store=tmp_path / "runs.db")
    assert "${SHOP_API_KEY}" in talk.run().messages[0].content
    assert "${SHOP_API_KEY}" in repr(model.requests)
    assert key not in repr([talk.events, model.requests])
    assert not any(key.encode() in file.read_bytes() for file in tmp_path.glob("runs.db*"))


def test_a_value_that_is_not_json_still_steers():
    charged = []
    steps = [
        {"name": "look", "run": lambda _: {"order": object(), "next_step": "end"}},
        {"name": "charge", "run": charged.append},
    ]
    result = talk_of([], protocol=Workflow(steps=steps))[0].run()
    assert (result.status, charged) == ("finished", [])
