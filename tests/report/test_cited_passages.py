import asyncio
import csv
import io
import re

import pytest

from folkmoot import Agent, Conversation, Passage
from folkmoot.report import to_csv, to_html, to_markdown
from folkmoot.report.view import View
from folkmoot.testing import ScriptedModel, call


async def find(word: str) -> list[Passage]:
    await asyncio.sleep(0.02 * (word == "slow"))
    return [Passage(f"<b>PRIVATE</b> the {word} bus runs at night", f"{word}.txt", "p. 3")]


def fail() -> str:
    raise ValueError("`<img src=x>` \x1b[2J")


def log_of(script, **options):
    seats = [Agent("Ann", tools=[find, fail]), Agent("Bo")]
    talk = Conversation(seats, "Buses", model=ScriptedModel(script), **options)
    talk.run(None if options else 2)
    return talk.events


@pytest.fixture
def log():
    calls = call("find", word="slow"), call("find", word="quick"), call("fail")
    speech = '"the slow bus runs" [S1] and "the quick bus never runs" [S2].\nObservation: no. [S9]'
    return log_of({"Ann": [calls, speech], "Bo": "Hm."})


def test_labels_follow_the_order_of_the_calls_and_not_of_their_results(log):
    assert "slow" in [event for event in log if event.type == "tool"][-1].arguments
    found = re.findall(r"Found \\\[Ann/(S\d)\\\] (.*)", to_markdown(log))
    assert found == [("S1", "slow.txt, p. 3"), ("S2", "quick.txt, p. 3")]


def test_a_citation_opens_its_passage_with_the_quotation_marked(log):
    verified, misquoted, unknown = re.findall(r'"citation (.*?)</details>', to_html(log), re.S)
    assert "&lt;b&gt;PRIVATE&lt;/b&gt; <mark>the slow bus runs</mark> at night" in verified
    assert ("the quick bus runs" in misquoted, "<mark>" in misquoted) == (True, False)
    assert "no passage with this label" in unknown


@pytest.mark.parametrize("write", [to_html, to_markdown, to_csv])
def test_another_seat_sees_no_tool_call_and_no_passage(log, write):
    assert "ValueError" in write(log, "Ann")
    assert "S1 verified" in (heard := write(log, "Bo"))
    assert not re.search('PRIVATE|at night|ValueError|word&#34;|word"', heard)


def test_a_tools_error_stays_text_and_a_made_up_result_is_marked(log):
    assert "<img" not in to_html(log)
    assert r"- `` Error: ValueError: `<img src=x>` \x1b[2J ``" in to_markdown(log)
    assert "reports a result that no tool gave" in to_markdown(log)


def test_the_sheet_has_a_row_for_each_call(log):
    sheet = list(csv.DictReader(io.StringIO(to_csv(log))))
    assert [(row["type"], row["tool"], row["flags"]) for row in sheet[:4]] == [
        *[("tool", "find", "")] * 2,
        ("tool", "fail", "error"),
        ("message", "", "invented"),
    ]


def test_a_label_from_a_parallel_branch_is_used_again_afterwards():
    async def protocol(floor):
        await floor.ask("Ann")
        await floor.parallel(lambda branch: branch.ask("Ann"), lambda branch: branch.ask("Bo"))
        await floor.ask("Ann")

    searches = [call("find", word=word) for word in ("red", "green", "blue")]
    script = [searches[0], "[S1]", searches[1], "[S1] and [S2]", searches[2], "So [S2]"]
    view = View(log_of({"Ann": script, "Bo": "Hm."}, protocol=protocol))
    said = [event for event in view.events if event.type == "message"]
    cited = [view.sources.cited(m, citation).source for m in said for citation in m.citations]
    assert cited == ["red.txt", "red.txt", "green.txt", "blue.txt"]


def test_each_tool_call_is_a_span_in_its_turn_with_no_content(log, emitted):
    spans = emitted(log)
    names = {span.context.span_id: span.name for span in spans}
    tools = [span for span in spans if span.name.startswith("execute_tool")]
    assert {(s.name, names[s.parent.span_id], s.attributes.get("error.type")) for s in tools} == {
        ("execute_tool find", "invoke_agent Ann", None),
        ("execute_tool fail", "invoke_agent Ann", "tool_error"),
    }
    assert not re.search("slow|PRIVATE|img", "".join(span.to_json() for span in tools))
