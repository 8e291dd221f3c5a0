"""A model that thinks first gets room for it, and `max_tokens` limits its words alone."""

import re

import pytest
from models.thinking_service import CHAT, EVERY_API, ThinkingService, cap_in
from stagehand import of_type, seats

from folkmoot import Conversation, InputError
from folkmoot.core.model import Reply
from folkmoot.core.usage import Usage
from folkmoot.models.endpoints import ENDPOINTS
from folkmoot.scenario import from_data
from folkmoot.seats import reasoning
from folkmoot.testing import ScriptedModel

RAMBLE = " ".join(f"This is sentence number {n}." for n in range(200))


@pytest.fixture(autouse=True)
def new_process(monkeypatch):
    monkeypatch.setattr(reasoning, "_known", {})
    ENDPOINTS.reset()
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


@pytest.mark.parametrize("window", [None, 4096])
def test_reasoning_past_all_room_stops_the_run_with_advice_that_works(tmp_path, window):
    with ThinkingService("Yes.", thinks=40_000) as service:
        seat = {"name": "Seat {n}", "count": 2, "max_tokens": 100}
        keys = {"topic": "Tea?", "agents": [seat], "model": service.spec(context=window)}
        store = tmp_path / "runs.db"
        talk = Conversation.from_file(from_data(keys), store=store)
        for _ in range(3):
            result = talk.run()
            assert of_type(talk, "pass") == []
            talk.close()
            if result.status != "failed":
                break
            key, value = re.findall(r"--set '?(\S+)=(\d+)", result.reason)[-1]
            talk = Conversation.open(store=store, overrides={key: int(value)})
    assert (result.status, result.messages[0].content) == ("finished", "Yes.")


def test_a_crowd_tries_each_larger_room_once():
    with ThinkingService("Yes.", thinks=6000) as service:
        agents = seats(*(f"Seat {n}" for n in range(12)), max_tokens=100)
        protocol = {"order": "concurrent", "rounds": 1}
        result = Conversation(agents, "Tea?", model=service.spec(), protocol=protocol).run()
    assert (len(result.messages), caps(service).count(4196), caps(service).count(32868)) == (
        12,
        1,
        12,
    )


@pytest.mark.parametrize("seat", [{}, {"max_tokens": 100}])
def test_a_resume_with_a_larger_budget_does_not_pay_for_the_same_failure(tmp_path, seat):
    kept = {"store": tmp_path / "runs.db", "run_id": "r", "seat": seat}
    with ThinkingService("Yes.", thinks=6000) as service:
        for budget in (5000, 15_000):
            reasoning._known.clear()
            with talk_on(service, limits={"tokens": budget}, **kept) as talk:
                result = talk.run(max_turns=1)
    assert [message.content for message in result.messages] == ["Yes."]
    assert caps(service) == sorted(set(caps(service)))


def capped_at(text, name):
    def reply(request):
        said = text[: 4 * request.settings["max_tokens"]]
        finish = "stop" if said == text else "length"
        return Reply(said, name, Usage(1, 50, 0, len(said) // 4, 0), finish)

    return ScriptedModel(reply, name=name)


@pytest.mark.parametrize(
    ("name", "opening", "words", "options"),
    [
        ("vllm:DeepSeek-R1", "", 600, {"max_tokens": 60}),
        ("vllm:Qwen3-4B-Thinking", "", 6000, {"max_tokens": 60}),
        ("vllm:mine", "Okay, so the user asks. ", 600, {"max_tokens": 60}),
        ("vllm:mine", "", 6000, {}),
    ],
)
def test_reasoning_that_the_template_opened_is_no_speech_when_it_is_cut(
    name, opening, words, options
):
    model = capped_at(f"{opening}{'Hm. ' * words}</think>Yes.", name)
    talk = Conversation(seats(**options), "Tea?", model=model, limits={"tokens": 10**6})
    assert [message.content for message in talk.run(max_turns=2).messages] == ["Yes.", "Yes."]


def test_a_model_that_is_wrongly_suspected_of_that_costs_one_call():
    model = capped_at(RAMBLE, "vllm:Qwen3-8B")
    said = Conversation(seats(max_tokens=60), "Tea?", model=model).run(max_turns=2).messages
    assert [(len(m.content) <= 240, m.flags) for m in said] == [(True, ("truncated",))] * 2
    assert [request.settings["max_tokens"] for request in model.requests] == [60, 4156, 60]


def test_reasoning_in_the_text_is_given_room_as_well():
    def think(request):
        cap = request.settings["max_tokens"]
        text = ("<think>" + "hmm " * 500 + "</think>Yes.")[: 4 * cap]
        finish = "stop" if text.endswith("Yes.") else "length"
        return Reply(text, "m", Usage(1, 50, 0, len(text) // 4, 0), finish)

    talk = Conversation(seats("Ann", max_tokens=60), "Which way?", model=ScriptedModel(think))
    assert talk.step().content == "Yes."
