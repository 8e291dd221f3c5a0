"""The hosted models that the manual names are ones that can be called."""

import re

import genai_prices
import pytest
from manual.pages import ROOT

from folkmoot.models.providers import known_providers

pytestmark = pytest.mark.usefixtures("isolated")

PAGES = sorted([*ROOT.glob("README*.md"), *ROOT.glob("docs/**/*.md")])
RETIRED = {"deepseek-chat", "deepseek-reasoner"}
"""The price list keeps these for old bills, and does not mark them as deprecated."""


def is_current(prices, model):
    try:
        listed = genai_prices.calc_price(genai_prices.Usage(), model, provider_id=prices).model
    except LookupError:
        return False
    return not listed.deprecated and model not in RETIRED


def test_every_hosted_model_in_the_manual_is_current_in_the_price_list():
    prices = {name: each.prices for name, each in known_providers().items() if each.prices}
    # A placeholder, such as MODEL, is in capitals.
    pattern = re.compile(rf"(?<![\w-])({'|'.join(prices)}):([a-z][\w./:-]*\w)")
    named = {
        (page.name, provider, model)
        for page in PAGES
        for provider, model in pattern.findall(page.read_text(encoding="utf-8"))
    }
    assert named
    assert {each for each in named if not is_current(prices[each[1]], each[2])} == set()
