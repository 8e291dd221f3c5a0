"""The manual's examples run, and its links lead somewhere."""

import re
from pathlib import Path

import pytest
from fake_service import FakeService
from stagehand import answer_for

from folkmoot import Conversation

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
RUNNABLE = ("README", "python", "protocols", "runs", "memory", "simulations", "teams")
EXAMPLES = [
    pytest.param(language, code, id=f"{page.stem}-{number}")
    for page in PAGES
    if page.stem in RUNNABLE
    for number, (language, code) in enumerate(
        re.findall(r"```(python|yaml)\n(.*?)```", page.read_text(encoding="utf-8"), re.DOTALL)
    )
]


@pytest.mark.parametrize(("language", "code"), EXAMPLES)
def test_an_example_runs(language, code, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with FakeService(answer_for) as service:
        for name, value in {"BASE_URL": service.url, "API_KEY": "none"}.items():
            monkeypatch.setenv(f"OPENAI_{name}", value)
        monkeypatch.setenv("FOLKMOOT_MODEL", "openai:fake")
        if language == "python":
            exec(code, {"__name__": "__main__"})
        else:
            Path("example.yaml").write_text(code, encoding="utf-8")
            talk = Conversation.from_file("example.yaml", model="openai:fake")
            assert talk.run().status == "finished"
        assert service.requests or "ScriptedModel" in code


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(encoding="utf-8"), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_links_lead_somewhere(page):
    prose = re.sub(r"```.*?```|`[^`\n]*`", "", page.read_text(encoding="utf-8"), flags=re.DOTALL)
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
        target = page.parent / path if path else page
        assert target.exists(), path
        assert not anchor or anchor in anchors(target), f"{path}#{anchor}"


def test_the_readme_lists_every_page():
    readme = PAGES[0].read_text(encoding="utf-8")
    assert [page.name for page in PAGES[1:] if f"(docs/{page.name})" not in readme] == []
