"""What the user reworded in a fork is never passed off as a seat's own."""

import csv
import io

import pytest

from folkmoot import Conversation
from folkmoot.report import to_csv, to_html, to_markdown, to_memo
from folkmoot.testing import ScriptedModel

NEW = "I have changed my mind."


def reworded(name, place):
    """The log of a bundled debate, forked at the message in that place."""
    model = ScriptedModel(lambda request: f"Point {request.seed}.")
    talk = Conversation.from_file(name, model=model, seed=1)
    fork = talk.fork(talk.run().messages[place].seq, content=NEW)
    assert fork.run().status == "finished"
    return fork.events


@pytest.mark.parametrize(
    ("name", "mark"), [("debate", "reworded by the user"), ("debate-zh", "已由用户改写")]
)
def test_each_export_marks_it(name, mark):
    events = reworded(name, 1)
    assert f"> {NEW}\n\n- *{mark}*" in to_markdown(events)
    assert to_html(events).count(mark) == 1
    sheet = csv.DictReader(io.StringIO(to_csv(events)))
    assert [(row["content"], row["flags"]) for row in sheet if row["flags"]] == [(NEW, "edited")]


def test_a_memo_says_so_at_the_top_and_before_the_words():
    memo = to_memo(reworded("debate", 1)).decode()
    assert memo.index("The user reworded some of what Maya said.") < memo.index("## ")
    assert f"is not the agent's own:*\n\n> {NEW}" in memo
    assert memo.count("What follows was reworded") == 1


def test_a_result_that_was_reworded_is_not_credited_to_the_seat_alone():
    events = reworded("debate", -1)
    assert f"## Result, by Chair, reworded by the user\n\n> {NEW}" in to_markdown(events)
    assert "<h2>Result, by Chair, reworded by the user</h2>" in to_html(events)
