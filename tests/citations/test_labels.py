"""One label never means two passages to one reader."""

import re

import pytest
from stagehand import babble, prompts_to, talk_of

from folkmoot import Agent, Debate, Message, Passage
from folkmoot.citations.checking import check_citations
from folkmoot.citations.labels import qualified, settled
from folkmoot.log.queries import known_to
from folkmoot.report.view import View
from folkmoot.testing import call

SEATS = {"Ada": "Ada", "Bo": "Bo", "Bob": "Bo", "Dr. Li": "Dr. Li", "小明": "小明"}
OWN = {"S1": Passage("Fares pay for the night buses.", "bo.md")}


def spoken(text, speaker="Bo"):
    citations = check_citations(text, OWN, speaker, SEATS)
    return Message(speaker=speaker, content=text, citations=citations)


@pytest.mark.parametrize(
    ("text", "owner"),
    [
        ("Ada's [S1] is old.", "Ada"),
        ("**Ada**’s source [S1] is old.", "Ada"),
        ("[Ada/S1] is old.", "Ada"),
        ('"Fares pay for the night buses" [Ada/S1]', "Ada"),
        ('Ada quoted "Fares pay for the night buses" [S1].', "Ada"),
        ("Ada cited [S1], which is old.", "Ada"),
        ("The [S1] that Ada cited is old.", "Ada"),
        ("[S1], cited by Dr. Li, is old.", "Dr. Li"),
        ("As for Dr. Li's (S1), it is old.", "Dr. Li"),
        ("我认为小明的【S1】过时了。", "小明"),
        ("小明引用的[S1]过时了。", "小明"),
        ("Your [S1] is old.", "?"),
        ("My opponent's source [S1] is old.", "?"),
        ("对方的[S1]过时了。", "?"),
    ],
)
def test_another_seats_label_is_never_credited_to_the_speaker(text, owner):
    message = spoken(text)
    assert [(c.source, c.status, c.document) for c in message.citations] == [
        (f"{owner}/S1", "unknown", None)
    ]
    assert re.findall(r"[\[(【](.*?)S1", qualified(message)) == [f"{owner}/"]


@pytest.mark.parametrize(
    "text",
    [
        "Ada is wrong [S1].",
        "Ada's claim is wrong [S1].",
        "The audit's [S1] is new.",
        "Bob's [S1] is new.",
        "See [Bo/S1].",
        "So says your document [S1].",
        "I have [S1], Ada cited nothing.",
    ],
)
def test_the_speakers_own_label_stays_its_own(text):
    message = spoken(text)
    assert [(c.source, c.document) for c in message.citations] == [("S1", "bo.md")]
    assert "[Bo/S1]" in qualified(message)


@pytest.mark.parametrize(
    ("text", "heard"),
    [
        ("[S1, S2] and [S1-S3]", "[Bo/S1, Bo/S2] and [Bo/S1-S3]"),
        ("[Ada/S1, Bo/S1]", "[Ada/S1, Bo/S1]"),
        ("[Source: S1, p. 3] 【S1】 (S1)", "[Source: Bo/S1, p. 3] 【Bo/S1】 (Bo/S1)"),
        ("`x[S1]` on [AWS/S3] [S1]", "`x[S1]` on [AWS/S3] [Bo/S1]"),
    ],
)
def test_others_read_each_label_with_its_owner(text, heard):
    assert qualified(spoken(text)) == heard


@pytest.mark.parametrize("name", ["S2", "Smith, J. (chair)", "A/B tester", "Source"])
def test_a_seat_of_any_name_may_cite_its_label_as_others_read_it(name):
    heard = qualified(spoken("So [S1].", name))
    assert [c.document for c in spoken(heard, name).citations] == ["bo.md"]
    assert "bo.md" not in [c.document for c in spoken(heard).citations]


@pytest.mark.parametrize("size", [1, 3, 7, 100])
def test_a_streamed_speech_reads_as_the_stored_one(size):
    text, shown, held = "Ada's [S1] is old (very), unlike `x[0]` [S1, S2].", "", ""
    for start in range(0, len(text), size):
        ready, held = settled(shown, held + text[start : start + size], "Bo", SEATS)
        shown += ready
    assert shown + held == qualified(spoken(text))


def two_sides(**options):
    def seat(name):
        def find() -> list[Passage]:
            return [Passage(f"Buses are full at night, {name[1:]}-ONLY.", "notes.md")]

        return Agent(name, tools=[find])

    def speak(words):
        asked = iter([call("find")])
        return lambda request: babble(request) if request.schema else next(asked, words)

    script = {"Ada": speak('"Buses are full" [S1]'), "Bo": speak("No [S1], nor Ada's [S1].")}
    agents = [seat("Ada"), seat("Bo"), *options.pop("more", [])]
    return talk_of(script | {"Jo": babble}, agents=agents, **options)


def test_seats_and_people_read_labels_with_their_owners_and_the_log_keeps_the_words():
    talk, model = two_sides()
    talk.run(max_turns=3)
    assert talk.messages[1].content == "No [S1], nor Ada's [S1]."
    assert '"Buses are full" [Ada/S1]' in prompts_to(model, "Bo")[0]
    assert "No [Bo/S1], nor Ada's [Ada/S1]." in prompts_to(model, "Ada")[-1]
    blocks = [block for _, block in View(talk.events).blocks()]
    assert [b.found[0][0] for b in blocks if b.kind == "tool"] == ["Ada/S1", "Bo/S1"]
    assert not [b for b in blocks if b.kind == "speech" and "[S1]" in b.text]
    assert "da-ONLY" not in repr(list(known_to("Bo", talk.events)))


@pytest.mark.parametrize("protocol", [Debate(rounds=1, judge="Jo"), "parliament"])
def test_those_who_must_not_learn_names_can_still_tell_labels_apart(protocol):
    more = [] if protocol == "parliament" else [Agent("Jo")]
    talk, model = two_sides(protocol=protocol, more=more)
    assert talk.run().status == "finished"
    prompt = "\n".join(turn.text for turn in model.requests[-1].turns[1:])
    assert set(re.findall(r"\[([^\[\]]*)S1\]", prompt)) == {"#1/", "#2/"}
