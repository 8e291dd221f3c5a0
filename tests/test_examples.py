import os
import subprocess
import sys
from itertools import count, cycle
from pathlib import Path

from fake_service import FakeService, Say

EXAMPLES = Path(__file__).parents[1] / "examples"


def run(example, folder, answers=(), calls=()):
    """The speakers and lines that an example prints, and the requests that it makes."""
    numbers, typed = count(1), cycle(answers)

    def reply(body):
        if calls and body.get("tools") and all(m["role"] != "tool" for m in body["messages"]):
            return Say(calls=calls)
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


def test_the_chair_writes_milestones_to_a_calendar(tmp_path):
    long = "Ship; then rest, " + "发布" * 30
    calls = [
        ("add_milestone", {"title": "Beta", "day": "2031-03-02", "owner": "Developer"}),
        ("add_milestone", {"title": long, "day": "2031-04-01", "owner": "Tester"}),
        ("add_milestone", {"title": "Someday", "day": "soon", "owner": "Chair"}),
    ]
    _, said, _ = run("meeting_calendar.py", tmp_path, [{}], calls)
    raw = (tmp_path / said[-1]).read_bytes()
    assert max(map(len, raw.split(b"\r\n"))) <= 75
    lines = raw.decode().replace("\r\n ", "").split("\r\n")
    assert (lines[0], lines[-2:]) == ("BEGIN:VCALENDAR", ["END:VCALENDAR", ""])
    assert lines.count("BEGIN:VEVENT") == len({line for line in lines if line[:4] == "UID:"}) == 2
    assert [line for line in lines if line.startswith(("DTSTART", "SUMMARY"))] == [
        "DTSTART;VALUE=DATE:20310302",
        "SUMMARY:Beta",
        "DTSTART;VALUE=DATE:20310401",
        r"SUMMARY:Ship\; then rest\, " + "发布" * 30,
    ]
