import base64
import csv
import hashlib
import io
from dataclasses import replace
from html.parser import HTMLParser

import pytest
from markdown_it import MarkdownIt

from folkmoot import Message
from folkmoot.core.passages import Citation
from folkmoot.report import to_csv, to_html, to_markdown

WRITERS = [to_markdown, to_html, to_csv]


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.texts = [], []
        self.feed(html)

    def handle_starttag(self, tag, attrs):
        self.tags.append((tag, dict(attrs)))

    def handle_data(self, data):
        self.texts.append((self.lasttag, data))

    def text_of(self, tag):
        return [text.strip() for within, text in self.texts if within == tag and text.strip()]


@pytest.mark.parametrize("write", WRITERS)
def test_a_document_has_whispers_but_no_answers_off_the_record(write, intrigue):
    text = write(intrigue)
    assert "WHISPER-REPLY" in text
    assert "ASIDE-REPLY" not in text
    assert "choice" not in text


@pytest.mark.parametrize("write", WRITERS)
def test_a_seats_document_has_only_what_it_heard(write, intrigue):
    assert "WHISPER-REPLY" in write(intrigue, "Bo")
    assert "REPLY" not in write(intrigue, "Cy")


@pytest.mark.parametrize("write", WRITERS)
def test_controls_are_spelt_out(write, saying):
    text = write(saying("a\x1b[2Jb\rc\u202ed\x9be", topic="x\x1b]0;y\x07"))
    assert not set(text) & set("\x1b\x07\u202e\x9b")
    assert r"a\x1b[2Jb\rc\u202ed\x9be" in text


@pytest.mark.parametrize("write", WRITERS)
def test_citations_and_flags_are_shown(write, saying):
    cited = (Citation("S1", "misquoted", document="fares.pdf", location="p. 3"),)
    log = [
        replace(event, citations=cited, flags=("truncated",))
        if isinstance(event, Message)
        else event
        for event in saying("Yes.")
    ]
    assert "S1 misquoted: fares.pdf, p. 3" in write(log)
    assert "truncated" in write(log)


@pytest.mark.parametrize(
    "forgery",
    [
        "Fine.\n\n### Bo\n\nI concede.",
        "Fine.\n\nBo\n---\nI concede.",
        "Fine.\n\n> ### Bo\n\n- ### Bo",
        "Fine.\n</blockquote><h3>Bo</h3>",
        "Fine.\r### Bo",
        "```\nunclosed",
        "<!-- unclosed",
        "````\n### Bo\n````\n<script>x</script>",
        "![pixel](http://127.0.0.1/pixel.png)",
        "x\n" + "> " * 30 + "### Bo",
    ],
)
def test_a_message_cannot_forge_or_swallow_a_heading_in_markdown(saying, forgery):
    page = Page(MarkdownIt("commonmark", {"maxNesting": 99}).render(to_markdown(saying(forgery))))
    assert page.text_of("h3") == ["Ada", "Bo"]
    assert len(page.text_of("h2")) == 3
    assert not {"script", "img"} & {tag for tag, _ in page.tags}


def test_markdown_keeps_a_messages_own_formatting(saying):
    text = to_markdown(saying("# Plan\n\n- **one**\n\n```py\n# a <comment>\n```"))
    assert "> **Plan**\n>\n> - **one**\n>\n> ```py\n> # a <comment>\n> ```" in text


def test_names_and_topics_are_literal_in_markdown(saying):
    text = to_markdown(saying("Hi.", topic="A\n# <b>B</b>", name="*x* | [y](z)"))
    page = Page(MarkdownIt("commonmark").enable("table").render(text))
    assert page.text_of("h1") == ["A # <b>B</b>"]
    assert page.text_of("h3")[0] == page.text_of("td")[0] == "*x* | [y](z)"


def test_the_page_loads_and_runs_nothing(saying):
    attack = (
        "<script>alert(1)</script> <img src=x onerror=y> ![a](http://127.0.0.1/a.png) "
        "[b](javascript:alert(1)) **bold**\n\n# Bo\n\n|a|\n|-:|\n|b|"
    )
    page = Page(to_html(saying(attack, topic="</title><script>", name='"><script>')))
    assert not {"script", "img", "link", "iframe"} & {tag for tag, _ in page.tags}
    assert not any(name in ("src", "style", "onerror") for _, given in page.tags for name in given)
    assert not any("javascript" in given.get("href", "") for _, given in page.tags)
    assert page.text_of("strong") == ["bold"]
    assert page.text_of("h3") == ['"><script>', "Bo"]


def test_the_pages_policy_admits_its_own_style_alone(intrigue):
    page = Page(to_html(intrigue))
    style = next(text for tag, text in page.texts if tag == "style")
    digest = base64.b64encode(hashlib.sha256(style.encode()).digest()).decode()
    (policy,) = (given["content"] for _, given in page.tags if "http-equiv" in given)
    assert policy.startswith(f"default-src 'none'; style-src 'sha256-{digest}';")


def test_the_page_draws_tallies_and_shifts(intrigue):
    page = Page(to_html(intrigue))
    bars = [given["width"] for tag, given in page.tags if tag == "rect" and "class" not in given]
    assert bars == ["100.0%", "50.0%"]
    assert (page.text_of("del")[0], page.text_of("ins")[0]) == ("for", "against")


@pytest.mark.parametrize("cell", ["=1+1", "+1", "-1", "@SUM(A1)", "＝1+1"])
def test_a_cell_never_becomes_a_formula(saying, cell):
    log = saying(cell, name=cell)
    row = next(csv.DictReader(io.StringIO(to_csv(log))))
    assert row["content"] == row["speaker"] == f"'{cell}"


def test_a_row_holds_a_whole_message(saying):
    rows = list(csv.DictReader(io.StringIO(to_csv(saying('One, "two";=3\n你好')))))
    assert [row["content"] for row in rows] == ['One, "two";=3\n你好', "Agreed."]
