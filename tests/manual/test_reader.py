"""A wrong example is noticed, whatever its kind."""

import pytest
from fake_service import FakeService

from manual.reader import follow

PAIR = "topic: Tea?\nagents: [{name: Ada}, {name: Bo}]\n"
BROKEN_AGENT = """
from folkmoot import Agent, Conversation
class Broken(Agent):
    def reply(self, messages):
        return 1 / 0
talk = Conversation([Broken("Ada"), Agent("Bo")], "Tea?")
talk.run(max_turns=2)
"""


@pytest.fixture
def problems_of(monkeypatch, tmp_path):
    def read(*blocks):
        text = "".join(f"```{language}\n{code}\n```\n" for language, code in blocks)
        return follow("page.md", text, monkeypatch, tmp_path)

    return read


@pytest.mark.parametrize(
    ("language", "code", "complaint"),
    [
        ("", "folkmoot scenarios", "nothing runs or checks"),
        ("python", "from folkmoot import Agnet", "ImportError"),
        ("python", BROKEN_AGENT, "ZeroDivisionError"),
        ("yaml", PAIR + "protocol: debat", "exit statuses are [2]"),
        ("yaml", "memory: {type: last, mesages: 3}", "mesages"),
        ("json", "{'topic': 1}", "JSONDecodeError"),
        ("toml", "[campus]\nurl = 'x'", "url"),
        ("sh", "folkmoot run debate --turns 2", "exit statuses are [2]"),
        ("sh", "folkmoot bench maths --engine ray --adress x", "adress"),
        ("sh", "curl http://127.0.0.1:7860/api/runs", "401"),
        ("sh", "make demos", "no demos"),
        ("sh", 'pip install "folkmoot[web]"', "not on PyPI"),
        ("sh", "git status", "none of its commands"),
        ("sh", "sleep 1", "cannot run or check"),
        ("text", "Finished.", "is not in what"),
    ],
)
def test_a_wrong_block_is_named_by_its_line(problems_of, language, code, complaint):
    (problem,) = problems_of((language, code))
    assert problem.startswith("page.md:1:")
    assert complaint in problem


@pytest.mark.parametrize(
    ("shown", "fits"),
    [("12 calls ... [S1]", True), ("0 calls", False), ("[S2]", False), ("[S1]\ncalls", False)],
)
def test_output_may_differ_in_its_figures_alone(problems_of, shown, fits):
    printing = "python", "print('1,200 calls, as in [S1]')"
    assert (problems_of(printing, ("text", shown)) == []) == fits


def test_an_address_in_an_example_is_never_reached(problems_of):
    with FakeService() as other:
        problems = problems_of(
            ("yaml", f'{PAIR}model: {{name: "vllm:x", base_url: "{other.url}"}}'),
            ("sh", f'curl -H "Authorization: Bearer $TOKEN" {other.url}/models'),
            ("python", f"import urllib.request\nurllib.request.urlopen('{other.url}')"),
        )
    assert other.seen == []
    assert "may not reach" in problems[-1]
    assert not any(problem.startswith("page.md:1:") for problem in problems)
