"""Limits on words, and what becomes of a speech that a cap on tokens cuts."""

import pytest
from stagehand import of_type, seats, talk_of, text_of

from folkmoot import Debate, Meeting, Rounds
from folkmoot.core.model import Reply
from folkmoot.report.blocks import block_of
from folkmoot.report.caveats import caveats
from folkmoot.text.sentences import ends_on_a_sentence, sentences_of, to_last_sentence

LONG = "one two three four five six seven eight."


def cut(text):
    return Reply(text, "m", finish="length")


@pytest.mark.parametrize(
    ("broken", "kept"),
    [
        ("It works. And it is", "It works."),
        ("No sentence ends here", "No sentence ends here"),
        ("It works. Ask Dr. Lee about", "It works."),
        ("It works. It costs 3.", "It works."),
        ("It works. The U.S. Army", "It works."),
        ("Do this.\n1. Plan it.\n2. Then", "Do this.\n1. Plan it."),
        ('They said "it works." [S1] But', 'They said "it works." [S1]'),
        ("这样可行。而且它还", "这样可行。"),
        ("他说：“可行！”但是", "他说：“可行！”"),
        ("Here it is.\n```python\nx = a.b\ny =", "Here it is.\n```python\nx = a.b\ny ="),
    ],
)
def test_a_cut_speech_ends_at_its_last_whole_sentence_and_is_flagged(broken, kept):
    said = talk_of([cut(broken)], "Ann")[0].step()
    assert (said.content, said.flags) == (kept, ("truncated",))
    assert to_last_sentence(broken) == kept


def test_sentences_leave_out_headings():
    text = "# Report\nIt rose 3.5% in all. Dr. Lee agreed.\n\n- A bare item\n- 好的。"
    assert sentences_of(text) == ["It rose 3.5% in all.", "Dr. Lee agreed.", "- 好的。"]
    assert [ends_on_a_sentence(t) for t in ("Yes. ", "Yes, and", "1.")] == [True, False, False]


def test_a_cut_result_is_a_gap_and_a_cut_speech_before_it_is_not():
    protocol = Debate(rounds=1, chair="Ann")
    talk, _ = talk_of(["Hello.", cut("Yes. And"), "No.", cut("Both fair. But")], protocol=protocol)
    result, (end,) = talk.run(), of_type(talk, "end")
    assert (result.result, result.gaps) == ("Both fair.", [{"seat": "Ann", "cause": "truncated"}])
    assert caveats(end) == ["The words of Ann were cut short by max_tokens."]
    assert (
        talk_of(["Hello.", cut("Yes. And"), "No.", "Fair."], protocol=protocol)[0].run().gaps == []
    )


def test_a_result_that_is_made_of_a_cut_speech_is_a_gap():
    async def protocol(floor):
        return {"plan": (await floor.ask("Ann")).content}

    result = talk_of([cut('Say "go". Then')], "Ann", protocol=protocol)[0].run()
    assert result.gaps == [{"seat": "Ann", "cause": "truncated"}]


def test_a_cut_typed_answer_is_asked_for_more_briefly():
    async def protocol(floor):
        return await floor.ask("Ann", schema={"properties": {"why": {"type": "string"}}})

    talk, model = talk_of([cut('{"why": "Well, it'), {"why": "Cost."}], "Ann", protocol=protocol)
    assert talk.run().result == {"why": "Cost."}
    assert "was cut off" in text_of(model.requests[1])


def test_a_speech_over_its_limit_is_asked_for_again_with_no_trace_of_the_first():
    talk, model = talk_of([LONG, "Short."], agents=seats("Ann", max_words=5))
    said = talk.step()
    assert (said.content, said.flags) == ("Short.", ())
    first, second = model.requests
    assert (first.max_words, text_of(first).count("at most 5 words")) == (5, 1)
    assert [turn.role for turn in second.turns] == ["system", "user"]
    assert "the limit is 5" in text_of(second)


def test_one_that_stays_too_long_is_flagged_and_not_cut():
    said = talk_of(LONG, agents=seats("Ann", max_words=5))[0].step()
    assert (said.content, said.flags) == (LONG, ("breach",))


@pytest.mark.parametrize(("own", "common"), [(5, 9), (9, 5), (None, 5), (5, None)])
def test_the_lower_of_a_seats_limit_and_the_protocols_holds(own, common):
    protocol = Rounds(max_words=common)
    talk, model = talk_of("Yes.", agents=seats("Ann", max_words=own), protocol=protocol)
    talk.step()
    assert text_of(model.requests[0]).endswith("it is your turn.\nUse at most 5 words.")


def test_a_chairs_closing_is_free_of_its_limit():
    agents = seats(max_words=5)
    protocol = Debate(rounds=1, chair="Ann")
    result = talk_of(["Hi.", "Yes.", "No.", LONG], agents=agents, protocol=protocol)[0].run()
    assert (result.result, result.messages[-1].flags) == (LONG, ())


def test_a_minute_that_is_always_cut_is_not_published_and_the_pass_names_the_cap():
    def chair(request):
        return cut('{"agreement": "Radiators may", "de') if request.schema else "Hello."

    talk, _ = talk_of({"Ann": chair, "Bo": "Yes."}, "Ann", "Bo", protocol=Meeting(agenda=["A"]))
    assert "Radiators" not in "".join(message.content for message in talk.run().messages)
    assert "--set 'agents.*.max_tokens=" in block_of(of_type(talk, "pass")[0]).text
