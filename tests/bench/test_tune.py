import json
import random
from pathlib import Path
from statistics import fmean

import numpy as np
import pytest
from bench_cases import asked, boxed, knowing, rows, scenario, sums

from folkmoot import Conversation, InputError
from folkmoot.bench import run_bench, tune
from folkmoot.bench.tuning.choosing import Goal, choose
from folkmoot.bench.tuning.designs import Sheet
from folkmoot.cli import main
from folkmoot.models import embedded
from folkmoot.testing import ScriptedModel

SKILL = {"ant": 0.8, "bee": 0.8, "owl": 0.9}
PRICE = {"ant": 1, "bee": 1, "owl": 20}


def candidates(**keys):
    models = {
        n: {"name": f"openai:{n}", "price": {"input": p, "output": p}} for n, p in PRICE.items()
    }
    return scenario(*({"name": name, "model": model} for name, model in models.items()), **keys)


def knows(model, number):
    return random.Random(f"{model}{number}").random() < SKILL[model]


def skilled(body):
    """Each errs on rows of its own, and in a way of its own."""
    right = knows(body["model"], asked(body))
    return knowing(body) if right else boxed(-sum(body["model"].encode()))


def test_it_finds_the_cascade_and_the_scenario_does_what_was_reported(service, capsys):
    service.script = skilled
    words = ["tune", candidates(), *sums(250), "--out", "out"]
    assert main(words) == 0
    summary = json.loads(Path("out/summary.json").read_text())
    assert summary["verdict"] == "cheaper"
    assert [set(stage) for stage in summary["tuned"]["stages"]] == [{"ant", "bee"}, {"owl"}]
    assert summary["text"] in capsys.readouterr().out
    assert "Accuracy against cost" in Path("out/report.html").read_text()
    assert (main([*words, "--max-cost", "30%"]), len(service.requests)) == (0, 750)
    assert json.loads(Path("out/summary.json").read_text())["best_single"]["name"] != "owl"
    assert main(words) == 0

    held_out = rows(
        *({"question": f"Double {n}.", "answer": 2 * n} for n in summary["held_out_rows"])
    )
    team = run_bench("out/scenario.yaml", data=held_out[1], out="again")["arms"]["team"]
    assert (team["score"], team["cost"]) == pytest.approx(
        (summary["tuned"]["score"], summary["tuned"]["cost"])
    )
    agreed = summary["agreement"][0]
    easy = next(n for n in range(999) if all(knows(model, n) for model in SKILL))
    answer = Conversation.from_file("out", topic=f"Double {easy}.").run().result
    assert answer.endswith(
        f"2 of 2 (100%). On held-out questions, such agreement was right "
        f"100% of the time ({agreed['rows']} questions)."
    )
    swapped = Conversation.from_file("out", topic="Double 1001.", model="openai:owl").run().result
    assert "held-out" not in swapped


def test_with_no_panel_worth_it_the_best_single_model_is_picked(service):
    service.script = lambda body: knowing(body) if body["model"] == "owl" else boxed(0)
    Path("notes.txt").write_text("Doubling is adding a number to itself.")
    summary = tune(candidates(documents="notes.txt"), data=sums(20)[1], out="deep/out")
    assert (summary["verdict"], summary["tuned"]["stages"]) == ("none", [["owl"]])
    assert summary["text"].startswith("No panel earns its keep")
    assert "boxed{6}" in Conversation.from_file("deep/out", topic="Double 3.").run().result
    assert "adding a number" in json.dumps(service.requests[-1])


def test_seats_on_the_default_model_are_tuned_and_claim_no_confidence(service, monkeypatch):
    monkeypatch.delenv("FOLKMOOT_MODEL", raising=False)
    monkeypatch.setattr(embedded, "EmbeddedModel", lambda *_, **__: ScriptedModel(["\\boxed{2}"]))
    Path("plain.yaml").write_text("topic: Sums\nagents: [{name: Ann}, {name: Bo}]")
    summary = tune("plain.yaml", data=sums(8)[1], out="out")
    assert "Name the seats' models" in summary["notes"][-1]
    assert "measured" not in Path("out/scenario.yaml").read_text()


def test_it_keeps_to_a_budget_and_goes_on_without_paying_twice(service):
    options = {"data": sums(40)[1], "out": "out"}
    short = tune(candidates(), budget={"tokens": 6000}, **options)
    assert (short["status"], len(service.requests) <= 60) == ("budget", True)
    assert "It stopped after" in short["notes"][-1]
    assert (tune(candidates(), **options)["status"], len(service.requests)) == ("finished", 120)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"max_cost": "cheap"}, "0.002 or 60%"),
        ({"max_cost": 0.1, "overrides": {"agents.ant.model": "openai:new"}}, "price"),
        ({"scorer": "rubric"}, "number, choice, exact"),
        ({"limit": 2}, "some hundreds"),
        ({"out": "mine"}, "did not write"),
    ],
)
def test_mistakes_cost_nothing(service, options, cause):
    Path("mine").mkdir()
    Path("mine/scenario.yaml").write_text("topic: Mine")
    with pytest.raises(InputError, match=cause):
        tune(candidates(), **{"data": sums(9)[1], "out": "out"} | options)
    assert not service.seen


def simulated(chance, count, skills, prices, shared):
    """With chance `shared`, the seats meet one difficulty on a row, and make one mistake."""
    draws, together = chance.random((count, len(skills))), chance.random((count, 1)) < shared
    right = np.where(together, draws[:, :1], draws) < skills
    wrong = np.where(together, 1, chance.integers(1, 4, draws.shape))
    return Sheet(np.where(right, 0, wrong), right * 1.0, np.tile(prices, (count, 1)) * 1.0)


@pytest.mark.parametrize("count", [60, 500])
@pytest.mark.parametrize(
    ("goal", "skills", "prices", "shared"),
    [
        pytest.param(Goal(), (0.75, 0.72, 0.72, 0.72), (30, 1, 1, 1), 1, id="three points worse"),
        pytest.param(Goal(), (0.9, 0.6, 0.6, 0.6), (5, 2, 2, 2), 0.5, id="cheap and poor"),
        pytest.param(Goal(), (0.7, 0.7, 0.7, 0.7), (1, 1, 1, 1), 0, id="equal seats"),
        pytest.param(Goal(True), (0.7, 0.7), (1, 1), 0, id="two cannot outvote"),
        pytest.param(Goal(True), (0.8, 0.25, 0.25, 0.25), (1, 1, 1, 1), 0, id="three guess"),
    ],
)
def test_it_claims_a_gain_where_there_is_none_at_most_one_time_in_twenty(
    goal, skills, prices, shared, count
):
    chance = np.random.default_rng(18)

    def claims():
        sheet = simulated(chance, count, skills, prices, shared)
        return choose(
            sheet[range(count * 2 // 5)], sheet[range(count * 2 // 5, count)], goal
        ).verdict

    assert fmean(claims() != "none" for _ in range(100)) <= 0.05


def test_it_finds_a_gain_in_accuracy_where_there_is_one():
    sheet = simulated(np.random.default_rng(1), 1000, (0.7,) * 5, (1,) * 5, 0)
    found = choose(sheet[range(400)], sheet[range(400, 1000)], Goal(True, max_cost=3.2))
    assert found.verdict == "better"
    assert next(each.cost for each in found.tried if each.design == found.picked) <= 3.2
