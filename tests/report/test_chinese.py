"""A Chinese run's exports hold no English of Folkmoot's."""

import io
import zipfile

import pytest
from chinese_cases import english_in, fitting
from diff_cases import values_for

from folkmoot import Agent, Conversation, InputError
from folkmoot.core.model import ModelFault
from folkmoot.report import to_html, to_markdown, to_memo
from folkmoot.report.language import translated
from folkmoot.report.view import View
from folkmoot.scenario import bundled, load
from folkmoot.scenario.readiness import readiness
from folkmoot.testing import ScriptedModel, call

NAMES = [name for name, language, _ in bundled() if language == "zh"]


def behaving(request):
    if request.schema:
        return fitting(request.schema, request.seed)
    return f"我的第 {request.seed} 个看法。"


def erratic(request):
    fault = ModelFault("refused", "甲 refused the request (HTTP 400: 不行).")
    troubles = [fault, "", "东拉西扯，答非所问。", {"别的": 1}]
    return behaving(request) if request.seed % 3 else troubles[request.seed // 3 % 4]


def down(request):
    return ModelFault(
        "lasting", "甲 wants a key (HTTP 401). Set KEY in the environment or in .env."
    )


def exports(events):
    view = View(events)
    remarks = (b.text for _, b in view.blocks(verbose=True) if b.kind == "remark")
    # A change to the world is in the scenario's own words.
    yield from (text for text in remarks if not text.startswith("世界发生变化"))
    yield to_html(events)
    yield to_html(events, view.start.agents[0])
    yield to_markdown(events)
    if view.result and view.end.status == "finished":
        yield to_memo(events, "html").decode()


@pytest.mark.parametrize("script", [behaving, erratic, down])
@pytest.mark.parametrize("name", NAMES)
def test_a_bundled_scenario_is_chinese_however_its_model_does(name, script):
    changes = {"embeddings": "none", "limits.turns": 40} | values_for(name)
    scenario = load(name).overridden(changes)
    if name.startswith("opinion"):
        scenario = scenario.overridden({"agents.0.count": 6})
    with Conversation._of(scenario, model=ScriptedModel(script), seed=1) as talk:
        talk.run()
    assert {words for text in exports(talk.events) for words in english_in(text)} == set()


def test_the_reader_can_choose_the_language_and_what_was_said_stays(intrigue):
    page, text = to_html(intrigue, language="zh"), to_markdown(intrigue, language="zh")
    assert '<html lang="zh">' in page
    assert "### Ada (只对Bo说)\n\n> WHISPER-REPLY" in text
    assert "*Bo：stance for → against，影响来自Ada*" in text
    assert "**计票（相对多数）** Which?" in text
    assert "**bus胜出。**" in text


def test_a_seat_that_says_one_of_folkmoots_sentences_is_not_translated(saying):
    text = to_markdown(saying("Nothing was said.", "Paused.", "Result"), language="zh")
    assert "# Paused." in text
    assert "### Result\n\n> Nothing was said." in text


def test_citations_and_unread_documents_are_told_in_chinese(tmp_path):
    (tmp_path / "报告.txt").write_text("公交客流去年增长了三成，主要来自学生。", encoding="utf-8")
    (tmp_path / "空白.txt").write_text("")
    speech = "“公交客流去年增长了三成”[S1]。“票价下降了一半还多”[S1]。另见[S9]。"
    model = ScriptedModel([call("calculator", expression="1 / 0"), speech, speech, speech])
    documents = {"paths": [str(tmp_path / name) for name in ("报告.txt", "空白.txt")]}
    seat = Agent("安然", tools=["calculator"], documents=documents)
    talk = Conversation([seat], "公交应该免费吗？", model=model, embeddings="none")
    talk.run(1)
    page, memo = to_html(talk.events), to_memo(talk.events).decode()
    assert all(words in page for words in ("已核实：报告.txt", "引文不符", "来源不明"))
    assert "空白.txt 是空的。" in memo
    word = zipfile.ZipFile(io.BytesIO(to_memo(talk.events, "docx"))).read("word/document.xml")
    transcript = to_markdown(talk.events)
    assert "出错：除数为零。" in transcript
    assert [english_in(text) for text in (transcript, memo, word.decode())] == [set()] * 3


@pytest.mark.parametrize(
    ("name", "changes"),
    [
        ("debate", {"topic": ""}),
        ("debate", {"agents": []}),
        ("debate", {"agents": [{"role": "无名"}]}),
        ("debate", {"agents.1.name": "甲", "agents.2.name": "甲"}),
        ("debate", {"protocol.chair": "无人"}),
        ("debate", {"protocol.ronds": 2}),
        ("debate", {"protocol.rounds": "二"}),
        ("debate", {"protocol.rounds": -1}),
        ("debate", {"protocol.type": "debat"}),
        ("debate", {"agents.0.temperature": 9}),
        ("debate", {"limits.turns": 0}),
        ("debate", {"model": "opnai:x"}),
        ("debate", {"model": "x"}),
        ("debate", {"model": "openai:x"}),
        ("debate", {"agents.0.tools": ["web_search"]}),
        ("debate", {"documents": "没有.pdf"}),
        ("meeting", {"agents": [{"name": "甲"}], "protocol": {"type": "meeting"}}),
        *[
            (name, {"topic": "别的事"})
            for name in ("market", "werewolf", "24-game", "financial-report", "evidence-debate")
        ],
    ],
)
def test_what_a_form_gets_wrong_can_be_told_in_chinese(name, changes):
    try:
        scenario = load(f"{name}-zh").overridden(changes)
        with Conversation._of(scenario) as talk:
            told = readiness(scenario, talk.agents).warnings
    except InputError as error:
        told = [str(error)]
    assert told
    assert [text for text in (translated(each, "zh") for each in told) if english_in(text)] == []
