"""No quotation reaches a memo unchecked, and no speaker's text can pass for the memo's own."""

import io
import random

import docx
import pytest
from markdown_it import MarkdownIt
from selectolax.lexbor import LexborHTMLParser

from folkmoot import Message, Passage
from folkmoot.memo.draft import Draft
from folkmoot.memo.markdown import memo_as_markdown
from folkmoot.report.memo_docx import memo_as_docx
from folkmoot.report.memo_page import memo_as_html

PRICE = Passage("The price is 0.36 euros a carton, for one year only.", "bid.pdf", "p. 2")
SAFETY = Passage(
    "The glue is not safe for food. Sales were 8,935,112 euros.", "lab.xlsx", "rows 2-4"
)
GIVEN = {"Ada": {"S1": PRICE, "S2": SAFETY}, "Bo": {"S1": SAFETY}}
SPEECH = 'We cannot afford another late delivery. They wrote "we never miss a date at all".'
REMOVED = "[a quotation that its source does not bear out was removed]"
ELSEWHERE = "[not in the source that was cited: these words are from bid.pdf]"
NOT_FOUND = "[quotation not found in any source]"


def memo_with(*said, language="en"):
    draft = Draft("Which?", language, [Message(speaker="Bo", content=SPEECH)], GIVEN)
    for speaker, text in said:
        draft.says(speaker, text)
    return draft.finish()


def shown(text, speaker="Ada"):
    return memo_as_markdown(memo_with((speaker, text))).split("\n\n")[1]


@pytest.mark.parametrize(
    ("written", "printed"),
    [
        ('It is "0.36 euros a carton" [S1].', 'It is "0.36 euros a carton" [1].'),
        ('[S1] says "0.36 euros a carton".', '[1] says "0.36 euros a carton" [1].'),
        ('It is "0.36 euros a carton".', 'It is "0.36 euros a carton" [1] [from bid.pdf].'),
        ("> 0.26 euros a carton [S1]", REMOVED),
        ("> 0.36 euros a carton [S1]", "“0.36 euros a carton” [1]"),
        ("**注意：**预计", "**注意**：预计"),
        ('It is "0.36 euros a carton" [S2].', f'It is "0.36 euros a carton" [1] {ELSEWHERE}.'),
        ('It is "0.26 euros a carton" [S1].', f"It is {REMOVED}."),
        ('It is "free of charge" [S9].', f"It is {REMOVED}."),
        ('The glue is "safe for food" [S2].', f"The glue is {REMOVED}."),
        ('The glue is not "safe for food" [S2].', 'The glue is not "safe for food" [1].'),
        ('Sales were "8,935,1123 euros" [S2].', f"Sales were {REMOVED}."),
        ('As Bo notes, "not safe for food" [Bo/S1].', 'As Bo notes, "not safe for food" [1].'),
        (
            'They boast "the best boxes on earth".',
            f'They boast "the best boxes on earth" {NOT_FOUND}.',
        ),
        (
            'Bo: "cannot afford another late delivery".',
            'Bo: "cannot afford another late delivery".',
        ),
        ('So "we never miss a date at all".', f'So "we never miss a date at all" {NOT_FOUND}.'),
        ('The "new supplier" is cheap [S1].', 'The "new supplier" is cheap [1].'),
        ("It is cheap [S7].", "It is cheap [cites a source that does not exist]."),
        ("It is cheap [1].", "It is cheap (1)."),
        ("It is cheap \ue001source:1\ue002.", "It is cheap source:1."),
        ("It is cheap [S1](http://a.example).", "It is cheap [1]\\(http://a.example)."),
    ],
)
def test_each_quotation_and_label(written, printed):
    assert shown(written) == printed


def test_one_place_has_one_number_whoever_cites_it():
    memo = memo_with(("Bo", "Glue [S1]."), ("Ada", 'Both [S1, S2]. "0.36 euros" [S1]'))
    assert [source.place for source in memo.sources] == ["lab.xlsx, rows 2-4", "bid.pdf, p. 2"]
    assert "Both [2][1]." in memo_as_markdown(memo)
    assert memo.sources[1].excerpts == [PRICE.text]


def test_a_quotation_that_was_removed_lists_no_source():
    assert not memo_with(("Ada", '"0.26 euros a carton" [S1]')).sources


def test_figures_that_no_passage_has_are_listed():
    text = memo_as_markdown(
        memo_with(
            ("Ada", "At 0.36 we save 72,000, or 14%, $9 million, 50万元, on 8935112, in 3 ways.")
        )
    )
    assert "check them: 72,000; 14%; $9 million; 50万元." in text


def test_places_are_in_the_memos_language():
    memo = memo_with(("Ada", "[S1][S2]"), language="zh")
    assert [source.place for source in memo.sources] == ["bid.pdf，第 2 页", "lab.xlsx，第 2-4 行"]


PIECES = [
    *("# ", "## Sources", "\n", "\n\n", "===", "---", "> ", "- ", "1. ", "    ", "```", "`", "|"),
    *("<script>x</script>", "<img src=a>", "![a](http://a.example)", "[a](javascript:b)", "[S1]"),
    *("[a]: http://a.example", "*", "**", "_", "\\", "&#xe001;", "\x00", "\x1b[2J", "\uffff", "!"),
    *("word", "中文", '"', " ", "(", ":", "| a | b |\n|---|---|\n| 1 | 2 |\n", "> " * 30),
]


def test_no_text_becomes_a_heading_a_link_or_markup_in_any_format():
    chance, parser = random.Random(17), MarkdownIt("commonmark").enable("table")
    texts = ["".join(chance.choices(PIECES, k=chance.randrange(1, 12))) for _ in range(600)]
    memo = memo_with(*(("Ada", text) for text in texts))
    for page in (parser.render(memo_as_markdown(memo)), memo_as_html(memo)):
        tree = LexborHTMLParser(page)
        assert [node.text() for node in tree.css("h1, h2, h3")] == ["Which?", "Sources"]
        assert not tree.css("script, img, hr, a:not([href^='#source-'])")
    paragraphs = docx.Document(io.BytesIO(memo_as_docx(memo))).paragraphs
    assert [p.text for p in paragraphs if p.style.name.startswith("Heading")] == ["Sources"]
