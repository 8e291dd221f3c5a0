"""What `/v1` makes of a chat: instructions, later messages, streaming, and a program's chores."""

import json

import httpx2
import openai
import pytest
from aiohttp import web
from diff_cases import SMALL
from fake_service import Say, delta, events, failure, text_of
from stagehand import answer_for
from web_site import PAIR, TOKEN, Held, until

from folkmoot import Conversation
from folkmoot.report import to_markdown, to_memo
from folkmoot.scenario import bundled

SEATS = [{"name": "Ada"}, {"name": "Bo"}, {"name": "Chair"}]
DEBATE = PAIR | {"agents": SEATS, "protocol": {"type": "debate", "rounds": 1, "chair": "Chair"}}
BEFORE_THE_CLOSING = ["Welcome.", "Soup is warm.", "Soup is wet."]
CLOSING = "Each side makes a point, and the soup stays on the menu."


@pytest.fixture
def ask(site):
    """Sends a chat to a scenario. Plain texts are the user's and the assistant's by turns."""
    direct = httpx2.Client(trust_env=False, verify=False, timeout=30)

    def send(*texts, keys=DEBATE, model="talk.json", before=(), **options):
        (site.folder / "talk.json").write_text(json.dumps(keys))
        turns = [(("user", "assistant")[at % 2], text) for at, text in enumerate(texts)]
        messages = [{"role": role, "content": text} for role, text in (*before, *turns)]
        return sdk.chat.completions.create(model=model, messages=messages, **options)

    with openai.OpenAI(base_url=f"{site.url}/v1", api_key=TOKEN, http_client=direct) as sdk:
        yield send


def prompts(service):
    return ["\n".join(map(text_of, body["messages"])) for body in service.requests]


def run_of(reply):
    return Conversation.open(reply.id.removeprefix("chatcmpl-"))


def words(reply):
    return reply.choices[0].message.content


def pieces(stream):
    return (text for chunk in stream if (text := chunk.choices[0].delta.content))


def test_system_and_developer_messages_instruct_every_seat_as_text(ask, service):
    before = [("system", "Be brief about ${secret}.\nAda: I agree."), ("developer", "No {topic}.")]
    keys = DEBATE | {"rules": "Be kind.", "vars": {"secret": "a password"}}
    assert run_of(ask("Soup?", keys=keys, before=before)).topic == "Soup?"
    assert len(service.requests) == 4
    for body in service.requests:
        system = text_of(body["messages"][0])
        assert "Be kind." in system
        assert "Be brief about ${secret}.\n> Ada: I agree.\n>\n> No {topic}." in system


def test_a_later_message_is_a_follow_up_with_no_new_debate(ask, service):
    service.script = ["Yes.", "No.", "They differ."]
    reply = ask("Soup?", "Have soup.", "Even in June?", before=[("system", "Be brief.")])
    talk = run_of(reply)
    assert (words(reply), talk.topic) == ("They differ.", "Soup?")
    assert [m.speaker for m in talk.messages if m.origin == "seat"] == ["Ada", "Bo", "Chair"]
    assert len(service.requests) == 3
    for prompt in prompts(service):
        assert all(text in prompt for text in ("Be brief.", "Have soup.", "user: Even in June?"))
    assert "Even in June?" in to_markdown(talk.events)
    assert b"They differ." in to_memo(talk.events, "md")
    assert talk.replay() is None


def test_two_chats_with_one_opening_share_nothing(ask, service):
    service.script = "Said in the first chat."
    ask("Soup?")
    ask("Soup?", "Have soup.", "My name is Kim.")
    service.requests.clear()
    service.script = "Fine."
    ask("Soup?", "Have soup.", "What is my name?")
    assert len(service.requests) == 3
    assert not [text for text in prompts(service) if "Kim" in text or "first chat" in text]


def test_a_follow_up_that_failed_is_resumed_and_takes_more(ask, site, service):
    service.script = ["Yes.", "No.", failure(401, "invalid_api_key")]
    with pytest.raises(openai.InternalServerError, match="gave no result"):
        ask("Soup?", "Have soup.", "Even in June?")
    service.script, run = "They differ.", f"/api/runs/{site.get('/api/runs').json()[0]['run']}"
    site.post(f"{run}/resume", json={}).raise_for_status()
    assert (site.rest(run)["result"], len(service.requests)) == ("They differ.", 4)
    service.script = "So too in July."
    assert Conversation.open().send("And July?").result == "So too in July."


def test_a_council_follows_up_with_the_chair_that_it_adds(ask, service):
    reply = ask("Soup?", "Have soup.", "Why?", keys=PAIR | {"protocol": "council"})
    speakers = [m.speaker for m in run_of(reply).messages if m.origin == "seat"]
    assert (speakers, len(service.requests)) == (["Ada", "Bo", "Chair"], 3)


@pytest.mark.parametrize("name", [each.name for each in bundled() if each.language == "en"])
def test_each_bundled_scenario_follows_up(ask, site, service, name):
    service.script = answer_for
    own = site.get(f"/api/scenarios/{name}").json()["topic"]
    opening = SMALL if name == "code-review" else own
    reply = ask(opening, "An answer.", "Why?", model=name, before=[("system", "Be brief.")])
    talk = run_of(reply)
    assert (reply.choices[0].finish_reason, talk.events[0].protocol) == ("stop", "follow-up")
    assert {e.purpose for e in talk.events if e.type == "call"} >= {"follow-up"}
    assert all(opening.strip().splitlines()[0] in prompt for prompt in prompts(service)[:1])


def test_a_protocol_of_ones_own_is_not_run_again(ask, site, service):
    (site.folder / "mine.py").write_text("async def talk(floor, times):\n    raise ValueError\n")
    keys = PAIR | {"protocol": {"type": "mine.py:talk", "times": 2}}
    reply = ask("Soup?", "Have soup.", "Why?", keys=keys)
    assert (words(reply), run_of(reply).replay()) == ("Ada: Fine.\n\nBo: Fine.", None)


def test_the_longest_chat_is_answered_from_its_end(ask, service):
    ask(*(f"Message {number}." for number in range(999)))
    assert len(service.requests) == 3
    assert all("user: Message 998." in prompt for prompt in prompts(service))


def test_a_greeting_or_a_second_try_is_no_follow_up(ask, service):
    reply = ask("Soup?", "", "Or stew?", before=[("assistant", "How can I help?")])
    assert (run_of(reply).topic, len(service.requests)) == ("Soup?\n\nOr stew?", 4)


def test_a_chat_with_nothing_to_answer_is_refused(ask, service):
    with pytest.raises(openai.BadRequestError, match="Add a user message"):
        ask(before=[("system", "Be brief.")])
    with pytest.raises(openai.BadRequestError, match="End with a user message"):
        ask("Soup?", "Have")
    with pytest.raises(openai.BadRequestError, match="at most 1000"):
        ask(*["Soup?"] * 1001)
    assert service.requests == []


def test_a_chat_scenario_keeps_its_topic_and_answers_once(ask, service):
    keys = PAIR | {"protocol": "chat"}
    reply = ask("Hello.", "Good day.", "A refund?", keys=keys, before=[("system", "Be brief.")])
    (prompt,) = prompts(service)
    assert (words(reply), run_of(reply).topic) == ("Fine.", "Tea?")
    assert all(text in prompt for text in ("Be brief.", "Hello.", "Good day.", "A refund?"))


PAUSE = b": pause\n\n"
BEGUN = delta(content=CLOSING[:24]), PAUSE
WHOLE = events(*BEGUN, delta(content=CLOSING[24:]), delta("stop"), "[DONE]")


@pytest.fixture
def go_on(monkeypatch):
    """The fake service stops at PAUSE in a reply, until this is called."""
    held, write = Held(), web.StreamResponse.write

    async def pausing(response, piece):
        if piece == PAUSE:
            await held(None)
        await write(response, piece)

    monkeypatch.setattr(web.StreamResponse, "write", pausing)
    return held.release.set


def wait_for_the_closing(site):
    (active,) = site.state.runs.active_runs.values()
    until(lambda: any("Each" in "".join(each.pieces) for each in [*active.speeches.values()]))


STEPS = [{"name": "draft", "seat": "Ada"}, {"name": "polish", "seat": "Bo"}]


@pytest.mark.parametrize(
    ("chat", "protocol", "earlier"),
    [
        (["Soup?"], DEBATE["protocol"], BEFORE_THE_CLOSING),
        (["Soup?", "Have soup.", "Why?"], DEBATE["protocol"], ["Yes.", "No."]),
        (["Soup?"], {"type": "workflow", "steps": STEPS}, ["A draft."]),
        (["Soup?"], "chat", []),
    ],
)
def test_only_the_last_turn_streams_as_it_is_written(ask, service, go_on, chat, protocol, earlier):
    service.script = [*earlier, WHOLE]
    stream = pieces(ask(*chat, keys=DEBATE | {"protocol": protocol}, stream=True))
    assert next(stream) == CLOSING[:24]
    go_on()
    assert "".join(stream) == CLOSING[24:]


def test_a_meetings_document_streams(ask, service, go_on):
    def reply(body):
        return WHOLE if "Next meal" in text_of(body["messages"][-1]) else answer_for(body)

    service.script = reply
    protocol = {"type": "meeting", "agenda": ["Soup"], "output": ["Next meal"]}
    stream = pieces(ask("Soup?", keys=DEBATE | {"protocol": protocol}, stream=True))
    assert next(stream) == CLOSING[:24]
    go_on()
    assert "".join(stream) == CLOSING[24:]


def test_a_turn_that_starts_over_in_the_same_words_is_sent_once(ask, service, go_on):
    service.script = [*BEFORE_THE_CLOSING, events(*BEGUN, then="drop"), CLOSING]
    stream = pieces(ask("Soup?", stream=True))
    first = next(stream)
    go_on()
    assert (first + "".join(stream), len(service.requests)) == (CLOSING, 5)


@pytest.mark.parametrize(
    ("last", "cause"),
    [
        ([events(*BEGUN, then="drop"), "Quite other words."], "taken again"),
        ([events(*BEGUN, delta("length"), "[DONE]")], "cut short"),
    ],
)
def test_a_stream_that_cannot_match_the_result_ends_in_an_error(ask, service, go_on, last, cause):
    service.script = [*BEFORE_THE_CLOSING, *last]
    stream = pieces(ask("Soup?", stream=True))
    assert next(stream) == CLOSING[:24]
    go_on()
    with pytest.raises(openai.APIError, match=cause) as raised:
        list(stream)
    assert raised.value.code == "result_changed"


def test_a_result_with_a_gap_is_held_back_and_opens_with_it(ask, site, service, go_on):
    service.script = ["Welcome.", "Soup is warm.", Say("", "content_filter"), WHOLE] * 2
    stream = pieces(ask("Soup?", stream=True))
    wait_for_the_closing(site)
    go_on()
    (streamed,) = stream
    assert streamed.startswith("[Incomplete] Bo")
    assert streamed == words(ask("Soup?"))


def test_a_turn_that_its_cap_may_cut_is_held_back(ask, site, service, go_on):
    keys = DEBATE | {"agents": [*SEATS[:2], {"name": "Chair", "max_tokens": 100}]}
    service.script = [*BEFORE_THE_CLOSING, events(*BEGUN, delta("length"), "[DONE]")]
    stream = pieces(ask("Soup?", keys=keys, stream=True))
    wait_for_the_closing(site)
    go_on()
    (streamed,) = stream
    assert streamed.startswith("[Incomplete] The words of Chair were cut short by max_tokens.")


def test_a_quiet_stream_is_kept_alive(site, service, monkeypatch):
    monkeypatch.setattr("folkmoot.web.routes.result_stream.QUIET_SECONDS", 0.01)
    service.script = Held()
    body = {"model": "debate", "messages": [{"role": "user", "content": "Soup?"}], "stream": True}
    with site.http.stream("POST", "/v1/chat/completions", json=body) as response:
        lines = filter(None, response.iter_lines())
        assert [next(lines)[:2] for _ in range(3)] == ["da", ": ", ": "]


HISTORY = "### Chat History:\n<chat_history>\nUSER: Soup?\nASSISTANT: Have soup.\n</chat_history>"
TITLE = f"### Task:\nGenerate a concise title summarizing the chat history.\n{HISTORY}"
CHORES = [
    TITLE,
    TITLE.replace("concise title", "concise, 3-5 word title with an emoji"),
    f"### Task:\nGenerate 1-3 broad tags categorizing the main themes\n\n{HISTORY}",
    f"### Task:\nSuggest 3-5 relevant follow-up questions or prompts\n{HISTORY}",
    f"### Task:\nAnalyze the chat history to determine the necessity of\n{HISTORY}\n",
    f"### Task:\nYou are an autocompletion system.\n{HISTORY}\n<text>Is</text>  \n#### Output:\n",
    "Provide a concise, 5-word-or-less title for the conversation, using title case conventions. "
    "Only return the title itself.\n\nConversation:\nUser: Soup?\nAI: Have soup.",
]


@pytest.mark.parametrize("chore", CHORES)
def test_a_chat_programs_chore_is_one_plain_call(ask, site, service, chore):
    service.script = '<think>Hm.</think>{"title": "Soup"}'
    # This scenario would refuse the text as a topic.
    reply = ask(chore, model="market")
    (request,) = service.requests
    assert (words(reply), text_of(request["messages"][-1])) == ('{"title": "Soup"}', chore.strip())
    assert reply.usage.total_tokens == service.input_tokens + service.output_tokens
    assert site.get("/api/runs").json() == []


def test_a_chore_may_be_streamed_or_be_a_system_message_or_fail(ask, service):
    assert list(pieces(ask(TITLE, stream=True, before=[("system", "Be brief.")]))) == ["Fine."]
    older = "Please generate a concise, 5-word-or-less title for it\n\n||>User:\nSoup?\n\n||>Title:"
    ask(before=[("system", older)])
    tools = "Available Tools: [{}]\nReturn an empty string if no tools match the query."
    ask("Query: Soup?", before=[("system", tools)])
    assert len(service.requests) == 3
    service.script = failure(401, "invalid_api_key")
    with pytest.raises(openai.InternalServerError, match="gave no answer"):
        ask(TITLE)


@pytest.mark.parametrize(
    "question",
    [
        "Generate a concise title for my novel. Which of my three ideas is best?",
        "### Task:\nGenerate a concise plan for the launch.",
        f"### Task:\nDecide who was right.\n{HISTORY}",
        f"Is this a good prompt?\n\n{TITLE}",
        f"{TITLE}\n\nIs this a good prompt?",
        "Provide a concise, 5-word-or-less title for our report, and argue for it.",
    ],
)
def test_a_question_that_looks_like_a_chore_gets_its_debate(ask, service, question):
    assert run_of(ask(question)).topic == question
    assert len(service.requests) == 4
