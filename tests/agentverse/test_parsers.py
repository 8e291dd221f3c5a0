import pytest

from folkmoot.agentverse.protocols.actions import deed
from folkmoot.agentverse.protocols.labels import ParsedReply, ParserError
from folkmoot.agentverse.protocols.parsers import PARSERS

OPTIONS = {"dimensions": ["Truth", "Good Style"]}
CLASS = "nlp_classroom_9players_group"


@pytest.mark.parametrize(
    ("parser", "text", "wanted"),
    [
        (CLASS, "Sure!\n**Action:** speak\n\n**Action Input:** Hi.\nMore.", {"text": "Hi.\nMore."}),
        (CLASS, "Action: Speak Action Input: my thought: yes", {"text": "my thought: yes"}),
        (CLASS, "Action：Speak\nAction Input：你好", {"text": "你好"}),
        (CLASS, "Action: Speak\nHello", {"text": "Hello"}),
        (CLASS, "Action: Speak\nAction Input: one\nAction: Listen", {"text": "one"}),
        (CLASS, "Action: [Raise Hand]", {"text": "[RaiseHand]"}),
        (CLASS, "Action: Listen\nAction Input: None", {"text": ""}),
        ("db_diag", "Thought: x\nAction: speak_up\nAction Input: {}", {"tool": "speak_up"}),
        ("pokemon", 'Action: Fish\nAction Input: {"last_time": "1"}', {"text": "[Fish]"}),
        ("role_assigner", "1. a web 2.0 fan 2. a vet", {"items": ("a web 2.0 fan", "a vet")}),
        ("role_assigner", "Here:\n**1.** a cook\n2) a vet", {"items": ("a cook", "a vet")}),
        (
            "critic",
            "action: disagree\nAction Input: too slow",
            {"agree": False, "text": "too slow"},
        ),
        ("critic", "Action: Agree.\nAction Input: Agree.", {"agree": True, "text": ""}),
        ("responsegen-critic-2", 'Decision: "Disagree"\nResponse: dull', {"agree": False}),
        ("responsegen-critic-2", "Decision: agree\nResponse: apt", {"agree": True, "text": "apt"}),
        ("responsegen-critic-2", "I Agree with nothing", {"agree": False}),
        (
            "responsegen-critic-2",
            "Decision: Strongly Agree, it is apt\nResponse: -",
            {"agree": True},
        ),
        ("responsegen-critic-2", "Decision: Do not agree\nResponse: dull", {"agree": False}),
        ("evaluator", "Truth (1-10): 9\nStyle: 9\nAdvice: none", {"accepted": True}),
        ("humaneval-solver", "```\nx = '```'\n```\nUse ```x``` so.\nBye!", {"text": "x = '```'"}),
        (
            CLASS,
            "Action: Speak\nAction Input: See.\nObservation: up",
            {"text": "See.\nObservation: up"},
        ),
        ("humaneval-critic-agree", "I do not agree", {"agree": False}),
        (
            "evaluator",
            "Good style: **8**/10\nTruth: 10\nAdvice: a\nb",
            {"accepted": True, "text": "a\nb"},
        ),
        ("evaluator", "Truth: 7.5\nGood Style: 9", {"accepted": False}),
        ("mgsm-evaluator", "Correctness: 1\nResponse: ok", {"accepted": True, "text": "ok"}),
        ("humaneval-evaluator", "Hm.\nTruth: 0\nAdvice: cat", {"accepted": False, "text": "cat"}),
        ("humaneval-solver", "```python\n    return 1", {"text": "```python\n    return 1\n```"}),
    ],
)
def test_a_loose_reply_is_read(parser, text, wanted):
    reading = PARSERS[parser](text, OPTIONS)
    assert {key: getattr(reading, key) for key in wanted} == wanted


@pytest.mark.parametrize(
    ("parser", "text"),
    [
        ("nlp_classroom_3players", "Action: CallOn\nAction Input: Bo"),
        (CLASS, "Action: Speak\nAction Input:"),
        (CLASS, "Thought: I could speak."),
        ("critic", "Action: Maybe"),
        ("critic", "Agreement is far off."),
        ("critic", "I agree with the start, but the rest is wrong."),
        ("critic", "Action: Agree or Disagree"),
        ("evaluator", "Truth: 9\nAdvice: 9"),
        ("mgsm-evaluator", "Truth: 10"),
        ("tool-using-evaluator", "Status: (0 or 1)"),
        ("role-description-name-assigner", "1. a cook"),
    ],
)
def test_a_doubtful_reply_is_not_guessed_at(parser, text):
    with pytest.raises(ParserError):
        PARSERS[parser](text, OPTIONS)


@pytest.mark.parametrize("parser", [CLASS, "pokemon", "db_diag"])
def test_plain_words_are_speech(parser):
    reading = PARSERS[parser]("The transaction: it's done.", OPTIONS)
    assert (reading.text, reading.tool) == ("The transaction: it's done.", "")


@pytest.mark.parametrize(
    ("text", "words", "target"),
    [
        ('say(content="Hi", target=Bo)', "Hi", "Bo"),
        ('say("Hi", target=None) and so on (really)', "Hi", ""),
        ("say('it's late', target='Bo')", "it's late", "Bo"),
    ],
)
def test_a_call_is_read_without_being_python(text, words, target):
    assert deed(text) == ParsedReply(words, action="say", target=target)
