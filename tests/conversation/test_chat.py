"""A chat: one answer for each message, whatever retries, crashes and deployments come between."""

import asyncio
import random

import pytest
from stagehand import babble, of_type, prompts_to, said, text_of

from folkmoot import Agent, Chat, Conversation, InputError
from folkmoot.core.model import ModelFault
from folkmoot.report import to_html, to_markdown
from folkmoot.report.view import View
from folkmoot.store import open_store
from folkmoot.testing import ScriptedModel, call


def desk(**billing):
    return [
        Agent("Triage", "You sort.", handoffs=["Billing"]),
        Agent("Billing", "You refund.", **{"handoffs": ["Triage"]} | billing),
    ]


@pytest.fixture
def request_(tmp_path):
    """Opens the chat afresh, as a request to another server would."""

    def opened(script, agents=None, *, topic="Acme's support desk", run_id="c", **options):
        model = script if isinstance(script, ScriptedModel) else ScriptedModel(script)
        options = {"protocol": "chat", "store": opened.store, "run_id": run_id} | options
        return Conversation(agents or desk(), topic, model=model, **options)

    opened.store = tmp_path / "runs.db"
    return opened


def last_line(request):
    return request.turns[-1].text.split("user: ")[-1].split("\n")[0]


def echo(request):
    return f"Re {last_line(request)}."


def test_each_message_is_one_call_and_the_floor_stays_where_it_was_handed(request_):
    model = ScriptedModel(
        {"Triage": ["Hello.", call("hand_off", to="billing")], "Billing": ["Refunded.", "Bye."]}
    )
    results = [request_(model).send(text) for text in ("Hi", "Refund me", "Thanks")]
    assert [(r.status, r.author, r.result, r.gaps) for r in results] == [
        ("finished", "Triage", "Hello.", []),
        ("finished", "Billing", "Refunded.", []),
        ("finished", "Billing", "Bye.", []),
    ]
    assert [r.seat for r in model.requests] == ["Triage", "Triage", "Billing", "Billing"]
    assert results[-1].usage.calls == 4 and len(results[-1].messages) == 6
    assert "user: Hi" in (prompt := prompts_to(model, "Billing")[0]) and "You sort" not in prompt
    assert request_([]).state == {"floor": "Billing"}
    assert request_([]).replay() is None


def test_a_chat_with_no_message_waits_and_asks_nobody(request_):
    result = request_([]).run()
    assert (result.status, result.result) == ("waiting", None)
    talk = request_(echo)
    talk.add_message("One")
    talk.add_message("Two")
    assert talk.run().result == "Re Two." and talk.usage.calls == 1
    assert talk.step() is None


def test_a_loop_of_hand_offs_ends_in_an_answer(request_):
    def passing_it_on(request):
        other = "Billing" if request.seat == "Triage" else "Triage"
        return call("hand_off", to=other) if request.may_call else "Very well."

    result = request_(passing_it_on, protocol=Chat(max_handoffs=3)).send("Help")
    assert (result.author, result.result, result.usage.calls) == ("Billing", "Very well.", 4)


def test_a_seat_cannot_hand_off_beyond_its_list(request_):
    agents = [*desk(), Agent("Vault", "You keep secrets.")]
    talk = request_([call("hand_off", to="Vault"), "I cannot."], agents)
    assert talk.send("Get me the vault").author == "Triage"
    assert "only to: Billing" in of_type(talk, "tool")[0].text


def test_a_model_with_no_tools_of_its_own_can_hand_off(request_):
    choice = {"call": {"tool": "hand_off", "arguments": {"to": "Triage"}}}
    triage = [{"who": "Triage"}, "Hello.", {"who": "Billing"}, "Who knows?", "Goodbye."]
    model = ScriptedModel({"Triage": triage, "Billing": [choice]}, tools=False)
    agents = desk(tools=["calculator"])
    assert [request_(model, agents).send(text).result for text in "ab"] == ["Hello.", "Goodbye."]
    assert [each.to for each in of_type(request_(model, agents), "pass")] == ["Billing", "Triage"]


class Router(Agent):
    def reply(self, messages):
        self.state["seen"] = self.state.get("seen", 0) + 1
        if "money" in messages[-1].content:
            return self.hand_off("Billing")
        return f"Message {self.state['seen']}."


def test_a_python_agent_hands_off_and_its_state_belongs_to_one_chat(request_):
    agents = [Router("Triage", handoffs="Billing"), Agent("Billing")]
    chat = Chat(keep=2)
    sent = [("a", "x"), ("b", "x")] * 5 + [("a", "money")]
    answers = [request_(echo, agents, run_id=user, protocol=chat).send(text) for user, text in sent]
    assert [a.result for a in answers[-3:]] == ["Message 5.", "Message 5.", "Re money."]
    assert agents[0].state == {}


def test_a_person_can_take_over_and_the_application_can_move_the_floor(request_):
    agents = desk(human=True, handoffs=[])
    first = request_(["Hello."], agents).send("Hi")
    waiting = request_([call("hand_off", to="Billing")], agents).send("A person, please", key="k")
    assert (first.result, waiting.status, waiting.result) == ("Hello.", "waiting", "")
    assert request_([], agents).answer("Sam here.")
    assert request_([], agents).send("A person, please", key="k").result == "Sam here."
    request_([], agents).update({"floor": "Triage"})
    assert request_(echo, agents).send("Bye").author == "Triage"


@pytest.mark.parametrize("protocol", ["chat", Chat(keep=2), {"type": "rounds", "rounds": 1}])
def test_a_request_with_a_key_counts_once_however_late_it_comes_again(request_, protocol):
    agents, model = [Agent("Ann")], ScriptedModel(babble)
    first = [request_(model, agents, protocol=protocol).send("Yes", key=f"k{n}") for n in range(7)]
    calls = len(model.requests)
    again = [request_(model, agents, protocol=protocol).send("Yes", key=f"k{n}") for n in range(7)]
    assert [r.result for r in again] == [r.result for r in first] and len(model.requests) == calls
    assert sum(message.content == "Yes" for message in again[0].messages) == 7
    with pytest.raises(InputError, match="another message"):
        request_(model, agents, protocol=protocol).send("No", key="k0")


def test_keys_hold_in_a_chat_with_no_store():
    talk = Conversation([Agent("Ann")], "Hi", protocol=Chat(keep=2), model=ScriptedModel(echo))
    for n in range(9):
        talk.send(f"m{n}", key=str(n))
    assert talk.send("m0", key="0").result == "Re m0." and talk.usage.calls == 9
    assert len(talk.messages) == 18 and [e.seq for e in talk.events][-1] == len(talk.events)


async def test_requests_that_come_at_once_are_each_answered_once(request_):
    async def slow(request):
        await asyncio.sleep(0.01)
        return echo(request)

    model = ScriptedModel(slow)
    shared = request_(model)
    talks = [shared, shared, *(request_(model) for _ in range(4))]
    sent = [talk.asend(f"m{n % 4}", key=str(n % 4)) for n, talk in enumerate(talks)]
    assert [r.result for r in await asyncio.gather(*sent)] == [f"Re m{n % 4}." for n in range(6)]
    assert len(model.requests) == 4 and len(request_([]).messages) == 8


async def test_a_streamed_send_gives_tokens_and_its_retry_gives_the_same_end(request_):
    script = [call("hand_off", to="Billing"), "It is on its way to you."]
    events = [event async for event in request_(script).send_stream("Refund", key="k")]
    assert "".join(e.text for e in events if e.type == "token") == events[-1].result == script[1]
    again = [event async for event in request_([]).send_stream("Refund", key="k")]
    assert [event.type for event in again] == ["message", "end"] and again[-1] == events[-1]


async def test_a_reader_that_walks_away_loses_nothing(request_):
    async def never(request):
        await asyncio.Event().wait()

    stream = request_(never).send_stream("Hi", key="k")
    async for event in stream:
        if event.type == "speaking":
            break
    await stream.aclose()
    result = await request_(echo).asend("Hi", key="k")
    assert [m.content for m in result.messages] == ["Hi", "Re Hi."]


@pytest.mark.parametrize("fault", [ModelFault("refused", "Filtered."), ConnectionError("Down.")])
@pytest.mark.parametrize("same", [True, False], ids=["one object", "one for each request"])
def test_a_message_that_cannot_be_answered_fails_and_blocks_no_later_one(request_, fault, same):
    refunds = []

    def refund() -> str:
        refunds.append(1)
        return "Refund 77 is made."

    def script(request):
        if "Refund 77" not in text_of(request) and "refund()" not in text_of(request):
            return call("refund")
        return "Done." if "Never mind" in text_of(request) else fault

    model, agents = ScriptedModel(script), [Agent("Billing", tools=[refund])]
    kept = request_(model, agents)

    def send(text):
        return (kept if same else request_(model, agents)).send(text)

    assert [(r.status, r.result) for r in map(send, ["Refund"] * 2)] == [("failed", None)] * 2
    result = send("Never mind")
    assert (result.result, result.gaps, refunds) == ("Done.", [], [1])
    assert [m.content for m in result.messages] == ["Refund", "Never mind", "Done."]


def test_a_new_deployment_goes_on_with_its_own_seats_on_the_record(request_):
    def lookup(order: str) -> str:
        return "Sent."

    request_([call("hand_off", to="Billing"), "Refunded."]).send("Refund me")
    agents = [Agent("Returns", "You take things back."), *desk(tools=[lookup], handoffs="Returns")]
    agents[2].role = "You no longer refund."
    model = ScriptedModel([call("hand_off", to="Returns"), "Post it."])
    talk = request_(model, agents, topic="Acme's help")
    assert talk.send("I will return it").author == "Returns"
    assert [tool.name for tool in model.requests[0].tools] == ["lookup", "hand_off"]
    assert "no longer refund" in prompts_to(model, "Billing")[0]
    assert "Billing: Refunded." in (prompt := prompts_to(model, "Returns")[0])
    assert "Acme's help" in prompt
    page = to_markdown(talk.events, "Returns") + to_markdown(talk.events) + to_html(talk.events)
    assert "Returns has joined. Billing has changed: role, tools, handoffs." in page
    assert talk.replay() is None
    gone = request_(echo)
    assert gone.send("Hello?").author == "Triage"
    assert "The floor goes to Triage." in of_type(gone, "recap")[-1].changes
    assert len(gone.messages) == 6


def test_a_tool_or_a_short_file_that_changed_under_its_old_name_is_the_new_one(request_, tmp_path):
    def old(order: str) -> str: ...

    def new(order: str, reason: str) -> str: ...

    policy, model = tmp_path / "policy.md", ScriptedModel("Yes.")
    for tool, days in ((old, 30), (old, 30), (new, 30), (new, 60)):
        policy.write_text(f"Returns are taken for {days} days.")
        seat = Agent("Ann", tools=[{"use": tool, "name": "refund"}], documents=policy)
        (talk := request_(model, [seat], embeddings="none")).send("May I?")
        assert ("reason" in model.requests[-1].tools[0].parameters["properties"]) == (tool is new)
        assert f"for {days} days" in text_of(model.requests[-1])
    assert [r.changes for r in of_type(talk, "recap")] == [(), *[("Ann has changed: tools.",)] * 2]


def test_a_deployment_in_the_middle_of_a_request_runs_no_tool_twice(request_):
    refunds = []

    def refund() -> str:
        refunds.append(1)
        return "Refund 77 is made."

    script = [call("hand_off", to="Billing"), call("refund"), ConnectionError("Down."), "OK"]
    assert request_(script, desk(tools=[refund])).send("Refund", key="k").status == "failed"
    model, agents = ScriptedModel(["Done."]), [Agent("Returns"), *desk(tools=[refund])]
    assert request_(model, agents).send("Refund", key="k").result == "Done."
    assert "Refund 77" in prompts_to(model, "Billing")[0] and refunds == [1]


def test_a_request_whose_seat_has_left_is_answered_by_another(request_):
    agents = desk(human=True, handoffs=[])
    assert request_([call("hand_off", to="Billing")], agents).send("Help").status == "waiting"
    talk = request_(echo, [Agent("Triage")])
    assert talk.send("Help").result == "Re Help."
    assert not talk.questions and not View(talk.events).questions


def test_a_scenarios_chat_takes_edited_code_and_overrides(tmp_path):
    (file := tmp_path / "desk.yaml").write_text(
        "topic: Desk\nprotocol: {type: chat, keep: 2}\nagents: [{name: A, python: seat.py:reply}]"
    )
    store = tmp_path / "runs.db"
    for n in range(6):
        (tmp_path / "seat.py").write_text(f"def reply(messages):\n    return 'v{n // 3}'\n")
        talk = Conversation.from_file(file, store=store, run_id="c")
        assert talk.send("Hi").result == f"v{n // 3}"
    assert ["seat.py (edited)" in note.text for note in of_type(talk, "note")] == [True]
    talk = Conversation.open("c", store=store, overrides={"agents.A.name": "B"})
    assert talk.send("Hi").author == "B"


def test_a_long_chat_opens_from_a_bounded_part_and_loses_nothing(request_, monkeypatch):
    model, chat = ScriptedModel(echo, tokens=(10, 5)), Chat(keep=6)
    store, read = open_store(request_.store), []
    decode = store._decode
    monkeypatch.setattr(store, "_decode", lambda *row: read.append(1) or decode(*row))
    sizes = []
    for n in range(60):
        read.clear()
        result = request_(model, protocol=chat, limits={"turns": 60}).send(f"m{n}", key=str(n))
        sizes.append(len(read))
    assert max(sizes[30:]) <= max(sizes[:12]) < 50
    assert [m.content for m in result.messages[::2]] == [f"m{n}" for n in range(60)]
    assert (result.usage.calls, result.usage.tokens) == (60, 900)
    for n, prompt in enumerate(prompts_to(model, "Triage")):
        assert min(n, 3) <= prompt.count("Re m") <= 6 and ("left out" in prompt) == (n > 5)
    talk = request_([], protocol=chat, limits={"turns": 60})
    view = View(talk.events)
    shown = [view.exchanges(each.seq)[0].turns for each in of_type(talk, "call")]
    assert [[t.text for t in turns] for turns in shown] == [
        [t.text for t in request.turns] for request in model.requests
    ]
    assert talk.replay() is None and talk.send("One more").status == "limit"


def test_a_replay_finds_a_difference_in_any_part_of_a_long_chat(request_):
    for n in range(9):
        prompts = {"chat.answer": "Go on."} if n == 0 else None
        request_(echo, protocol=Chat(keep=2), prompts=prompts).send(f"m{n}")
    assert "Go on." in request_([], protocol=Chat(keep=2)).replay()


def test_a_summary_outlives_the_messages_that_it_sums_up(request_):
    def script(request):
        return "The order is 4711." if request.purpose == "summary" else echo(request)

    model, agents = ScriptedModel(script), [Agent("Ann", memory={"type": "summary", "messages": 8})]
    for n in range(20):
        request_(model, agents, protocol=Chat(keep=10)).send(f"m{n}")
    assert all("4711" in prompt for prompt in prompts_to(model, "Ann", "speech")[4:])
    summed_up = "".join(prompts_to(model, "Ann", "summary"))
    assert [summed_up.count(f"user: m{n}\n") for n in range(15)] == [1] * 15


@pytest.mark.parametrize("seed", range(4))
def test_a_chat_that_is_cut_off_at_any_event_comes_to_the_same_transcript(request_, seed):
    def script(request):
        chance = random.Random(f"{seed} {request.seat} {text_of(request).split('user: ')[-1][:2]}")
        other = "Billing" if request.seat == "Triage" else "Triage"
        if request.may_call and chance.random() < 0.4:
            return call("hand_off", to=other)
        return f"{request.seat} answers."

    def send_all(talk_of):
        return [talk_of().send(f"m{n}", key=str(n)).result for n in range(5)]

    options = {"protocol": Chat(keep=2, max_handoffs=2)}
    answers = send_all(lambda: request_(script, **options))
    whole = request_([], **options)
    for at in range(1, len(whole.events) + 1):
        run = whole.fork(at).run_id
        assert send_all(lambda run=run: request_(script, run_id=run, **options)) == answers, at
        cut = request_([], run_id=run, **options)
        assert said(cut) == said(whole) and cut.usage.calls == whole.usage.calls, at


@pytest.mark.parametrize(
    ("agents", "protocol", "message"),
    [
        ([Agent("A", handoffs=["Biling"]), Agent("Billing")], "chat", 'Did you mean "Billing"'),
        ([Agent("A", handoffs=["A"])], "chat", "cannot hand off to itself"),
        (desk(), "debate", "Set the protocol to `chat`"),
        ([Agent("A", memory="summary")], Chat(keep=5), "Raise `keep`"),
        ([Agent("A", {"generate": True})], "chat", "not generated"),
    ],
)
def test_seats_that_do_not_fit_are_refused(agents, protocol, message):
    with pytest.raises(InputError, match=message):
        Conversation(agents, "Hi", protocol=protocol, model=ScriptedModel([]))


def test_a_protocol_of_ones_own_can_listen(request_):
    async def reviewed(floor):
        while True:
            await floor.listen()
            await floor.ask("Ann", "Draft it.", audience=["Bo"])
            await floor.ask("Bo", "Send it.")

    agents = [Agent("Ann"), Agent("Bo")]
    results = [request_(babble, agents, protocol=reviewed).send(text) for text in "ab"]
    assert [(r.status, r.author, r.usage.calls) for r in results] == [
        ("finished", "Bo", 2),
        ("finished", "Bo", 4),
    ]
    assert request_([], agents, protocol=reviewed).replay() is None
