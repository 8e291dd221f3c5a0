import io

import docx
import pytest
from councillors import BID, MOVE, SPLIT, STAY, council, section
from selectolax.lexbor import LexborHTMLParser
from stagehand import babble, of_type, seats, talk_of, typed

from folkmoot import Agent, InputError
from folkmoot.report import to_memo

A, B = [STAY, MOVE, SPLIT], [MOVE, SPLIT, STAY]
FILES = {"documents": [{"texts": {"bid.txt": BID}}], "embeddings": "none"}


def markdown_of(talk):
    talk.run()
    return to_memo(talk.events).decode()


def test_every_format_has_the_same_words():
    talk, _ = council(
        [A, A, B], keys=FILES, memo='1. It is "0.36 euros a carton" [S1].\n2. **So**.'
    )
    talk.run()
    word = docx.Document(io.BytesIO(to_memo(talk.events, "docx")))
    cells = [cell.text for row in word.tables[0].rows for cell in row.cells]
    page = LexborHTMLParser(to_memo(talk.events, "html").decode())
    assert cells == [cell.text() for cell in page.css("th, td")]
    assert cells[4:8] == [STAY, "2", "2", "–"]
    in_word = [" ".join(p.text.split()) for p in word.paragraphs if p.text]
    on_page = [node.text() for node in page.css("h1, h2, h3, p")]
    assert in_word[: len(on_page)] == on_page
    assert '1. It is "0.36 euros a carton"[1].' in on_page
    assert in_word[len(on_page)] == "1. bid.txt, line 1"
    assert page.css_first(page.css_first("a").attrs["href"]).text().startswith("bid.txt, line 1")


def test_gaps_are_announced_first_and_listed_under_what_is_missing():
    memo = markdown_of(council([A, A, None])[0])
    assert memo.index("Incomplete") < memo.index("## Recommendation")
    assert "Member 3 gave an answer that could not be read." in section(memo, "What is missing")
    assert "1 of 3 voters gave no ballot" in section(memo, "The vote")


def test_a_debate():
    def scores(request):
        sides = sorted(
            ("Side A", "Side B"), key=lambda s: f"{s} argues: Yes" not in request.turns[-1].text
        )
        marks = (9, 4) if request.seat != "J3" else (4, 9)
        cards = {side: {"logic": mark} for side, mark in zip(sides, marks, strict=True)}
        return {"reason": f"Thinks {request.seat}.", **cards}

    agents = [Agent("Pro", stance="Yes"), Agent("Con", stance="No"), *seats("Mo", "J1", "J2", "J3")]
    rules = {"type": "debate", "chair": "Mo", "judge": ["J1", "J2", "J3"], "rubric": {"logic": "x"}}
    speech = lambda request: f'{babble(request)} "0.36 euros a carton" [S1]'  # noqa: E731
    talk, _ = talk_of(typed(scores, speech), agents=agents, protocol=rules, **FILES)
    memo = markdown_of(talk)
    said = {
        s: [m.content[:40] for m in talk.messages if m.speaker == s] for s in ("Pro", "Con", "Mo")
    }
    assert "**The debate goes to Pro (Yes).**" in section(memo, "Verdict")
    assert "Thinks J1." in section(memo, "Verdict")
    assert "| Pro | 2 |\n| Con | 1 |" in section(memo, "The vote")
    assert "| Pro | 7.33 |" in section(memo, "The vote")
    assert all(
        each in section(memo, "The case for each side") for each in said["Pro"] + said["Con"]
    )
    assert said["Mo"][-1] in section(memo, "Summing-up")
    assert "J3 found for Con" in section(memo, "Dissent")
    assert "[S1]" not in memo
    assert "1. bid.txt, line 1" in memo


def test_a_debate_without_a_judge_claims_no_verdict():
    memo = markdown_of(talk_of(babble, "Ann", "Bo", protocol="debate")[0])
    assert "no judge" in section(memo, "Verdict")
    assert "### Ann" in memo
    assert "### Bo" in memo


def test_a_meeting():
    minute = {"decision": "We move.", "disagreement": "Bo fears delay.", "then": "next"}
    script = typed(lambda _: minute, lambda _: "# Decisions\n\nWe move in May.")
    memo = markdown_of(talk_of(script, protocol={"type": "meeting", "agenda": ["Supplier"]})[0])
    assert "### Decisions\n\nWe move in May." in section(memo, "Result")
    assert "### Supplier\n\n**Decision:** We move." in section(memo, "Minutes")
    assert "Bo fears delay." in section(memo, "Dissent")


@pytest.mark.parametrize("method", ["plurality", "approval", "borda", "score"])
def test_a_parliament(method):
    talk, _ = talk_of(
        babble, *"VWXYZ", protocol={"type": "parliament", "method": method, "amend": True}, seed=2
    )
    memo, (tally,) = markdown_of(talk), of_type(talk, "tally")
    result = of_type(talk, "end")[-1].result
    assert result in section(memo, "The proposal that was adopted")
    for amended in talk.messages[5:]:
        assert (amended.content in section(memo, "The other proposals")) == (
            amended.content != result
        )
    assert f"| {tally.winner} | {tally.counts[tally.winner]:g} |" in section(memo, "The vote")
    dissenters = [v for v in tally.reasons if f"{v} preferred" in section(memo, "Dissent")]
    assert dissenters
    assert all(tally.reasons[voter] in section(memo, "Dissent") for voter in dissenters)


def test_any_other_run_has_its_result():
    async def council(floor):
        await floor.ask("Ann")
        return {"go": True}

    assert '"go": true' in section(markdown_of(talk_of(babble, protocol=council)[0]), "Result")


def test_a_run_with_no_result_has_no_memo():
    talk, _ = council([A, A, A])
    talk.run(max_turns=2)
    with pytest.raises(InputError, match="no result yet"):
        to_memo(talk.events)
