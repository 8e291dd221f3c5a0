"""What report.html says first, and in which language."""

import json
import random
import re
from pathlib import Path

import pytest
from bench_cases import prompt_of, rows, scenario
from chinese_cases import english_in
from fake_service import Say, failure

from folkmoot.bench import tune
from folkmoot.cli import main
from folkmoot.report.language import translated

SEATS = ("安然", "博文", "陈晨")
BASELINES = ("--baselines", "solo,revise,vote")


def sums(count):
    each = (
        {"question": f"{n} 的两倍是多少？", "answer": 2 * n, "类别": n % 2} for n in range(count)
    )
    return rows(*each)


def doubling(body):
    number = int(re.search(r"(\d+) 的两倍", prompt_of(body))[1])
    skill = 0.9 if body["model"] == SEATS[-1] else 0.8
    right = random.Random(f"{body['model']}{number}").random() < skill
    wrong = -sum(body["model"].encode())
    return Say(rf"答案是 \boxed{{{2 * number if right else wrong}}}。", usage=(80, 20))


def troubled(body):
    if "3 的两倍" in prompt_of(body):
        return failure(400, message="不行")
    return "说不好。" if "2 的两倍" in prompt_of(body) else doubling(body)


def english_left(folder):
    """In the report, and in what the web page shows of the summary, which itself is English."""
    summary = json.loads(Path(folder, "summary.json").read_text("utf-8"))
    page = Path(folder, "report.html").read_text("utf-8")
    told = [each["text"] for each in (summary, *summary.get("comparisons", ())) if "text" in each]
    told += summary["notes"]
    assert (summary["language"], '<html lang="zh">' in page) == ("zh", True)
    assert all(map(english_in, told))
    return english_in("\n".join([page, *(translated(each, "zh") for each in told)]))


def candidates():
    prices = dict(zip(SEATS, (1, 1, 20), strict=True))
    models = {
        n: {"name": f"openai:{n}", "price": {"input": p, "output": p}} for n, p in prices.items()
    }
    return scenario(*({"name": name, "model": model} for name, model in models.items()))


@pytest.mark.parametrize("script", [doubling, troubled])
def test_a_chinese_bench_has_a_chinese_report(bench, service, script):
    service.script = script
    done = bench(scenario(*SEATS, protocol={"rounds": 2}), *sums(8), *BASELINES, "--by", "类别")
    assert "team 与 solo" in done.report
    assert english_left(done.folder) == set()


@pytest.mark.parametrize("kind", ["study", "survey"])
def test_so_has_a_study_or_a_survey(bench, service, kind):
    def answering(body):
        chance = random.Random(f"{body.get('seed')}{prompt_of(body)}").random()
        answer = {
            "支持": chance < (0.1 if "加税" in prompt_of(body) else 0.9),
            "评分": int(chance * 5),
        }
        return answer if body.get("response_format") and chance < 0.97 else "好的。"

    service.script = answering
    Path("people.csv").write_text(
        "name,职业\n" + "".join(f"居民{n},{'医农'[n % 2]}\n" for n in range(20)), "utf-8"
    )
    questions = {"支持": {"ask": "你支持吗？"}, "评分": {"ask": "打几分？", "answer": "number"}}
    protocol, flags = {"rounds": 1, "survey": {"questions": questions}}, ("--repeats", 3)
    if kind == "survey":
        events = [{"name": "传单", "message": "公交很挤。", "share": 0.5}]
        protocol = {"type": "survey", "questions": questions, "events": events}
        flags = ("--by", "职业")
    conditions = {"对照": {}, "收税": {"topic": "加税办公交好吗？"}}
    people = {"personas": "people.csv", "role": "你的职业是{职业}。"}
    done = bench(
        scenario(people, topic="公交免费好吗？", protocol=protocol, conditions=conditions), *flags
    )
    assert (done.status, done.err.count("Error")) == (0, 0), done.err
    assert "支持：收税 " in done.report
    assert english_left(done.folder) == set()


@pytest.mark.parametrize(
    ("count", "verdict"), [(12, "没有值得使用的专家组"), (250, "，然后 陈晨。")]
)
def test_so_has_tune(service, count, verdict):
    service.script = doubling
    tune(candidates(), data=sums(count)[1], out="out")
    assert verdict in Path("out/report.html").read_text("utf-8")
    assert english_left("out") == set()


@pytest.mark.parametrize(
    ("command", "notice"), [("bench", "预算已用完。"), ("tune", "题就停止了。")]
)
def test_a_report_that_stopped_early_says_so_before_any_figure(service, command, notice):
    service.script = doubling
    main([command, candidates(), *sums(200), "--budget", "tokens=20000", "--out", "out"])
    page = Path("out/report.html").read_text("utf-8")
    assert notice in re.search('</h1>\n<p class="caution">(.*)</p>', page)[1]
    assert (page.count(notice), english_left("out")) == (1, set())
