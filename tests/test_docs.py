"""The manual's examples run, and its links lead somewhere."""

import re

import pytest
from manual.pages import PAGES, ROOT, anchors, blocks, links, text_of
from manual.reader import follow


def name_of(page):
    return page.name


@pytest.mark.parametrize("page", [page for page in PAGES if blocks(text_of(page))], ids=name_of)
def test_every_example_runs(page, monkeypatch, tmp_path):
    if problems := follow(page.name, text_of(page), monkeypatch, tmp_path):
        pytest.fail("\n\n".join(problems), pytrace=False)


@pytest.mark.parametrize("page", PAGES, ids=name_of)
def test_links_lead_somewhere(page):
    for path, anchor in links(text_of(page)):
        target = page.parent / path if path else page
        assert target.exists(), path
        assert not anchor or anchor in anchors(text_of(target)), f"{path}#{anchor}"


def test_the_readme_links_every_page():
    linked = {ROOT / path for path, _ in links(text_of(ROOT / "README.md"))}
    assert set(PAGES) - linked == {ROOT / "README.md"}


def test_the_readmes_have_the_same_code_and_links():
    def skeleton(name):
        text = text_of(ROOT / name)
        # Comments, and quoted text that is a phrase or a name, are in each one's language.
        spoken = r' *(?:#.*|"(?:[A-Z]|[^\x00-\x7f])[^"]*")|-zh\b'
        code = [(block.language, re.sub(spoken, "", block.code)) for block in blocks(text)]
        return code, [link for link in links(text) if not link[0].startswith("README")]

    assert skeleton("README.zh.md") == skeleton("README.md")
