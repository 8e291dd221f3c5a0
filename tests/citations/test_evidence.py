"""Documents and citations in a conversation."""

import asyncio

import pytest
from stagehand import babble, of_type, prompts_to, talk_of, text_of

from folkmoot import Agent, Debate, Passage
from folkmoot.testing import ScriptedModel, call

FACT = "Rural clinics lost 14 doctors in the spring"
SEARCH = call("document_search", query="rural clinics")


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    monkeypatch.chdir(tmp_path)
    (tmp_path / "ann.txt").write_text(f"{FACT}, a survey found.", encoding="utf-8")
    (tmp_path / "bo.txt").write_text("Rural clinics have BO-ONLY spare beds.", encoding="utf-8")
    (tmp_path / "all.txt").write_text("Clinics are open to EVERYONE.", encoding="utf-8")


def debate(script, whole=8000, **options):
    agents = [
        Agent("Ann", documents={"paths": "ann.txt", "whole": whole}),
        Agent("Bo", documents="bo.txt"),
        *options.pop("more", []),
    ]
    return talk_of(script, agents=agents, embeddings="none", **options)


def statuses(message):
    return [(citation.source, citation.status) for citation in message.citations]


def test_a_made_up_observation_an_unknown_source_and_an_altered_quote_are_all_flagged():
    speech = f'Observation: every clinic closed.\n"{FACT.replace("14", "41")}" [S1]. Also [S9].'
    message = debate([SEARCH, speech])[0].step()
    assert statuses(message) == [("S1", "misquoted"), ("S9", "unknown")]
    assert message.flags == ("invented",)


def test_a_real_observation_and_an_honest_citation_are_not():
    message = debate([SEARCH, f'Observation: {FACT}.\n"{FACT}" [S1]'])[0].step()
    assert (statuses(message), message.flags) == ([("S1", "verified")], ())
    assert message.citations[0].document == "ann.txt"


def test_a_seat_can_cite_only_what_it_was_given_and_searches_only_its_own():
    script = {"Ann": [SEARCH, "Hm.", SEARCH, "Still [S1]."], "Bo": [f'"{FACT}" [S3]']}
    talk, model = debate(script, documents="all.txt")
    talk.run(max_turns=3)
    assert [statuses(m) for m in talk.messages[1:]] == [
        [("S3", "unknown")],
        [("S1", "paraphrased")],
    ]
    last = prompts_to(model, "Ann")[-1]
    assert ("EVERYONE" in last, "BO-ONLY" in last, "[S3]" in last) == (True, False, False)


def test_passages_are_numbered_in_the_order_of_the_calls_and_fit_the_budget():
    async def find(word: str) -> list[Passage]:
        await asyncio.sleep(0.03 * (word == "slow"))
        return [Passage(f"{word} {n} " + "filler " * 60, f"{word}.txt") for n in range(30)]

    script = [(call("find", word="slow"), call("find", word="quick")), "So [S1], [S2] and [S30]."]
    talk, _ = talk_of(script, agents=[Agent("Ann", tools=[find])], limits={"context": 1200})
    cited = talk.step().citations
    assert [citation.document for citation in cited] == ["slow.txt", "quick.txt", None]
    assert not of_type(talk, "cut")


def test_required_evidence_makes_a_seat_search_and_asks_once_for_a_citation():
    query = {"call": {"tool": "document_search", "arguments": {"query": "clinics"}}}
    talk, model = debate(
        ["I just know.", query, "I still know.", f'"{FACT}" [S1]'], 0, evidence="required"
    )
    message = talk.step()
    assert (statuses(message), message.flags) == ([("S1", "verified")], ())
    assert "a sentence copied from one" in text_of(model.requests[-1])


@pytest.mark.parametrize("native", [True, False])
def test_a_seat_that_will_not_search_is_searched_for_and_then_flagged(native):
    model = ScriptedModel("I just know.", tools=native)
    talk, _ = debate(model, 0, evidence="required", topic="Are rural clinics short of doctors?")
    assert talk.step().flags == ("uncited",)
    assert FACT in text_of(model.requests[-1])


def picking(number):
    def answer(request):
        if request.purpose == "quotation":
            return {"sentence": number}
        return "I just know." if FACT in text_of(request) else SEARCH

    return answer


async def test_a_seat_that_cannot_quote_picks_a_sentence_and_code_inserts_it():
    talk, model = talk_of(
        picking(1),
        agents=[Agent("Ann", documents="ann.txt", evidence="required")],
        embeddings="none",
    )
    first, _ = (await talk.arun(max_turns=2)).messages
    assert first.content == f'I just know.\n\nFrom my sources: "{FACT}, a survey found." [S1]'
    assert (statuses(first), first.flags) == ([("S1", "verified")], ("picked",))
    assert [r.purpose for r in model.requests].count("re-ask") == 1
    assert (model.requests[1].quoting, model.requests[-2].quoting) == (True, False)


@pytest.mark.parametrize(
    ("speech", "invented"),
    [
        ('I disagree. From my sources: "Nobody wants a bus here."', True),
        ("**According to my documents,** “nobody wants a bus here”.", True),
        ("我的资料中写道：“这里没有人想坐公交。”", True),
        (f'From my sources: "{FACT.replace("14", "41")}."', True),
        (f'From my sources: "{FACT}."', False),
        ('From my sources: "Nobody wants a bus here." [S1]', False),
        ('Bo says "nobody wants a bus here".', False),
    ],
)
def test_words_put_in_the_sources_mouth_without_a_label_are_flagged(speech, invented):
    def answer(request):
        if request.purpose == "quotation":
            return {"sentence": 1}
        return speech if FACT in text_of(request) else SEARCH

    message = debate(answer, evidence="required")[0].step()
    assert ("invented" in message.flags) is invented


@pytest.mark.parametrize("number", [None, 0, 99, "the best"])
def test_nothing_is_quoted_for_a_seat_that_picks_no_sentence(number):
    message = debate(picking(number), evidence="required")[0].step()
    assert (message.content, message.flags) == ("I just know.", ("uncited",))


def test_the_judge_sees_statuses_and_the_fact_checkers_findings():
    script = {
        "Ann": [SEARCH, f'"{FACT.replace("14", "41")}" [S1]'],
        "Bo": ["No."],
        "Checker": [
            call("calculator", expression="41-14"),
            "Ann is off by 27.",
            "Nothing to test.",
        ],
        "Judge": babble,
    }
    more = [Agent("Checker", tools=["calculator"]), Agent("Judge")]
    talk, model = debate(
        script, more=more, protocol=Debate(rounds=1, judge="Judge", fact_checker="Checker")
    )
    talk.run()
    assert [m.speaker for m in talk.messages] == ["Ann", "Checker", "Bo", "Checker", "Judge"]
    assert "S1 is misquoted" in prompts_to(model, "Checker")[0]
    assert all(
        part in prompts_to(model, "Judge")[0] for part in ("S1 is misquoted", "Side A is off by 27")
    )


@pytest.mark.parametrize(
    "options",
    [{"actions": ["speak"]}, {"reply_schema": {"properties": {"text": {"type": "string"}}}}],
)
def test_a_quotation_inside_a_typed_answer_is_checked(options):
    talk, _ = debate([SEARCH, {"action": "speak", "text": f'"{FACT}" [S1]'}], protocol=options)
    assert statuses(talk.step()) == [("S1", "verified")]


def test_a_citation_in_a_line_that_nobody_hears_does_not_count_or_leak():
    reply = f'Thought: "{FACT}" [S1]\nAction: Speak\nAction Input: Nothing to report.'
    agents = [Agent("Ann", documents="ann.txt", parser="labels", evidence="required")]
    message = talk_of([SEARCH, reply, reply], agents=agents, embeddings="none")[0].step()
    assert (message.citations, message.flags) == ((), ("uncited",))


@pytest.mark.parametrize(
    ("speech", "flags"),
    [
        ("Observation:\nEvery hospital burned down.", ("invented",)),
        ("### Observation: clinics lost 15 doctors", ("invented",)),
        ("1. Observation: the search gave 14 as the number", ()),
    ],
)
def test_an_observation_is_held_against_the_results(speech, flags):
    assert debate([SEARCH, speech])[0].step().flags == flags
