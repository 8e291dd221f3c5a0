"""The operations that a protocol has."""

import asyncio
from contextlib import suppress
from dataclasses import dataclass

import pytest
from stagehand import babble, jittery, of_type, prompts_to, said, speakers, talk_of, text_of

from folkmoot import Agent, InputError, Pass, Rounds, RunError
from folkmoot.log.queries import known_to


@dataclass
class Bid:
    price: int
    firm: bool


def test_the_documented_design_review():
    async def design_review(floor):
        draft = await floor.ask("Author", "Propose a design.")
        for _ in range(3):
            await floor.ask_all(["Security", "Operations"], "What would break?")
            if (await floor.vote(["accept", "revise"])).winner == "accept":
                break
            draft = await floor.ask("Author", "Revise the design.") or draft
        return draft.content

    script = {
        "Author": ["v1", "revise", "v2", "accept"],
        "Security": ["Leaks.", "revise", "Fine.", "accept"],
        "Operations": ["Slow.", "accept", "Fine.", "accept"],
    }
    talk, _ = talk_of(script, *script, protocol=design_review)
    assert talk.run().result == "v2"
    assert [tally.counts["accept"] for tally in of_type(talk, "tally")] == [1, 3]


def test_a_simultaneous_round_is_blind_at_once_and_in_seat_order():
    names, everyone = list("VWXYZ"), asyncio.Barrier(5)

    async def answer(request):
        await asyncio.wait_for(everyone.wait(), 30)
        await asyncio.sleep(0.005 * (5 - names.index(request.seat)))
        return f"ANSWER-{request.seat}-{len(request.turns)}"

    talk, model = talk_of(answer, *names, protocol=Rounds(rounds=2, order="concurrent"))
    talk.run()
    assert speakers(talk) == [m.speaker for m in of_type(talk, "message")] == names * 2
    assert not any("ANSWER" in text_of(request) for request in model.requests[:5])
    assert all(text_of(r).count("-2") == 5 and "-4" not in text_of(r) for r in model.requests[5:])


def test_concurrency_is_limited():
    open_calls, peak = [], []

    async def answer(request):
        open_calls.append(1)
        await asyncio.sleep(0.002)
        peak.append(len(open_calls))
        open_calls.pop()
        return "Here."

    protocol = Rounds(rounds=1, order="concurrent")
    talk_of(answer, *"ABCDEFG", protocol=protocol, limits={"concurrency": 3})[0].run()
    assert (len(peak), max(peak)) == (7, 3)


@pytest.mark.parametrize(
    ("replies", "data"),
    [
        (['{"price": 3, "firm": true}'], {"price": 3, "firm": True}),
        (['Sure!\n```json\n{"Price": "3", "firm": "no"}\n```'], {"price": 3, "firm": False}),
        (
            ['<think>{"price": 9, "firm": true}</think>{"price": 1, "firm": true}'],
            {"price": 1, "firm": True},
        ),
        (
            [
                'As in {"price": 9, "firm": true}: {"price": 1, "firm": true}',
                '{"price": 1, "firm": true}',
            ],
            {"price": 1, "firm": True},
        ),
        (["", '{"price": 3}', '{"price": 4, "firm": false}'], {"price": 4, "firm": False}),
        (['{"price": 3, "fi', '{"price": NaN, "firm": true}', "{" * 9000], None),
    ],
)
def test_a_typed_answer_is_repaired_within_bounds_and_else_abstains(replies, data):
    async def protocol(floor):
        await floor.ask("Ann")
        answer = await floor.ask("Ann", "Bid.", schema=Bid)
        return answer.data if answer else "abstained"

    talk, model = talk_of(["Hello.", *replies], "Ann", protocol=protocol)
    result = talk.run()
    assert (result.status, result.result) == ("finished", data or "abstained")
    assert len(model.requests) == talk.usage.calls == 1 + len(replies)
    assert [event.cause for event in of_type(talk, "pass")] == ([] if data else ["unreadable"])


def test_a_bare_type_comes_back_bare():
    async def protocol(floor):
        return [(await floor.ask("Ann", schema=kind)).data for kind in (int, list[Bid])]

    talk, _ = talk_of(["42", {"answer": [{"price": 1, "firm": True}]}], protocol=protocol)
    assert talk.run().result == [42, [{"price": 1, "firm": True}]]


def test_a_question_off_the_record_leaves_no_trace():
    async def protocol(floor):
        await floor.ask("Ann", "Speak.")
        await floor.ask("Ann", "ASIDE?", remember=False)
        await floor.ask_all(["Ann", "Bo"])

    talk, model = talk_of(["one", "WHISPER", "two", "three"], protocol=protocol)
    assert len(talk.run(max_turns=3).messages) == 3
    assert model.requests[1].turns[:3] == model.requests[2].turns[:3]
    assert not any("ASIDE" in text_of(r) or "WHISPER" in text_of(r) for r in model.requests[2:])


def test_a_whisper_reaches_its_audience_only():
    async def protocol(floor):
        await floor.ask("Ann")
        await floor.ask("Ann", "CUE", audience=["Bo"])
        await floor.tell("NOTE", audience=["Bo"])
        await floor.ask_all()
        return floor.messages[1]

    talk, model = talk_of(
        {"Ann": ["Hi.", "MARKER", "Bye."], "Bo": "B.", "Cy": "C."}, protocol=protocol
    )
    talk.run()
    assert "Ann: MARKER" in prompts_to(model, "Bo")[0]
    assert "only these people hear you: Bo" in prompts_to(model, "Ann")[1]
    assert "everyone hears you" in prompts_to(model, "Ann")[2]
    seen = prompts_to(model, "Cy")[0] + repr(list(known_to("Cy", talk.events)))
    assert not any(secret in seen for secret in ("MARKER", "CUE", "NOTE"))


def test_groups_hear_and_know_only_their_own():
    protocol = Rounds(rounds=2, visibility={"type": "groups", "size": 2})
    talk, model = talk_of(babble, "Ann", "Bo", "Cy", "Di", protocol=protocol)
    talk.run()
    assert "Di: " in prompts_to(model, "Cy")[1]
    assert not any(name in prompts_to(model, "Cy")[1] for name in ("Ann", "Bo"))


def test_branches_are_blind_to_each_other_and_merge_in_order():
    async def protocol(floor):
        async def branch(name, floor):
            await floor.update({"last": name, name: floor.random.random()})
            await floor.ask("Ann", f"About {name}.")
            await floor.ask("Bo", f"More on {name}.")
            return sorted(floor.state)

        seen = await floor.parallel(lambda f: branch("tea", f), lambda f: branch("ale", f))
        await floor.ask("Ann", "Sum up.")
        return [seen, floor.state]

    runs = [talk_of(jittery(seed), protocol=protocol, seed=1) for seed in range(8)]
    results = [talk.run().result for talk, _ in runs]
    assert all(said(talk) == said(runs[0][0]) for talk, _ in runs)
    assert all(talk.messages == of_type(talk, "message") for talk, _ in runs)
    seen, state = results[0]
    assert seen == [["last", "tea"], ["ale", "last"]]
    assert state["last"] == "ale"
    assert state["tea"] != state["ale"]
    prompts = prompts_to(runs[0][1], "Ann")
    assert not any("About tea" in p and "About ale" in p for p in prompts[:2])
    assert prompts[2].index("About tea") < prompts[2].index("About ale")


def test_an_error_in_a_branch_is_raised_after_the_others_finish():
    async def protocol(floor):
        async def broken(floor):
            raise KeyError("mine")

        await floor.parallel(broken, lambda floor: floor.ask("Bo"))

    talk, _ = talk_of(babble, protocol=protocol)
    with pytest.raises(KeyError):
        talk.run()
    assert speakers(talk) == ["Bo"]
    assert "KeyError: 'mine' (test_floor.py" in of_type(talk, "end")[0].reason


def test_a_floor_cannot_be_used_from_another_task():
    async def protocol(floor):
        await asyncio.gather(floor.ask("Ann"))

    with pytest.raises(RunError, match="use ask_all or parallel"):
        talk_of(babble, protocol=protocol)[0].run()


def test_the_state_changes_only_by_update():
    async def protocol(floor):
        await floor.update({"a": {"x": 1, "y": 2}, "b": 1})
        floor.state["a"]["x"] = 99
        await floor.update({"a": {"y": None}})
        return floor.state

    assert talk_of([], protocol=protocol)[0].run().result == {"a": {"x": 1}, "b": 1}


def test_a_protocol_cannot_catch_a_limit_and_keeps_its_partial_result():
    async def protocol(floor):
        floor.set_result({"so far": (await floor.ask("Ann")).content})
        try:
            await floor.ask("Bo")
        except BaseException:
            floor.set_result("caught")

    talk, _ = talk_of(["one"], protocol=protocol, limits={"turns": 1})
    result = talk.run()
    assert (result.status, result.result) == ("limit", {"so far": "one"})


def test_exhibits_are_shortened_evenly_with_a_notice():
    exhibits = [f"HEAD-{n} " + "filler " * 400 for n in range(4)] + ["SHORT and whole."]
    talk, model = talk_of(
        babble,
        protocol=lambda floor: floor.ask("Ann", "Judge.", exhibits=exhibits),
        limits={"context": 900},
    )
    talk.run()
    prompt = text_of(model.requests[0])
    assert all(f"HEAD-{n}" in prompt for n in range(4))
    assert "SHORT and whole." in prompt
    assert "shortened evenly" in prompt
    assert of_type(talk, "call")[0].size <= 900


@pytest.mark.parametrize(
    ("protocol", "complaint"),
    [
        (lambda floor: floor.ask("Anne"), 'Did you mean "Ann"'),
        (lambda floor: floor.ask_all(["Ann", "Ann"]), "only once"),
        (lambda floor: floor.ask("Ann", schema={"type": "wrong"}), "not a valid JSON Schema"),
        (lambda floor: floor.ask("Ann", schema={"$ref": "other.json"}), "only point inside"),
        (lambda floor: floor.vote(["a", "a"]), "different texts"),
        (lambda floor: floor.vote(["a"], method="bord"), 'Did you mean "borda"'),
        (lambda floor: floor.update({"a": object()}), "only JSON"),
    ],
)
def test_a_protocols_mistakes_are_named(protocol, complaint):
    talk, model = talk_of(babble, protocol=protocol)
    with pytest.raises(InputError, match=complaint):
        talk.run()
    assert not model.requests


@pytest.mark.parametrize("seed", range(4))
def test_the_last_turns_go_to_branches_in_their_order(seed):
    async def protocol(floor):
        async def branch(seat, floor):
            for _ in range(3):
                await floor.ask(seat)

        await floor.parallel(lambda f: branch("Ann", f), lambda f: branch("Bo", f))

    talk, _ = talk_of(jittery(seed), protocol=protocol)
    assert [len(talk.run(max_turns=1).messages) for _ in range(6)] == [1, 2, 3, 4, 5, 6]
    talk, model = talk_of(jittery(seed), protocol=protocol, limits={"turns": 4})
    assert len(talk.run().messages) == len(model.requests) == 4


def test_an_edit_can_turn_an_answer_into_a_pass_with_its_own_reason():
    async def protocol(floor):
        refusal = Pass(seat="Ann", cause="unreadable", reason="It has no Action line.")
        await floor.ask("Ann", edit=lambda _: refusal)

    talk, _ = talk_of("Hello.", "Ann", protocol=protocol)
    assert talk.run().messages == []
    [passed] = of_type(talk, "pass")
    assert (passed.cause, passed.prose) == ("unreadable", "Hello.")
    assert passed.reason == "It has no Action line."


def test_a_protocols_timeout_holds_though_the_agent_swallows_it():
    class Stubborn(Agent):
        async def reply(self, messages):
            with suppress(asyncio.CancelledError):
                await asyncio.Event().wait()
            return "Too late."

    async def protocol(floor):
        try:
            async with asyncio.timeout(0.01):
                await floor.ask("Ann")
        except TimeoutError:
            return "timed out"

    result = talk_of([], agents=[Stubborn("Ann")], protocol=protocol)[0].run()
    assert (result.result, result.messages) == ("timed out", [])


def test_a_situation_is_in_one_prompt_only_and_a_fork_has_the_same_prompts():
    async def protocol(floor):
        for day in ("Monday", "Tuesday"):
            await floor.ask_all(["Ann", "Bo"], "Act.", situation={"Ann": f"It is {day}."})

    talk, model = talk_of(babble, protocol=protocol)
    talk.run()
    first, second = prompts_to(model, "Ann")
    assert "Monday" in first and "Tuesday" in second and "Monday" not in second
    assert second.count("Act.") == 2 and "It is" not in "".join(prompts_to(model, "Bo"))
    assert talk.replay() is None
