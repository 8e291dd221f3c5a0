"""A model that thinks first gets room for it, and `max_tokens` limits its words alone."""

import pytest
from models.thinking_service import CHAT, EVERY_API, ThinkingService, cap_in
from stagehand import of_type, seats

from folkmoot import Conversation, InputError
from folkmoot.core.model import Reply
from folkmoot.core.usage import Usage
from folkmoot.engine import reasoning
from folkmoot.models import fitting
from folkmoot.testing import ScriptedModel

RAMBLE = " ".join(f"This is sentence number {n}." for n in range(200))


@pytest.fixture(autouse=True)
def new_process(monkeypatch):
    monkeypatch.setattr(reasoning, "_known", {})
    monkeypatch.setattr(fitting, "_learned", {})
    for key in ("ANTHROPIC_API_KEY", "OPENAI_API_KEY", "GEMINI_API_KEY"):
        monkeypatch.setenv(key, "test")


def talk_on(service, api=CHAT, *, seat=None, price=None, **options):
    spec = service.spec(api, **({"price": price} if price else {}))
    agents = seats("Ann", "Bo", **({"max_tokens": 100} if seat is None else seat))
    return Conversation(agents, "Which way?", model=spec, **options)


def caps(service):
    return [cap_in(seen.body) for seen in service.seen]


@pytest.mark.parametrize("api", EVERY_API)
def test_room_is_learnt_once_and_no_turn_is_lost(api):
    with ThinkingService("Yes.", thinks=1500) as service:
        talk = talk_on(service, api)
        result = talk.run(max_turns=3)
    assert [(m.content, m.flags) for m in result.messages] == [("Yes.", ())] * 3
    assert caps(service) == [100, 4196, 4196, 4196]
    assert (result.usage.calls, result.usage.output_tokens) == (4, service.output_tokens)


def test_longer_reasoning_takes_a_second_step():
    with ThinkingService("Yes.", thinks=9000) as service:
        assert talk_on(service).step().content == "Yes."
    assert caps(service) == [100, 4196, 32868]


def test_reasoning_that_leaves_a_few_words_gets_room_too():
    with ThinkingService("It is a long and winding answer.", thinks=97) as service:
        assert talk_on(service).step().content == "It is a long and winding answer."


def test_a_model_that_does_not_think_gets_the_cap_alone():
    with ThinkingService(RAMBLE) as service:
        talk_on(service).run(max_turns=2)
    assert caps(service) == [100, 100]


@pytest.mark.parametrize("api", EVERY_API)
async def test_the_words_stay_within_max_tokens_and_what_streams_is_what_is_kept(api):
    with ThinkingService(RAMBLE, thinks=1500) as service:
        talk = talk_on(service, api)
        shown = [event.text async for event in talk.stream(1) if event.type == "token"]
    (said,) = talk.messages
    assert RAMBLE.startswith(said.content)
    assert (said.flags, said.content[-1], "".join(shown)) == (("truncated",), ".", said.content)
    assert 300 < len(said.content) <= 400


def test_a_seat_that_is_asked_to_reason_has_room_at_once():
    with ThinkingService("Yes.", thinks=1500) as service:
        talk_on(service, seat={"max_tokens": 100, "reasoning": "low"}).step()
    assert caps(service) == [4196]
    with pytest.raises(InputError, match=r'reasoning cannot be .*Did you mean "high"'):
        seats("Ann", reasoning="hihg")


def test_a_refused_setting_is_dropped_with_one_note():
    with ThinkingService("Yes.", thinks=1500, refuses=["temperature"]) as service:
        talk = talk_on(service, seat={"max_tokens": 100, "temperature": 0.3})
        assert len(talk.run(max_turns=4).messages) == 4
    (note,) = of_type(talk, "note")
    assert 'without "temperature"' in note.text
    assert sum("temperature" in seen.body for seen in service.seen) == 1


@pytest.mark.parametrize("budget", [50, 1000, 2500, 6000, 20_000])
@pytest.mark.parametrize("seat", [{}, {"max_tokens": 100}])
def test_a_budget_holds_and_loses_no_turn(budget, seat):
    with ThinkingService(lambda body: f"Number {len(str(body))}.", thinks=1500) as service:
        talk = talk_on(service, seat=seat, limits={"tokens": budget})
        result = talk.run(max_turns=30)
    assert (result.status, of_type(talk, "pass")) == ("limit", [])
    assert service.input_tokens + service.output_tokens <= budget
    assert len(result.messages) >= (budget - 4000) // 2000


def test_a_limit_on_cost_sets_no_cap_that_reasoning_cannot_pass():
    with ThinkingService("Yes.", thinks=6000) as service:
        price = {"input": 1, "output": 4}
        result = talk_on(service, seat={}, price=price, limits={"cost": 5}).run(max_turns=2)
    assert [message.content for message in result.messages] == ["Yes.", "Yes."]


def test_a_resume_knows_the_room_from_the_log_and_replays(tmp_path):
    kept = {"store": tmp_path / "runs.db", "run_id": "r"}
    with ThinkingService("Yes.", thinks=1500) as service:
        with talk_on(service, **kept) as first:
            first.step()
        reasoning._known.clear()
        talk = talk_on(service, **kept)
        talk.step(), talk.step()
    assert caps(service) == [100, 4196, 4196]
    assert talk.replay() is None


def test_reasoning_without_end_fails_the_run_with_advice_and_is_never_a_stall():
    with ThinkingService("Yes.", thinks=10**6) as service:
        result = talk_on(service, protocol={"type": "rounds", "rounds": 5}).run()
    assert (result.status, result.messages) == ("failed", [])
    assert "max_tokens=4096" in result.reason
    assert "--set agents." in result.reason


def test_reasoning_in_the_text_is_given_room_as_well():
    def think(request):
        cap = request.settings["max_tokens"]
        text = ("<think>" + "hmm " * 500 + "</think>Yes.")[: 4 * cap]
        finish = "stop" if text.endswith("Yes.") else "length"
        return Reply(text, "m", Usage(1, 50, 0, len(text) // 4, 0), finish)

    talk = Conversation(seats("Ann", max_tokens=60), "Which way?", model=ScriptedModel(think))
    assert talk.step().content == "Yes."
