"""Failures and budgets."""

import asyncio

import pytest
from fake_service import FakeService, Say, failure, wire_server
from stagehand import babble, of_type, said, seats, speakers, talk_of

from folkmoot import Conversation, InputError, Rounds, RunError
from folkmoot.core.model import ModelFault, Reply
from folkmoot.testing import ScriptedModel

OUTAGE = ModelFault("passing", "It answered 503.")
CROWD = [f"S{n}" for n in range(64)]


@pytest.mark.parametrize("order", ["sequential", "concurrent"])
@pytest.mark.parametrize(
    ("fault", "cause"),
    [("", "empty"), (Reply("Half", "m", finish="filtered"), "refused"), (OUTAGE, "outage")],
)
def test_one_seats_failure_is_a_pass(order, fault, cause):
    script = {"Ann": fault, "Bo": babble, "Cy": babble}
    talk, _ = talk_of(script, protocol=Rounds(order=order), on_outage="pass")
    result = talk.run()
    assert (result.status, result.gaps) == ("finished", [{"seat": "Ann", "cause": cause}])
    assert speakers(talk) == ["Bo", "Cy"] * 3
    assert [event.cause for event in of_type(talk, "pass")] == [cause] * 3


@pytest.mark.parametrize("fault", ["", OUTAGE])
def test_when_no_seat_can_answer_the_run_stops_and_loses_no_turn(fault):
    healthy = []
    talk, _ = talk_of(
        lambda request: babble(request) if healthy else fault,
        protocol=Rounds(order="concurrent"),
        on_outage="pass",
    )
    for _ in range(2):
        assert talk.run().reason.startswith("No seat can answer.")
    healthy.append(True)
    assert (len(talk.run().messages), of_type(talk, "pass")) == (9, [])


def test_an_outage_of_the_one_shared_model_costs_no_turn():
    def run(down):
        def answer(request):
            return OUTAGE if down and talk.messages else babble(request)

        talk, _ = talk_of(answer, protocol={"type": "debate", "chair": "Ann"}, on_outage="pass")
        assert talk.run().status == ("failed" if down else "finished")
        down = False
        talk.run()
        return said(talk)

    assert run(down=True) == run(down=False)


def test_an_outage_does_not_use_up_a_debate_whose_chair_is_silent():
    script = {"Ann": "Welcome.", "Bo": OUTAGE, "Cy": OUTAGE}
    talk, _ = talk_of(
        script, protocol={"type": "debate", "chair": "Ann", "rounds": 9}, on_outage="pass"
    )
    assert (talk.run().status, len(of_type(talk, "pass"))) == ("failed", 2)


@pytest.mark.parametrize("fault", [OUTAGE, Reply("", "m", finish="filtered")])
def test_two_broken_seats_never_stop_two_healthy_ones(fault):
    for seed in range(8):
        script = {"A": fault, "B": fault, "C": babble, "D": babble}
        talk, _ = talk_of(
            script, *script, protocol=Rounds(rounds=4, order="random"), seed=seed, on_outage="pass"
        )
        assert len(talk.run().messages) == 8


def test_a_step_does_not_spin_on_a_seat_that_never_speaks():
    talk, model = talk_of({"Ann": Reply("", "m", finish="filtered")}, scheduler=lambda *_: 0)
    with pytest.raises(RunError, match="Ann has failed 4 times"):
        talk.step()
    assert len(model.requests) == 4
    talk, _ = talk_of(babble, protocol=Rounds(rounds=None, selector=lambda *_: None))
    with pytest.raises(RunError, match="Nothing was said"):
        talk.step()


def test_an_unreachable_endpoint_that_all_share_stops_the_run_at_once():
    talk, _ = talk_of([ModelFault("unreachable", "Nothing listens there.")])
    with pytest.raises(RunError, match="Nothing listens there"):
        talk.step()
    assert not of_type(talk, "pass")


def test_a_lasting_fault_is_not_retried_and_resumes_from_that_very_call():
    with FakeService(["One.", failure(401, "invalid_api_key"), "Two.", "Three."]) as service:
        talk = Conversation(seats(), "Topic", model=service.spec(), protocol=Rounds(rounds=1))
        assert (talk.run().status, len(service.requests)) == ("failed", 2)
        assert talk.run().status == "finished"
    assert service.requests[1] == service.requests[2]
    assert said(talk) == [("Ann", "One."), ("Bo", "Two."), ("Cy", "Three.")]


async def test_a_cut_stream_never_enters_the_transcript():
    with FakeService([Say("BROKEN " * 30, cut=True), "Whole."]) as service:
        talk = Conversation(seats(), "Topic", model=service.spec())
        tokens = [event async for event in talk.stream(1) if event.type == "token"]
    assert [token.text[:4] for token in tokens if token.first] == ["BROK", "Whol"]
    assert "BROKEN" not in repr(talk.events)
    assert (len(of_type(talk, "retry")), talk.usage.calls) == (1, 1)


def test_a_stormy_run_equals_a_calm_one():
    def run(*flags):
        with wire_server("--strict", *flags) as url:
            model = {"name": "compatible:wire", "base_url": str(url)}
            protocol = Rounds(rounds=2, order="concurrent")
            talk = Conversation(seats(*CROWD[:9]), "Topic", model=model, protocol=protocol)
            talk.run()
            assert talk.usage.calls == url.stats()["answered"] == 18
        return talk

    stormy = run("--fail-rate", 0.3)
    assert said(stormy) == said(run())
    assert of_type(stormy, "retry")


@pytest.mark.parametrize("max_tokens", [None, 40])
@pytest.mark.parametrize("limits", [{"tokens": 12_000}, {"cost": 0.015}])
def test_64_calls_at_once_stay_within_a_budget_and_use_most_of_it(limits, max_tokens):
    def run(limits):
        model = ScriptedModel(babble, price={"input": 1, "output": 2})
        protocol = Rounds(rounds=3, order="concurrent", visibility={"type": "groups", "size": 2})
        agents = seats(*CROWD, max_tokens=max_tokens)
        talk, _ = talk_of(model, agents=agents, protocol=protocol, limits=limits)
        return talk, model, talk.run()

    talk, model, result = run(limits)
    ((key, limit),) = limits.items()
    assert result.status == "limit"
    assert f"limits.{key}" in result.reason
    assert 0.93 * limit < getattr(result.usage, key) <= limit
    assert len(result.messages) % 64
    assert all(request.settings["max_tokens"] for request in model.requests)
    talk.set_limits({key: limit * 10})
    assert talk.run().status == "finished"
    assert (said(talk), talk.usage.calls) == (said(run(None)[0]), 192)


def test_a_budget_holds_when_prompts_cost_more_than_was_guessed():
    model = ScriptedModel(babble, tokens=(280, 20))
    protocol = Rounds(rounds=3, order="concurrent", visibility={"type": "groups", "size": 1})
    talk, _ = talk_of(
        model, agents=seats(*CROWD, max_tokens=20), protocol=protocol, limits={"tokens": 9000}
    )
    assert 8000 < talk.run().usage.tokens <= 9000 * 1.05


def test_a_budget_counts_estimates_where_usage_is_not_reported():
    with FakeService(lambda body: Say(f"Point {len(str(body))}.", usage=None)) as service:
        talk = Conversation(seats(), "Topic", model=service.spec(), limits={"tokens": 2000})
        result = talk.run(max_turns=500)
    assert (result.usage.tokens, "limits.tokens" in result.reason) == (None, True)


def test_a_cost_limit_needs_a_price():
    with pytest.raises(InputError, match=r"price: \{input"):
        talk_of(ScriptedModel(babble, price=None), limits={"cost": 1})


def test_a_limit_on_turns_stops_in_mid_round():
    talk, model = talk_of(babble, protocol=Rounds(order="concurrent"), limits={"turns": 4})
    assert (talk.run().status, len(talk.messages), len(model.requests)) == ("limit", 4, 4)
    assert (talk.step(), len(model.requests)) == (None, 4)


def test_a_limit_on_time_gives_up_a_call_that_hangs():
    async def answer(request):
        if request.seat == "Bo":
            await asyncio.Event().wait()
        return "In time."

    talk, _ = talk_of(answer, limits={"seconds": 0.5})
    result = talk.run()
    assert (result.status, result.result) == ("limit", "In time.")
    assert "limits.seconds" in talk.run().reason


def test_the_ledger_counts_the_hidden_calls_too():
    with wire_server("--strict", "--prose-only") as url:
        model = {"name": "compatible:wire", "base_url": str(url)}
        usage = [
            Conversation(seats(), "Topic", model=model, protocol=protocol).run().usage
            for protocol in (Rounds(rounds=1, order="moderated"), {"type": "debate", "judge": "Cy"})
        ]
        stats = url.stats()
    total = usage[0] + usage[1]
    assert (total.calls, total.input_tokens, total.output_tokens) == (
        stats["answered"],
        stats["prompt_tokens"],
        stats["completion_tokens"],
    )
    assert total.calls > 7
