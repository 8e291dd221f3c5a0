"""A quotation that drops a denial is misquoted, and judges read the whole sentence."""

import pytest
from stagehand import babble, prompts_to, talk_of

from folkmoot import Agent, Debate, Passage
from folkmoot.citations.checking import check_citations
from folkmoot.testing import call

QUOTE = "approved for cardholder data"
CHINESE = "批准用于处理持卡人数据"


def cited(source, speech):
    return check_citations(speech, {"S1": Passage(source, "audit.md")})[0]


@pytest.mark.parametrize(
    ("source", "quote"),
    [
        *(
            (frame.format(QUOTE), QUOTE)
            for frame in [
                "The service is not {}.",
                "The service is **NOT** {}.",
                "The service is not\n{}.",
                "It isn’t {}.",
                "It has never been formally {}.",
                "It has not yet been {}.",
                "It is no longer {}.",
                "It cannot be {}.",
                "It is not, however, {}.",
                "It is not (as of May) {}.",
                "It is not[3] {}.",
                "It is not tested or {}.",
                "It is neither tested nor {}.",
                "It has yet to be {}.",
                "It failed to get {}.",
                "No vendor on the list is {}.",
                "The audit found that none of the regions are {}.",
                "There is no evidence that the service is {}.",
                "We do not believe the service is {}.",
                "It is un{}.",
                "It is un-{}.",
                "It is non‑{}.",
                "Vendor: Acme; {}: No",
            ]
        ),
        (f"It is not {QUOTE}.", "[A]pproved for cardholder data"),
        (f"It is un{QUOTE}.", "[A]pproved for cardholder data"),
        (f"It is not {QUOTE}.", f"[is] {QUOTE}"),
        (f"The service is not {QUOTE}.", f"The service is ... {QUOTE}"),
        (f"The service has never once been {QUOTE}.", f"The service … {QUOTE}"),
        (f"The service is not {QUOTE}.", "The service is ... for cardholder data"),
        (f"The service is not safe. Ours is {QUOTE}.", f"The service is ... {QUOTE}"),
        ("The new drug is harmless to children.", "The new drug is harm[ful] to children"),
        ("The new drug does not.", "The new drug does"),
        ("It takes no more than five days.", "more than five days"),
        *(
            (f"该系统{denial}{CHINESE}。", CHINESE)
            for denial in ["未", "尚未获得", "没有被", "不", "无法", "并非", "不得", "從未"]
        ),
        (f"没有证据表明该系统已{CHINESE}。", CHINESE),
        (f"该系统从未正式{CHINESE}。", f"该系统……{CHINESE}"),
    ],
)
def test_a_quotation_that_drops_a_denial_is_misquoted(source, quote):
    assert cited(source, f'The audit says "{quote}" [S1].').status == "misquoted"


@pytest.mark.parametrize(
    ("source", "quote"),
    [
        *(
            (frame.format(QUOTE), QUOTE)
            for frame in [
                "It is not cheap, but it is {}.",
                "It is not cheap but is {}.",
                "It is not cheap. It is {}.",
                "It is not new; it is {}.",
                "Although no audit was done, it is {}.",
                "It has no faults and is {}.",
                "It is not only {} but fast.",
                "There is no doubt that it is {}.",
                "Nobody disputes that it is {}.",
                "Vendors that do not store logs are {}.",
                "Servers without disks are {}.",
                "Region No. 5 is {}.",
                "Not for sale\nThe service is {}.",
                "It is {}, not for health data.",
                "It is {} but not for health data.",
                "The old one is not {0}. The new one is {0}.",
            ]
        ),
        (f"It is not {QUOTE}.", f"not {QUOTE}"),
        ("It did not reduce congestion on the two bridges.", "congestion on the two bridges"),
        (f"The service is not cheap, but it is {QUOTE}.", f"The service is ... {QUOTE}"),
        *(
            (f"该系统{lead}{CHINESE}。", CHINESE)
            for lead in [
                "不便宜，但已",
                "不仅",
                "未来将",
                "非常适合并已",
                "毫无疑问已",
                "没有缺陷而且已",
            ]
        ),
    ],
)
def test_a_denial_of_something_else_is_no_fault(source, quote):
    assert cited(source, f'The audit says "{quote}" [S1].').status == "verified"


def test_a_speaker_may_keep_the_denial_outside_the_marks():
    assert cited(f"It is not {QUOTE}.", f'It is not "{QUOTE}" [S1].').status == "verified"
    assert cited(f"该系统未{CHINESE}。", f"它并没有“{CHINESE}”[S1]。").status == "verified"


def test_a_dropped_denial_counts_however_loosely_the_label_follows():
    speech = f'It is "{QUOTE}", so we can sign the contract today [S1].'
    assert cited(f"It is not {QUOTE}.", speech).status == "misquoted"


@pytest.mark.parametrize(
    ("quote", "sentence"),
    [
        ("is fast and cheap", "It is fast and cheap."),
        (QUOTE, f"Sadly, it is not {QUOTE} at all."),
        ("approved for patient data", f"Sadly, it is not {QUOTE} at all."),
        ("and cheap. Sadly, it is not", f"It is fast and cheap. Sadly, it is not {QUOTE} at all."),
    ],
)
def test_a_citation_carries_the_whole_sentence(quote, sentence):
    source = f"# Audit\nIt is fast and cheap. Sadly, it is\nnot {QUOTE} at all. Ask again in May."
    assert cited(source, f'"{quote}" [S1]').sentence == sentence


@pytest.mark.parametrize(("language", "verdict"), [("en", "is misquoted"), ("zh", "与原文不符")])
def test_judges_see_the_sources_whole_sentence(language, verdict):
    def find() -> list[Passage]:
        return [Passage(f"It is fast. The service is not {QUOTE}.", "audit.md")]

    script = {"Ann": [call("find"), f'"{QUOTE}" [S1]'], "Bo": babble, "Jo": babble}
    agents = [Agent("Ann", tools=[find]), Agent("Bo"), Agent("Jo")]
    protocol = Debate(rounds=1, judge="Jo")
    talk, model = talk_of(script, agents=agents, protocol=protocol, language=language)
    assert talk.run().status == "finished"
    for prompt in prompts_to(model, "Jo", "judging"):
        assert verdict in prompt
        assert f'"The service is not {QUOTE}."' in prompt
    assert len(prompts_to(model, "Jo", "judging")) == 2
