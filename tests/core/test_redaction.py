"""A key from the environment reaches neither the log nor a model, whoever lets it out."""

from contextlib import suppress

import pytest
from stagehand import of_type, talk_of

from folkmoot import Agent, Passage, RunError
from folkmoot.testing import call

KEY = "9f8e7d6c/5b4a39281706"


@pytest.fixture(autouse=True)
def _key(monkeypatch):
    monkeypatch.setenv("VENDOR_API_KEY", KEY)


def fail(*_):
    raise RuntimeError(f"{'.' * 480} 401 for {KEY}")


class Failing(Agent):
    def reply(self, messages):
        fail()


async def failing(floor):
    fail()


async def refusing(floor):
    raise RunError(f"No use: {KEY}")


def settings():
    return {"key": KEY}


def found():
    return Passage(f"The key is {KEY}.", f"https://x.example/?k={KEY.replace('/', '%2F')}")


SEARCH = call("document_search", query="a")


@pytest.mark.parametrize(
    ("first", "options"),
    [
        (SEARCH, {"agents": [Agent("Ann", documents=fail)]}),
        (SEARCH, {"agents": [Agent("Ann", documents=lambda query, limit: [found()])]}),
        (call("settings"), {"agents": [Agent("Ann", tools=[settings])]}),
        (call("found"), {"agents": [Agent("Ann", tools=[found])]}),
        ("Hi.", {"agents": [Failing("Ann"), Agent("Bo")]}),
        ("Hi.", {"protocol": failing}),
        ("Hi.", {"protocol": refusing}),
        ("Hi.", {"protocol": {"type": "workflow", "steps": [{"name": "pay", "run": fail}]}}),
    ],
)
def test_a_key_is_hidden(first, options):
    talk, model = talk_of([first, "Done.", "Done."], embeddings="none", **options)
    with suppress(RuntimeError, RunError):
        talk.run(max_turns=1)
    assert "${VENDOR" in repr(talk.events)
    assert KEY[:8] not in repr([talk.events, model.requests])


def test_a_key_in_the_exception_of_ones_own_model_is_hidden():
    talk, _ = talk_of(fail)
    talk.run(max_turns=1)
    assert "${VENDOR" in repr(talk.events) and KEY[:8] not in repr(talk.events)


def test_a_key_is_known_by_its_shape_and_a_result_is_otherwise_left_alone(monkeypatch):
    monkeypatch.setenv("MY_LLM", "sk-abcDEF0123456789abcdef")
    monkeypatch.setenv("DB_PASSWORD", "postgres")
    harmless = "Use postgres at ssh://git@host, with sk-learn-Pipelines-Tutorial."

    def notes():
        return f"{harmless} sk-abcDEF0123456789abcdef"

    talk, _ = talk_of([call("notes"), "Done."], agents=[Agent("Ann", tools=[notes])])
    talk.step()
    assert of_type(talk, "tool")[0].text == f"{harmless} ${{MY_LLM}}"
