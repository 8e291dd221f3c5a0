import os
import subprocess
import sys
from itertools import count, cycle
from pathlib import Path

from fake_service import FakeService

EXAMPLES = Path(__file__).parents[1] / "examples"


def run(example, folder, answers=()):
    """The speakers and lines that an example prints, and the requests that it makes."""
    numbers, typed = count(1), cycle(answers)

    def reply(body):
        return next(typed) if "response_format" in body else f"Remark {next(numbers)}."

    with FakeService(reply) as service:
        model = {"FOLKMOOT_MODEL": "openai:fake", "OPENAI_BASE_URL": service.url}
        printed = subprocess.check_output(
            [sys.executable, EXAMPLES / example],
            env=os.environ | model | {"OPENAI_API_KEY": "unused"},
            cwd=folder,
            text=True,
        )
    lines = [line.partition(": ") for line in printed.splitlines() if line]
    return [line[0] for line in lines], [line[2] for line in lines], service.requests


def test_the_brainstorm_steps_through_subclassed_agents(tmp_path):
    speakers, said, requests = run("brainstorm.py", tmp_path)
    assert [speaker.split()[0] for speaker in speakers if speaker != "user"] == ["Ada", "Bo"] * 3
    assert len(set(speakers[::2])) == 3
    assert said[-1] == "Remark 6."
    assert [request["temperature"] for request in requests] == [1.0, 0.2] * 3
    assert ["$5,000" in str(request) for request in requests] == [False] * 2 + [True] * 4


def test_the_chair_names_each_next_speaker(tmp_path):
    called = ["Tom", "Tom", "Maya", "Tom"]
    speakers, _, _ = run("chaired_debate.py", tmp_path, [{"next_speaker": n} for n in called])
    assert speakers[1::2] == called
    assert speakers[::2] == ["Chair"] * 5


def test_the_custom_protocol_revises_until_the_vote_accepts(tmp_path):
    votes = [{"choice": choice} for choice in ("revise", "revise", "accept", "accept")]
    speakers, said, _ = run("custom_protocol.py", tmp_path, votes)
    assert speakers == [*["Writer", "Customer", "Editor"] * 2, "Result (finished)"]
    assert said[-1] == said[3]
