"""The generated Python reference is current, and everything public is documented."""

import json
import runpy
from dataclasses import dataclass

import pytest

from manual.pages import ROOT, anchors, text_of


@pytest.fixture(scope="module")
def script():
    return runpy.run_path(str(ROOT / "scripts" / "reference.py"))


def test_the_page_is_current(script):
    assert text_of("reference.md") == script["page"](), "Run `make reference`."


def test_everything_public_is_documented(script):
    if problems := script["problems"]():
        pytest.fail("\n".join(problems), pytrace=False)


def test_every_pinned_name_is_on_the_page():
    pinned = json.loads((ROOT / "tests" / "promises.json").read_text(encoding="utf-8"))
    page = text_of("reference.md")
    for name in (name for name in pinned if " " not in name):
        owner, _, member = name.partition(".")
        section = page.partition(f"\n### `{owner}`\n")[2].partition("\n##")[0]
        assert name.replace(".", "").lower() in anchors(page) or f"- `{member}`" in section, name


@dataclass
class Kettle:
    litres: int
    """How much it holds."""
    colour: str

    def boil(self, degrees, *, whistle=True):
        """Heat the water.

        Args:
            degrees: How hot.
            minutes: How long.
        """

    def pour(self):
        return self.litres


def test_what_is_undocumented_is_named(script):
    sections = script["sections_of"](Kettle)
    assert [problem for section in sections for problem in script["problems_in"](section)] == [
        "Kettle has no docstring.",
        "Kettle.colour has no docstring.",
        "Kettle.boil leaves `whistle` out of its Args.",
        "Kettle.boil has `minutes` in its Args, and no such argument.",
        "Kettle.pour has no docstring.",
    ]
