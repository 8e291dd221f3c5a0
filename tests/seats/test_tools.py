"""The tool loop."""

import asyncio
import base64
import threading
from pathlib import Path

import pytest
from fake_service import wire_server
from stagehand import babble, of_type, prompts_to, seats, speakers, talk_of, text_of

from folkmoot import Agent, Conversation, Image, InputError, Rounds
from folkmoot.core.model import ModelFault
from folkmoot.log.fork import forked
from folkmoot.log.prompt_index import PromptIndex
from folkmoot.store import open_store
from folkmoot.testing import ScriptedModel, call

PNG = b"\x89PNG\r\n\x1a\n" + bytes(20)


def add(a: int, b: int) -> int:
    """Add two numbers."""
    return a + b


def with_tools(script, *tools, **options):
    return talk_of(
        script, agents=[Agent("Ann", "Role of Ann.", tools=tools), *seats("Bo")], **options
    )


def counter(**options):
    def bump() -> int:
        """Count one more."""
        runs.append(1)
        return len(runs)

    runs = []
    return {"use": bump, **options}, runs


def test_a_seat_keeps_its_role_and_history_and_its_traffic_stays_its_own():
    script = {"Ann": [call("add", a=1200, b=34), "Done.", "Again."], "Bo": "Fine."}
    talk, model = with_tools(script, add)
    talk.add_message("EARLIER")
    talk.run(max_turns=3)
    first, second, bo, third = model.requests
    assert all(part in text_of(second) for part in ("Role of Ann.", "EARLIER", "1234"))
    assert (bo.tools, "1234" in text_of(bo)) == ((), False)
    assert third.turns[: len(second.turns)] == second.turns
    assert first.tools == third.tools
    index = PromptIndex(talk.events)
    assert [index.prompt_of(c) for c in of_type(talk, "call")] == [
        list(r.turns) for r in model.requests
    ]


def test_calls_run_at_once_and_are_answered_in_order():
    both = threading.Barrier(2, timeout=30)

    def plain() -> str:
        both.wait()
        return "first"

    async def awaited() -> str:
        await asyncio.to_thread(both.wait)
        return "second"

    talk, model = with_tools([(call("plain"), call("awaited")), "Done."], plain, awaited)
    talk.step()
    assert [turn.text for turn in model.requests[1].turns[-2:]] == ["first", "second"]


def test_every_fault_goes_back_to_the_model():
    def broken() -> str:
        raise KeyError("gone")

    async def slow() -> str:
        await asyncio.Event().wait()

    calls = call("broken"), call("slow"), call("add", a="x", b=1), call("ad")
    talk, model = with_tools([calls, "Sorry."], broken, {"use": slow, "timeout": 0.05}, add)
    assert talk.step().content == "Sorry."
    told = [turn.text for turn in model.requests[1].turns[-4:]]
    for text, part in zip(told, ("gone", "0.05 seconds", "a", 'Did you mean "add"'), strict=True):
        assert text.startswith("Error: ")
        assert part in text


def test_hand_offs_beside_a_call_are_each_answered_and_one_seat_speaks_next():
    reply = call("add", a=3, b=4), call("transfer_to_Bo"), call("transfer_to_Bo")
    script = {"Moderator": ["Ann", "Bo"], "Ann": [reply, "It is 7."], "Bo": "Yes."}
    talk, model = with_tools(
        script, add, protocol=Rounds(order="moderated", rounds=1, requests=False)
    )
    talk.run()
    *_, asked, one, two, three = model.requests[2].turns
    assert [turn.answers for turn in (one, two, three)] == [each.id for each in asked.calls]
    assert (one.text, speakers(talk)) == ("7", ["Ann", "Bo"])


def test_calls_a_turn_and_the_size_of_a_result_are_capped():
    def flood() -> str:
        runs.append(1)
        return "word " * 50_000

    runs = []
    script = {"Ann": lambda r: (call("flood"), call("flood")) if r.may_call else "Enough."}
    talk, model = with_tools(script, flood, limits={"tool_calls": 3, "tool_result": 100})
    assert (talk.step().content, len(runs)) == ("Enough.", 3)
    assert max(len(result.text) for result in of_type(talk, "tool")) < 400
    assert "was not run" in text_of(model.requests[-1])


def test_a_ballot_calls_no_tool_but_keeps_the_prefix():
    talk, model = with_tools("yes", add, protocol=lambda floor: floor.choose("Ann", ["yes", "no"]))
    assert talk.run().result == "yes"
    assert (len(model.requests[0].tools), model.requests[0].may_call) == (1, False)


@pytest.mark.parametrize("native", [True, False])
def test_no_budget_parts_a_call_from_its_result(native):
    def lookup(word: str) -> str:
        return f"{word} " * 60

    def answer(request):
        word = babble(request, 1) if not request.schema else str(len(text_of(request)))
        if native and request.turns[-1].role == "user":
            return call("lookup", word=word), call("lookup", word="b")
        if request.schema and "The result:" not in request.turns[-1].parts[-2]:
            return {"call": {"tool": "lookup", "arguments": {"word": word}}}
        return {"call": {"tool": "none"}} if request.schema else babble(request)

    for context in range(450, 1100, 35):
        model = ScriptedModel({"Ann": answer, "Bo": babble}, tools=native)
        talk, _ = with_tools(model, lookup, limits={"context": context})
        assert len(talk.run(max_turns=16).messages) == 16
        assert of_type(talk, "cut")
        assert max(event.size for event in of_type(talk, "call")) <= context
        for request in model.requests:
            asked = [each.id for turn in request.turns for each in turn.calls]
            assert asked == [turn.answers for turn in request.turns if turn.role == "tool"]


def test_a_model_without_native_calls_uses_typed_answers():
    wanted = {"call": {"tool": "add", "arguments": {"a": 1200, "b": 34}}}
    model = ScriptedModel([wanted, wanted, "It is 1234."], tools=False)
    talk, _ = with_tools(model, add)
    assert talk.step().content == "It is 1234."
    assert "- add: Add two numbers.\n  a (integer)\n" in model.requests[0].turns[0].text
    assert [turn.role for turn in model.requests[-1].turns] == ["system", "user"]
    assert '{"a": 1200, "b": 34}. The result:\n> 1234' in text_of(model.requests[-1])
    assert not any(request.tools for request in model.requests)


@pytest.mark.parametrize(
    ("flags", "options", "used"),
    [
        (["--call-tools"], {}, True),
        ([], {"tools": False}, True),
        (["--prose-only"], {"tools": False}, False),
    ],
)
def test_a_strict_server_accepts_every_request(flags, options, used):
    with wire_server("--strict", *flags) as url:
        model = {"name": "compatible:wire", "base_url": str(url), **options}
        limits, protocol = {"context": 900, "tool_calls": 2}, Rounds(rounds=6, max_words=20)
        talk = Conversation(
            seats("A", "B", tools=[add]), "Sums", model=model, limits=limits, protocol=protocol
        )
        assert len(talk.run().messages) == 12
        assert url.stats()["requests"] == url.stats()["answered"]
    assert bool(of_type(talk, "tool")) == used
    assert talk.replay() is None


def test_two_approvals_answered_in_reverse_reach_the_right_calls(tmp_path):
    def pay(whom: str) -> str:
        paid.append(whom)
        return "Paid."

    def opened():
        script = (
            [(call("pay", whom="Al"), call("bump"), call("pay", whom="Zoe"))]
            if first
            else ["Done."]
        )
        options = {"store": tmp_path / "r.db", "run_id": "r"}
        return with_tools(script, {"use": pay, "approval": True}, bump, **options)

    (bump, runs), paid, first = counter(), [], True
    talk, _ = opened()
    assert talk.run(max_turns=1).status == "waiting"
    al, zoe = talk.questions
    assert ("Al" in al.cue, "Zoe" in zoe.cue, paid) == (True, True, [])
    first = False
    talk, model = opened()
    talk.answer("yes", question=zoe.seq)
    assert talk.run(max_turns=1).status == "waiting"
    talk.answer("No, too much.", question=al.seq)
    assert talk.step().content == "Done."
    assert (paid, runs) == (["Zoe"], [1])
    assert "They said: No, too much." in model.requests[0].turns[-3].text


@pytest.mark.parametrize("idempotent", [False, True])
def test_a_tool_in_doubt_reruns_only_if_it_is_idempotent(idempotent, tmp_path):
    (bump, runs), store = counter(idempotent=idempotent), open_store(tmp_path / "r.db")
    whole, _ = with_tools([call("bump"), "Done."], bump)
    whole.step()
    at = of_type(whole, "intent")[0].seq
    store.append(forked(whole.events, at, "killed")[:at])
    talk, model = with_tools(["Done."], bump, store=store.path, run_id="killed")
    if not idempotent:
        assert talk.run().status == "waiting"
        talk.answer("41")
    assert talk.step().content == "Done."
    assert (len(runs), model.requests[0].turns[-1].text) == ((2, "2") if idempotent else (1, "41"))


@pytest.mark.parametrize("fault", ["", ModelFault("passing", "503"), ModelFault("lasting", "401")])
def test_a_tool_that_has_run_stays_run_when_its_turn_fails(fault):
    bump, runs = counter()
    talk, _ = talk_of([call("bump"), fault, "Done."], agents=[Agent("Ann", tools=[bump])])
    assert talk.run().status == "failed"
    assert (talk.step().content, runs) == ("Done.", [1])


async def test_an_interrupt_lets_a_running_tool_end():
    started, release = threading.Event(), threading.Event()

    def send() -> str:
        started.set()
        release.wait(30)
        return "Sent."

    talk, _ = with_tools([call("send"), "Done."], send)
    running = asyncio.create_task(talk.arun())
    await asyncio.to_thread(started.wait)
    running.cancel()
    await asyncio.sleep(0.05)
    release.set()
    await asyncio.wait([running])
    assert [event.type for event in talk.events[-2:]] == ["tool", "end"]
    assert (await talk.astep()).content == "Done."


def test_a_fork_writes_to_a_copy_of_the_workspace(tmp_path):
    def note(text: str, workspace: Path) -> str:
        with (workspace / "notes.txt").open("a") as file:
            file.write(text)
        return "Noted."

    script = {"Ann": [call("note", text="a"), "One.", call("note", text="b"), "Two."], "Bo": "Yes."}
    talk, _ = with_tools(script, note, workspace=tmp_path / "work", store=tmp_path / "r.db")
    talk.run(max_turns=2)
    fork = talk.fork(len(talk.events))
    fork.step()
    assert [(t.workspace / "notes.txt").read_text() for t in (talk, fork)] == ["a", "ab"]


def test_a_python_agents_model_has_its_tools():
    class Loud(Agent):
        def reply(self, messages):
            return self.generate().upper()

    talk, _ = talk_of([call("add", a=1, b=2), "three"], agents=[Loud("Ann", tools=[add])])
    assert (talk.step().content, of_type(talk, "tool")[0].text) == ("THREE", "3")


def test_bad_tools_are_named():
    with pytest.raises(InputError, match='"calculator"') as error:
        with_tools([], add, "calculater")
    assert error.value.path[:4] == ("agents", 0, "tools", 1)
    assert 'Two tools are called "add"' in with_tools([], add, {"use": add})[0].run().reason


def test_a_generated_persona_knows_its_tools():
    agents = [Agent("Ann", {"generate": True}, tools=["calculator"])]
    talk, model = talk_of(["You count.", "Two."], agents=agents)
    assert talk.step().content == "Two."
    assert "calculator" in text_of(model.requests[0])


def test_pictures_go_to_models_that_take_them_and_the_others_get_a_note(tmp_path):
    def snap() -> Image:
        return Image("image/png", base64.b64encode(PNG).decode())

    def look(request):
        return (
            call("snap")
            if len(request.turns) == 2 and "left out" not in text_of(request)
            else babble(request)
        )

    (tmp_path / "图.png").write_bytes(PNG)
    seeing, blind = ScriptedModel(look, images=True), ScriptedModel(look)
    agents = [Agent("Ann", model=seeing, tools=[snap]), Agent("Bo", model=blind, tools=[snap])]
    talk = Conversation(
        agents, "What is this?", images=[tmp_path / "图.png"], limits={"context": 1400}
    )
    talk.run(max_turns=60)
    assert len(seeing.requests[1].turns[-1].images) == 1
    assert all([image.name for image in r.turns[1].images] == ["图.png"] for r in seeing.requests)
    assert any(cut.seat == "Ann" for cut in of_type(talk, "cut"))
    assert not any(turn.images for request in blind.requests for turn in request.turns)
    assert prompts_to(blind, "Bo")[1].count("you cannot see") == 2
    with pytest.raises(InputError, match="PNG, JPEG"):
        Conversation(agents, "What is this?", images=[__file__])


@pytest.mark.parametrize(
    "calls", [(call("add", a="9" * 15_000, b=1),), (call("add", a=1, b=2),) * 60]
)
def test_calls_that_are_too_long_to_show_again_do_not_stop_the_run(calls):
    talk, _ = with_tools([calls, "Done."], add, limits={"context": 500})
    assert talk.step().content == "Done."
    assert of_type(talk, "call")[-1].size <= 500
