"""The parser that AgentVerse's tutorial teaches, and its code testers."""

import pytest

PARSER = """
import re
from agentverse.parser import OutputParser, LLMResult

@output_parser_registry.register("my_classroom_parser")
class MyClassroomParser(OutputParser):
    def parse(self, output: LLMResult) -> LLMResult:
        action = re.search(r"Action: (.*)", output.content).group(1)
        output.content = re.search(r"Action Input: (.*)", output.content).group(1)
        output.metadata["action"] = action
        return {}
"""


@pytest.mark.parametrize(
    "returned", ["output", "LLMResult(content=output.content, metadata=output.metadata)"]
)
def test_the_tutorials_parser_gives_its_content_and_metadata(play, simulation, write, returned):
    write(PARSER.format(returned), "parser.py")
    run = play(
        simulation(["Professor", "Student"], 2, "my_classroom_parser"),
        ["Action: Speak\nAction Input: Welcome.", "Action: RaiseHand\nAction Input: Why?"],
    )
    assert [(m.content, m.metadata) for m in run.talk.messages] == [
        ("Welcome.", {"action": "Speak"}),
        ("Why?", {"action": "RaiseHand"}),
    ]
    assert run.prompts("Student")[0].endswith("[Professor]: Welcome.")


@pytest.mark.parametrize(
    "tests",
    [
        ["assert add(2, 2) == 4\ndef test():\n  assert add(2, 3) == 5\ndef main():\n  test()"],
        ["assert add(2, 2) == 4", "assert add(2, 3) == 5"],
    ],
    ids=["called from main", "beyond the limit"],
)
def test_a_code_tester_passes_no_test_that_did_not_run(play, simulation, monkeypatch, tests):
    monkeypatch.setattr("folkmoot.agentverse.protocols.selectors._MOST_TESTS", 1)
    seats = ["Writer", "Tester", "Reviewer"]
    config = simulation(seats, 2, selector="sde_team_given_tests")
    config["environment"]["unit_tests"] = tests
    run = play(config, "```python\ndef add(a, b):\n    return a * b\n```")
    assert run.talk.messages[-1].metadata["passed"] is False
