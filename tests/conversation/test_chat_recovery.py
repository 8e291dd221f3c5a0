"""A chat's request that is left open: nothing is done twice, and each key keeps its own answer."""

import asyncio

import pytest
from fake_service import FakeService, Say
from stagehand import of_type, text_of

from folkmoot import Agent, Chat, Conversation, InputError
from folkmoot.core.model import ModelFault
from folkmoot.testing import ScriptedModel, call

ONCE = {"type": "rounds", "rounds": 1}


@pytest.fixture
def chat(tmp_path):
    def opened(script, *agents, **options):
        options = {"protocol": "chat", "store": tmp_path / "runs.db", "run_id": "c"} | options
        model = script if isinstance(script, dict) and "name" in script else ScriptedModel(script)
        return Conversation(agents, "A clinic", model=model, **options)

    return opened


@pytest.fixture
def book():
    def book() -> str:
        book.made += 1
        return "Booking 7."

    book.made = 0
    return book


def booking(request):
    """Books unless its prompt shows that this has been done."""
    known = "Booking 7" in text_of(request) or "book(" in text_of(request)
    return "Booked." if known else call(request.tools[0].name)


def test_a_refusal_holds_though_the_tool_no_longer_needs_approval(chat, book):
    careful = Agent("Ann", tools=[{"use": book, "approval": True}])
    assert chat([call("book")], careful).send("Book", key="k").status == "waiting"
    chat([], careful).answer("no")
    assert (
        chat(["Very well."], Agent("Ann", tools=[book])).send("Book", key="k").status == "finished"
    )
    assert book.made == 0


@pytest.mark.parametrize(("seat", "tool"), [("Bo", "book"), ("Ann", "reserve")])
async def test_a_tool_that_was_cut_off_is_asked_about_after_a_renaming(chat, book, seat, tool):
    talk = chat(booking, Agent("Ann", tools=[book]))
    await talk.asend("Book", key="k")
    # As if the process had been killed inside the tool.
    store, cut = talk._held.store, talk.events[: of_type(talk, "intent")[0].seq]
    store.delete("c")
    store.append(cut)
    renamed = Agent(seat, tools=[{"use": book, "name": tool}])
    talk = chat(booking, renamed)
    assert (await talk.asend("Book", key="k")).status == "waiting"
    assert [question.kind for question in talk.questions] == ["doubt"]
    chat([], renamed).answer("Booking 7.")
    result = await chat(booking, renamed).asend("Book", key="k")
    assert (result.result, book.made) == ("Booked.", 1)


@pytest.mark.parametrize("fault", [ConnectionError("Down."), ""], ids=["outage", "empty"])
@pytest.mark.parametrize(
    ("later", "text"),
    [
        (lambda tool: Agent("Team", agents=[Agent("Ida", tools=[tool])], protocol=ONCE), "Hello?"),
        (lambda t: Agent("Team", agents=[Agent("Jo", tools=[t])], protocol=ONCE), "Book"),
        (lambda tool: Agent("Bo", tools=[tool]), "Book"),
    ],
    ids=["a new message", "another member", "another seat"],
)
def test_what_a_team_has_done_is_not_done_again(chat, book, later, text, fault):
    def failing_after_the_tool(request):
        return fault if "Booking 7" in text_of(request) else booking(request)

    team = Agent("Team", agents=[Agent("Ida", tools=[book])], protocol=ONCE)
    assert chat(failing_after_the_tool, team).send("Book").status == "failed"
    result = (talk := chat(booking, later(book))).send(text)
    assert (result.result, book.made) == ("Booked.", 1)
    assert not of_type(talk, "recap")[-1].withheld


def test_each_key_gets_its_own_answer_when_messages_wait_behind_an_approval(chat, book):
    def script(request):
        return "Parking is free." if "Parking?" in text_of(request) else booking(request)

    seat = Agent("Ann", tools=[{"use": book, "approval": True}])
    sent = [("Book", "1"), ("Parking?", "2")]
    waiting = [chat(script, seat).send(text, key=key) for text, key in sent]
    assert [message.content for message in waiting[1].messages] == ["Book", "Parking?"]
    chat([], seat).answer("yes")
    answers = [chat(script, seat).send(text, key=key).result for text, key in sent * 2]
    assert answers == ["Booked.", "Parking is free."] * 2 and book.made == 1


@pytest.mark.parametrize("keep", [1, 200])
def test_a_message_that_a_filter_refuses_is_left_out_of_later_prompts(chat, keep):
    def script(request):
        return ModelFault("refused", "Filtered.") if "RUDE" in text_of(request) else "Fine."

    texts = ["Hi", "RUDE", "Sorry", "RUDE again", *"abc"]
    results = [chat(script, Agent("Ann"), protocol=Chat(keep=keep)).send(t, key=t) for t in texts]
    assert [r.status == "finished" for r in results] == ["RUDE" not in text for text in texts]
    assert [m.content for m in results[-1].messages if m.speaker == "user"] == texts
    with pytest.raises(InputError, match="refused this message"):
        chat(script, Agent("Ann"), protocol=Chat(keep=keep)).send("RUDE", key="RUDE")


DESK = Agent("Desk", handoffs="Doctor"), Agent("Doctor", human=True)


def escalate(chat):
    assert (
        chat([call("hand_off", to="Doctor")], *DESK).send("It hurts", key="1").status == "waiting"
    )


def test_a_persons_answer_is_said_though_their_seat_is_gone(chat):
    escalate(chat)
    chat([], *DESK).answer("Go to hospital.")
    result = chat([], Agent("Desk")).send("It hurts", key="1")
    assert (result.status, result.author, result.result) == (
        "finished",
        "Doctor",
        "Go to hospital.",
    )


def test_a_persons_answer_belongs_to_its_key_though_they_are_asked_more(chat):
    escalate(chat)
    chat([], *DESK).send("Hello?", key="2")
    (talk := chat([], *DESK)).answer("Go to hospital.")
    assert talk.run().status == "waiting"
    result = chat([], *DESK).send("It hurts", key="1")
    assert (result.status, result.result) == ("finished", "Go to hospital.")


def test_the_floor_can_be_taken_back_from_a_person_who_does_not_answer(chat):
    escalate(chat)
    talk = chat(["I will help."], *DESK)
    with pytest.raises(InputError, match='no seat "Nobody"'):
        talk.update({"floor": "Nobody"})
    talk.update({"floor": "Desk"})
    assert talk.run().result == "I will help." and not talk.questions


async def test_streams_that_break_off_count_against_the_budget(chat):
    with FakeService(Say("word " * 400, cut=True)) as service:
        ends = []
        for n in range(12):
            talk = chat(service.spec(retries=0), Agent("Ann"), limits={"tokens": 3000})
            ends.append([event async for event in talk.send_stream(f"m{n}")][-1])
    assert ends[-1].status == "limit" and 1 < len(service.requests) < 12


def test_a_call_that_timed_out_is_not_made_again_in_that_turn(chat):
    begun = []

    async def slow() -> str:
        begun.append(1)
        await asyncio.Event().wait()

    seat = Agent("Ann", tools=[{"use": slow, "timeout": 0.01}])
    (talk := chat([call("slow"), call("slow"), "It may be booked."], seat)).send("Book")
    assert begun == [1] and all("may still take effect" in e.text for e in of_type(talk, "tool"))
