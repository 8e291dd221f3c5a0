"""The parts of a long text hold all of it, whatever room a result has."""

import re
from types import SimpleNamespace

import pytest
from stagehand import of_type
from yarl import URL

from folkmoot import Agent, Conversation
from folkmoot.testing import ScriptedModel, call
from folkmoot.tools.web import page

ADDRESS = "https://news.example/report.txt"
LINES = {
    "en": "Line {:04} of the quarterly report says a thing.\n",
    "zh": "第{:04}行，这是季度报告里的一句普通的话，没有别的意思。\n",
    "unbroken": "{:04}报告报告报告报告报告报告",
}


def reader(tool, window, at_once=1):
    """A model that does as each result says, and speaks when it is out of calls or text."""
    source = {"path": "long.txt"} if tool == "read_file" else {"url": ADDRESS}
    asked = 0

    def reply(request):
        nonlocal asked
        results = [turn.text for turn in request.turns if turn.role == "tool"]
        if not request.may_call or any("the last" in text for text in results):
            return f"I have read {asked}."
        asked += at_once
        return tuple(call(tool, **source, part=asked - n) for n in reversed(range(at_once)))

    return ScriptedModel(reply, window=window)


def given(talk):
    results = [each for each in of_type(talk, "tool") if not each.error]
    results.sort(key=lambda each: int(re.findall(r"\d+", each.arguments)[-1]))
    texts = ("".join(p.text for p in r.passages) or r.text.partition("\n")[2] for r in results)
    return "".join("".join(texts).split())


@pytest.mark.parametrize("tool", ["read_file", "read_page"])
@pytest.mark.parametrize("language", LINES)
@pytest.mark.parametrize(("window", "at_once"), [(None, 1), (4096, 1), (4096, 2)])
def test_the_parts_cover_the_whole_text(tool, language, window, at_once, tmp_path, monkeypatch):
    line = LINES[language]
    text = "".join(line.format(number) for number in range(7900 // len(line.format(0))))
    (tmp_path / "long.txt").write_text(text, "utf-8")

    async def fetch(url, seconds):
        return SimpleNamespace(body=text.encode(), url=URL(url), content_type="text/plain")

    monkeypatch.setattr(page, "fetch", fetch)
    model = reader(tool, window, at_once)
    for _ in range(20):
        # Each turn is taken by a new Conversation, which has only the log to go by.
        talk = Conversation(
            [Agent("Ann", tools=["files", "read_page"])],
            "Read it.",
            model=model,
            workspace=tmp_path,
            store=tmp_path / "runs.db",
            run_id="reading",
        )
        talk.run(max_turns=len(of_type(talk, "message")) + 1)
        if any("the last" in result.text for result in of_type(talk, "tool")):
            break
    assert given(talk) == "".join(text.split())
