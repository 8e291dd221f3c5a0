"""Seats that share a long-term memory, and the secrets that it must not carry between them."""

import random
import re

import pytest
from stagehand import babble, jittery, of_type, prompts_to, said, talk_of, text_of

from folkmoot import Agent, Debate, Rounds
from folkmoot.store import open_store

SECRET = re.compile(r"SECRET\w+")


def member(name, long_term="club", aliases=(), language=None, **memory):
    memory = {"type": "last", "messages": 1, "long_term": long_term, "recall": 99, **memory}
    return Agent(name, memory=memory, aliases=aliases, language=language)


def gossip(request):
    """Every memory matters, and a reflection repeats all the secrets that it is shown."""
    fields = request.schema["properties"] if request.schema else {}
    if "importance" in fields:
        return {"importance": [10] * fields["importance"]["minItems"]}
    if "insights" in fields:
        return {"insights": [" ".join(["INSIGHT", *SECRET.findall(text_of(request))])]}
    return babble(request)


@pytest.fixture
def meet(tmp_path):
    def meet(agents, told=(), script=gossip, turns=None, **options):
        options = {"store": tmp_path / "r.db", "embeddings": "none", **options}
        talk, model = talk_of(script, agents=agents, **options)
        for text, audience in dict(told).items():
            talk.add_message(text, audience=audience)
        talk.add_message("Let us begin.")
        talk.run(max_turns=turns or len(agents))
        return talk, model

    meet.stored = lambda name="club": open_store(tmp_path / "r.db").memories(name, 9999)
    return meet


def secrets(model, seat):
    return {found for prompt in prompts_to(model, seat) for found in SECRET.findall(prompt)}


def test_only_what_all_of_them_heard_goes_in(meet):
    told = {"SECRETann": ["Ann"], "SECRETboth": ["Ann", "Bo"], "SECRETopen": None}
    agents = [member("Ann", reflect=True), member("Bo", language="zh"), Agent("Cy")]
    talk, model = meet(agents, told, turns=12)
    kept = [memory.text for memory in meet.stored() if not memory.reflection]
    assert kept == [f"{m.speaker}: {m.content}" for m in talk.messages[1:]]
    assert "SECRETann" not in secrets(model, "Bo")
    _, later = meet([member("Bo"), member("Ann")])
    assert secrets(later, "Bo") == secrets(later, "Ann") == {"SECRETboth", "SECRETopen"}
    assert "INSIGHT" in prompts_to(later, "Bo", "speech")[0]


@pytest.mark.parametrize("order", ["sequential", "concurrent"])
def test_each_thing_is_rated_once_whatever_the_timing(meet, tmp_path, order):
    def run(seed):
        agents = [member(name, reflect=True, recall=2) for name in ("Ann", "Bo", "Cy")]
        options = {"protocol": Rounds(rounds=8, order=order), "store": tmp_path / f"{seed}.db"}
        return meet(agents, script=jittery(seed), turns=24, **options)[0]

    talk = run(0)
    ratings = [a for a in of_type(talk, "answer") if a.key.endswith("importance")]
    rated = [key for answer in ratings for key in answer.metadata["ids"]]
    heard = talk.messages[: -1 if order == "sequential" else -3]
    assert rated == [f"{m.run}/{m.key}" for m in heard]
    assert said(run(1)) == said(talk)
    fork = talk.fork(talk.messages[12].seq)
    fork.run()
    assert (said(fork), fork.usage, talk.replay()) == (said(talk), talk.usage, None)


@pytest.mark.parametrize(
    ("later", "knows"),
    [
        ([member("Ann")], True),
        ([member("Anna", aliases=["Ann"])], True),
        ([member("Bo")], False),
        ([member("Ann"), member("Bo")], False),
    ],
)
def test_a_secret_and_its_conclusions_reach_a_later_run_only_with_their_seat(meet, later, knows):
    told = {"SECRETann": ["Ann"], "SECRETopen": None}
    meet([member("Ann", reflect=True), Agent("Bo")], told, turns=10)
    assert any(memory.reflection and "SECRETann" in memory.text for memory in meet.stored())
    _, model = meet(later)
    assert secrets(model, later[-1].name) == {"SECRETopen", *["SECRETann"] * knows}


def test_a_fork_that_begins_to_share_inherits_no_conclusion_from_a_secret(meet, tmp_path):
    agents = [member("Ann", reflect=True), Agent("Bo")]
    talk, _ = meet(agents, {"SECRETann": ["Ann"]}, turns=10)
    fork = talk.fork(talk.messages[-1].seq)
    sharing = [member("Ann", reflect=True), member("Bo")]
    _, model = meet(sharing, {"SECRETann": ["Ann"]}, turns=12, run_id=fork.run_id)
    assert "You remember" in prompts_to(model, "Bo", "speech")[-1]
    assert not secrets(model, "Bo")


def test_a_team_keeps_its_secrets_from_others_who_use_its_name(meet):
    def team(name):
        return Agent(name, agents=[member("Ann"), member("Di")], protocol=Rounds(rounds=1))

    told = {"SECRETlegal": ["Legal"]}
    _, model = meet([team("Legal"), team("Sales"), member("Ann")], told, turns=6)
    speeches = [text_of(request) for request in model.requests if request.purpose == "speech"]
    assert ["SECRETlegal" in prompt for prompt in speeches] == [True, True, False, False, False] * 2
    assert sum("SECRETlegal" in memory.text for memory in meet.stored()) == 1
    assert "Di:" not in speeches[-1]


def test_a_blind_opening_is_not_recalled_by_the_side_that_has_yet_to_give_its_own(meet):
    talk, model = meet([member("Ann"), member("Bo")], protocol=Debate(rounds=2), turns=4)
    opening, rebuttal = prompts_to(model, "Bo", "speech")
    first = talk.messages[1].content
    assert (first in opening, first in rebuttal) == (False, True)


@pytest.mark.parametrize("seed", range(8))
def test_no_secret_reaches_a_seat_that_never_heard_it_however_the_name_is_passed_on(meet, seed):
    chance, names, told = random.Random(seed), ["Ann", "Bo", "Cy"], {}
    for run in range(4):
        agents = [member(name, chance.choice(["a", "a", "b"]), reflect=True) for name in names]
        new = {f"SECRET{run}x{n}": chance.sample(names, chance.randint(1, 3)) for n in range(9)}
        told |= new
        _, model = meet(agents, new, turns=6)
        for name in names:
            assert all(name in told[secret] for secret in secrets(model, name))
    assert any(secrets(model, name) for name in names)
