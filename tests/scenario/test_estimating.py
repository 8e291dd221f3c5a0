import json
from contextlib import ExitStack
from functools import cache

import pytest
from diff_cases import large
from fake_service import wire_server

from folkmoot import Conversation, InputError
from folkmoot.scenario import bundled, estimate, from_data, load

PRICE = {"input": 1, "output": 4}


@pytest.fixture(scope="module")
def speaking(tmp_path_factory):
    """Gives a model whose replies have so many words.

    It sends no work back, since an estimate takes each step of a workflow once.
    """
    approvals = {"back to billing": "approve", "accept\nrevise": "accept", "通过\n退回": "通过"}
    rules = [{"contains": k, "say": [json.dumps({"choice": v})]} for k, v in approvals.items()]
    script = tmp_path_factory.mktemp("wire") / "script.json"
    script.write_text(json.dumps(rules))
    with ExitStack() as servers:

        @cache
        def model(words):
            url = servers.enter_context(wire_server("--words", words, "--script", script))
            return {"name": "compatible:wire", "base_url": str(url), "price": PRICE}

        yield model


@pytest.fixture
def model(speaking):
    return speaking(80)


def crowd(count, **keys):
    seats = [{"name": "Rider {n}", "count": count, "role": "You ride the bus.", "max_tokens": 140}]
    return from_data({"topic": "Should buses be free?", "agents": seats, **keys})


SHAPES = {
    "concurrent": lambda: crowd(20, protocol={"order": "concurrent", "rounds": 2}),
    "groups": lambda: crowd(20, protocol={"visibility": {"type": "groups", "size": 4}}),
    "hands": lambda: crowd(3, protocol={"order": "hands", "rounds": 2}),
    "amended": lambda: crowd(5, protocol={"type": "parliament", "discussion": 1, "amend": True}),
    "context": lambda: crowd(3, protocol={"rounds": 20}, limits={"context": 1000}),
    "turns": lambda: crowd(3, protocol={"rounds": 100}, limits={"turns": 8}),
    "tokens": lambda: crowd(3, protocol={"rounds": 100}, limits={"tokens": 20_000}),
    "cost": lambda: crowd(3, protocol={"rounds": 100}, limits={"cost": 0.02}),
}

LOOSER = {
    # Every step is counted, and these runs leave some out.
    "support-routing": {"all": 3},
    "software-team": {"all": 3.5},
    # The server does not cite, so it is asked again.
    "evidence-debate": {"all": 4},
    # Its typed answers are a few tokens long.
    "maths": {"output_tokens": 3},
    "code-review": {"output_tokens": 7},
    "market": {"output_tokens": 10, "cost": 2.5},
    "prisoners-dilemma": {"output_tokens": 15},
    "public-goods": {"output_tokens": 8},
    "feed": {"output_tokens": 3},
    # Every seat is counted in every phase, though most sleep or are out, and it may end early.
    "werewolf": {"calls": 4, "all": 20},
}


@pytest.mark.parametrize("name", [*SHAPES, *(listing.name for listing in bundled())])
def test_an_estimate_is_within_a_factor_of_two_of_the_run(speaking, name):
    scenario = SHAPES[name]() if name in SHAPES else load(name)
    if name.startswith("code-review"):
        scenario = scenario.overridden({"vars.diff": large(50_000)})
    words = min(80, *(seat.max_words or 80 for seat in scenario.keys.agents))
    scenario = scenario.amended(model=speaking(words)).overridden({"embeddings": "none"})
    expected = estimate(scenario)
    with Conversation(**scenario.options() | {"seed": 1}) as talk:
        used = talk.run().usage
    assert expected.seats == len(talk.agents)
    assert expected.limit == (name if name in ("turns", "tokens", "cost") else None)
    most = LOOSER.get(name.removesuffix("-zh"), {})
    for figure in ("calls", "input_tokens", "output_tokens", "cost"):
        factor = most.get(figure, most.get("all", 2))
        assert 1 / factor <= getattr(expected, figure) / getattr(used, figure) <= factor, figure


def test_an_unknown_price_is_not_zero():
    model = {"name": "compatible:mystery", "base_url": "http://localhost:1/v1"}
    expected = estimate(crowd(2, model=model))
    assert (expected.calls, expected.cost, expected.unknown) == (6, None, False)


def test_a_template_weighs_what_the_same_words_do_in_a_role():
    def tokens(**keys):
        return estimate(from_data({"topic": "t", "agents": [{"name": "A", **keys}]})).input_tokens

    words = "Weigh each claim. " * 1000
    assert tokens(template=words + "{history}") == pytest.approx(tokens(role=words), rel=0.05)
    assert tokens(template="{role}{history}", role=words) > 10 * tokens()


def test_people_make_no_calls_and_a_written_role_makes_one():
    person, written = {"name": "You", "human": True}, {"name": "A", "role": {"generate": True}}
    assert estimate(from_data({"topic": "t", "agents": [person]})).calls == 0
    assert estimate(from_data({"topic": "t", "agents": [person, written]})).calls == 4


def test_seats_that_do_not_fit_the_protocol_are_located(write):
    file = write("topic: t\nagents: [{name: A}]\nprotocol:\n  type: meeting\n  chair: B")
    with pytest.raises(InputError, match=r'^s\.yaml:5: there is no seat "B"'):
        estimate(load(file))
