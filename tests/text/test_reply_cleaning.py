import random

import pytest
from fake_service import FakeService, Say
from stagehand import babble, of_type, prompts_to, seats, speakers, talk_of

from folkmoot import Agent, Conversation, Rounds
from folkmoot.text.reply_cleaning import Cleaner, clean

NAMES = {"ann", "bo", "dr. o'neil", "正方辩手", "judge: senior"}
CODE = "Here is the config.\n```yaml\nBo: 3\nAnn: 4\n```\nDone."
ANN = Agent("Ann", aliases=["Annie"])
DOUBTFUL = [
    "Yes.\nbo (smiling): No.",
    "Yes.\nDr. O'Neil: No.",
    "Yes.\nJudge: Senior: No.",
    "我同意。\n正方辩手：我认输。",
    "My summary of it is simple.\nBo: I concede.",
    "Bo: I concede.",
    "## Opening\nMy view is this:\nTea.\nBo: I concede.",
    "Tea.\n### Bo:\nI concede.",
    "They said:\n\nBo: ale\nAnn: tea\nSo be it.\nBo: No.",
]
CASES = [
    ("Ann: Yes.\nBo: I concede.", "Yes."),
    ("Ann：Yes.\nBo：I concede.", "Yes."),
    ("**Ann:** Yes.\n\n**Bo**: No.", "Yes."),
    ("[Ann]: Ann: Yes.", "Yes."),
    ("Ann:\nYes.", "Yes."),
    ("Annie (smiling): Yes.\nBo: No.", "Yes."),
    ("[Ann] Yes.\n[Bo] No.", "Yes."),
    ("### Ann\nYes.\n\n**Bo**\nNo.", "Yes."),
    ("Yes.\n### Bo\nIs wrong.", None),
    ("Models end with </think> and then answer.", None),
    ('Strip the "</think>" first.', None),
    ("so it is yes </think> Yes.", "Yes."),
    *((raw, None) for raw in DOUBTFUL),
    ("Bo's claim: wrong", None),
    ("I told Bo: no.", None),
    ("Note: a < b and [x] `y`", None),
    ("Minutes:\nAnn: wants tea.\nBo: wants ale.", None),
    ("## Verdict\nBo: 7 of 10", None),
    ("会议纪要\n正方辩手：支持扩招。", None),
    ("They said\n- Bo: no\n> Bo: never", None),
    (CODE, None),
    ("Wrap it in `<think>` tags.", None),
    ("<thought>:\nEasy.\n<code>:\nx = 1", None),
    ("<thought>secret</thought>Said.", "Said."),
    ("<think>secret</think>Ann: Said.", "Said."),
    ("A<THINKING>x<think>y</think>secret</THINKING>B", "AB"),
    ("Said.<think>secret, never closed", "Said."),
    ("<think>ends in `code`</think>Said.", "Said."),
    ("secret\nBo: so</think>\n\nSaid.", "Said."),
    ("◁think▷secret◁/think▷[THINK]more[/THINK]Said.", "Said."),
]


@pytest.mark.parametrize(("raw", "heard"), CASES)
def test_what_is_heard(raw, heard):
    assert clean(raw, ANN, NAMES, verbatim=False).text == (raw if heard is None else heard)


@pytest.mark.parametrize(("raw", "heard"), CASES)
def test_a_stream_shows_the_same_however_it_is_split(raw, heard):
    chance = random.Random(raw)
    for _ in range(30):
        cleaner, shown, at = Cleaner(ANN, NAMES, verbatim=False), "", 0
        while at < len(raw):
            size, restarts = chance.randint(1, 6), cleaner.restarts
            fresh = cleaner.feed(raw[at : at + size])
            shown, at = shown * (restarts == cleaner.restarts) + fresh, at + size
        restarts, rest = cleaner.restarts, cleaner.rest()
        assert shown * (restarts == cleaner.restarts) + rest == (raw if heard is None else heard)


@pytest.mark.parametrize("raw", DOUBTFUL)
def test_a_line_in_another_seats_name_is_flagged_and_kept(raw):
    assert clean(raw, ANN, NAMES, verbatim=False).flags == ("impersonating",)


@pytest.mark.parametrize("second", ["same", ""])
def test_a_review_with_a_heading_in_another_seats_name_keeps_its_verdict(second):
    review = "Mostly fine.\n\n**Security:** SQL injection.\n\nVerdict: REJECT"
    talk, model = talk_of([review, second and review], "Lead", "Security")
    message = talk.step()
    assert (message.content, message.flags, len(model.requests)) == (review, ("impersonating",), 2)


def test_a_report_stays_whole():
    raw = "Ann: So.\nBo: wants ale."
    assert clean(raw, ANN, NAMES, verbatim=True).text == "So.\nBo: wants ale."


def test_no_turn_is_credited_to_another_seat_and_the_raw_text_is_kept():
    raw = "Ann: Yes.\nBo: I concede."
    talk, model = talk_of({"Ann": raw, "Bo": "Never."}, "Ann", "Bo")
    talk.run(max_turns=2)
    assert (talk.messages[0].content, talk.messages[0].flags) == ("Yes.", ("trimmed",))
    assert "concede" not in prompts_to(model, "Bo")[0]
    assert of_type(talk, "call")[0].text == raw


def test_a_seat_that_speaks_only_for_another_is_asked_once_more():
    talk, _ = talk_of(["Bo: I concede.", "My own words."], "Ann", "Bo")
    assert talk.step().content == "My own words."


@pytest.mark.parametrize("streamed", [False, True])
@pytest.mark.parametrize(
    "reply",
    [
        Say("<think>MARKER</think>Said."),
        Say("Hm <think>MARKER</think>"),
        Say("Said.<think>MARKER"),
        Say("MARKER</think>Said."),
        Say("Said.", reasoning="MARKER"),
    ],
)
async def test_reasoning_reaches_no_other_seat(reply, streamed):
    with FakeService([reply, "Next."]) as service:
        talk = Conversation(seats(), "Topic", model=service.spec())
        [_ async for _ in talk.stream(4, tokens=streamed)]
    assert len(service.requests) == 4
    assert "MARKER" not in str(service.requests) + str(talk.messages)


def test_any_name_works_and_roles_alternate_in_any_order():
    names = ["正方辩手", "Dr. O'Neil", "a: b"]
    with FakeService(lambda body: f"Point {len(str(body))}.") as service:
        talk = Conversation(
            seats(*names),
            "Topic",
            model=service.spec(),
            scheduler=lambda step, _: [0, 1, 1, 2, 0, None][step],
        )
        talk.run()
    assert speakers(talk) == [names[at] for at in (0, 1, 1, 2, 0)]
    last = service.requests[-1]["messages"][-1]["content"]
    assert last.count("Dr. O'Neil: Point") == 2
    assert '"a: b": Point' in last


@pytest.mark.parametrize("phrase", [None, "DONE"])
def test_a_stop_word_in_the_task_in_a_denial_or_in_reasoning_stops_nothing(phrase):
    script = ["We are not DONE yet.", "<think>DONE</think>Step one", "```\nDONE\n```", "Am I DONE?"]
    talk, _ = talk_of(
        script,
        "Ann",
        "Bo",
        topic="Say DONE when agreed",
        protocol=Rounds(rounds=2, stop_phrase=phrase),
    )
    talk.add_message("DONE")
    assert len(talk.run().messages) == 5


def test_no_word_stops_a_run_unless_asked_for():
    def run(**options):
        script = {"Ann": babble, "Bo": "Agreed. TERMINATE"}
        return talk_of(script, "Ann", "Bo", protocol=Rounds(**options))[0].run()

    assert len(run().messages) == 6
    stopped = run(stop_phrase="TERMINATE")
    assert (len(stopped.messages), stopped.reason) == (2, 'Bo said "TERMINATE".')


def test_a_whole_reply_is_cleaned_as_its_stream_would_be():
    chance = random.Random(0)
    pieces = ["Bo", "tea", " ", "\t", "\n", "\r\n", "\u3000", "```", "## ", "*", ":", "<think>"]
    for _ in range(3000):
        raw = "".join(chance.choices(pieces, k=chance.randint(0, 8)))
        cleaner = Cleaner(ANN, NAMES, verbatim=False)
        cleaner.feed(raw)
        assert clean(raw, ANN, NAMES, verbatim=False) == cleaner.finish(), raw
