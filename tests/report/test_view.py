import json

import pytest

from folkmoot import InputError, Message, Usage
from folkmoot.core.codec import encode
from folkmoot.core.events import End
from folkmoot.report.text import safe_json
from folkmoot.report.usage import usage_by, usage_in_words
from folkmoot.report.view import View, ending_in_words


def test_usage_is_split_by_seat_and_by_purpose(intrigue):
    assert {seat: used.calls for seat, used in usage_by(intrigue, "seat").items()} == {
        "Cy": 2,
        "Ada": 2,
        "Bo": 2,
    }
    assert usage_by(intrigue, "purpose")["vote"] == Usage(3, 300, 0, 30, 0)


@pytest.mark.parametrize(
    ("usage", "words"),
    [
        (Usage(2, 2000, 500, 9, 1.5), "2 calls, 2,000 tokens in (25% cached), 9 out, cost $1.50"),
        (Usage(1, None, None, None, None), "1 call, tokens unknown, cost unknown"),
        (
            Usage(1, 5, None, 1, 1e-6),
            "1 call, 5 tokens in (cached share unknown), 1 out, cost under $0.0001",
        ),
    ],
)
def test_what_is_unknown_or_tiny_is_never_shown_as_zero(usage, words):
    assert usage_in_words(usage) == words


def test_a_seats_end_has_its_own_usage_and_no_result(intrigue):
    view = View(intrigue, "Cy")
    end = json.loads(view.lines([encode(event) for event in intrigue])[-1])
    assert (end["result"], end["usage"]["calls"], view.usage.calls) == (None, 2, 2)


def test_a_seat_cannot_see_the_prompt_behind_what_it_heard(intrigue):
    whisper = next(e for e in intrigue if isinstance(e, Message) and e.speaker == "Ada")
    ((call, turns, _),) = View(intrigue, "Ada").exchanges(whisper.seq)
    assert turns[-1].text.endswith("WHISPER")
    for seq in (whisper.seq, call.seq):
        with pytest.raises(InputError, match="no model call of Bo's"):
            View(intrigue, "Bo").exchanges(seq)


def test_a_log_cut_short_has_no_end(intrigue):
    assert View(intrigue).end is intrigue[-1]
    assert View(intrigue[:-1]).end is None


def test_an_unknown_seat_gets_the_nearest(intrigue):
    with pytest.raises(InputError, match='Did you mean "Ada"'):
        View(intrigue, "Adah")


@pytest.mark.parametrize("ascii_only", [False, True])
def test_safe_json_is_the_same_value_on_one_line(ascii_only):
    value = "你好 🙂 \\\u2028\x85\x7f\u202e"
    line = safe_json(encode(value), ascii_only=ascii_only)
    assert json.loads(line) == value
    assert line.isprintable()
    assert line.isascii() == ascii_only


@pytest.mark.parametrize(
    ("status", "cause", "words"),
    [
        ("limit", "max_turns", "Paused. Why."),
        ("interrupted", "pause", "Paused. Why."),
        ("limit", "tokens", "Why."),
        ("limit", "", "Stopped by a limit. Why."),
        ("failed", "model", "Failed. Why."),
    ],
)
def test_an_ending_is_named_by_its_cause(status, cause, words):
    end = End(status=status, cause=cause, reason="Why.", result=None, usage=Usage())
    assert ending_in_words(end) == words
