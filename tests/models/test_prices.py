import random
from datetime import UTC, datetime

import genai_prices
import genai_prices.data_snapshot
import pytest
from fake_service import Raw
from models.asking import ask

from folkmoot.models import open_model
from folkmoot.models.price_list import ListedModel, Tokens
from folkmoot.models.providers import known_providers

pytestmark = pytest.mark.usefixtures("isolated")

ANSWER = Raw(
    {
        "choices": [{"message": {"content": "Hi."}}],
        "usage": {
            "prompt_tokens": 1000,
            "completion_tokens": 100,
            "prompt_tokens_details": {"cached_tokens": 400},
        },
    }
)


async def test_a_listed_model_has_its_price_and_window(service):
    service.script = ANSWER
    used = genai_prices.Usage(input_tokens=1000, cache_read_tokens=400, output_tokens=100)
    listed = genai_prices.calc_price(used, "gpt-4o", provider_id="openai")
    spec = service.spec(name="openai:gpt-4o")
    assert (await ask(spec)).usage.cost == pytest.approx(float(listed.total_price))
    assert open_model(spec).window == listed.model.context_window


async def test_the_users_price_and_window_win(service):
    service.script = ANSWER
    price = {"input": 2, "output": 10, "cached": 1}
    spec = service.spec(name="openai:gpt-4o", price=price, context=999)
    assert (await ask(spec)).usage.cost == pytest.approx(0.0026)
    assert (open_model(spec).window, open_model(spec).cost(10**6, 0)) == (999, 2)


def test_the_most_a_call_can_cost_includes_writing_the_cache():
    used = genai_prices.Usage(input_tokens=1000)
    plain = genai_prices.calc_price(used, "claude-sonnet-4-5", provider_id="anthropic")
    assert open_model("anthropic:claude-sonnet-4-5").cost(1000, 0) > plain.total_price


@pytest.mark.parametrize("name", ["openai:unheard-of", "vllm:gpt-4o"])
def test_an_unknown_price_is_not_zero(name):
    assert (open_model(name).cost(1, 1), open_model(name).window) == (None, None)


def test_ollama_is_assumed_to_have_its_smallest_window(isolated):
    assert open_model("ollama:m").window == 4096
    isolated["OLLAMA_CONTEXT_LENGTH"] = "16384"
    assert open_model("ollama:m").window == 16384
    assert open_model({"name": "ollama:m", "context": 9000}).window == 9000


def test_the_price_list_knows_every_provider_that_we_point_to():
    listed = {provider.id for provider in genai_prices.data_snapshot.get_snapshot().providers}
    assert {provider.prices for provider in known_providers().values()} - listed == {""}


def test_every_listed_price_is_the_lists_own_on_both_sides_of_each_tier():
    chance, tiered = random.Random(0), 0
    wanted = {provider.prices for provider in known_providers().values()}
    providers = [p for p in genai_prices.data_snapshot.get_snapshot().providers if p.id in wanted]
    for provider, model in ((p, m) for p in providers for m in p.models[:60]):
        prices = vars(model.get_prices(datetime.now(UTC))).values()
        starts = {tier.start for price in prices for tier in getattr(price, "tiers", ())}
        tiered += bool(starts)
        listing = ListedModel(model)
        for read in (0, chance.randint(1, 9999), *starts, *(start + 1 for start in starts)):
            tokens = Tokens(read, chance.randint(0, 999), read // 3, read // 4)
            used = genai_prices.Usage(
                input_tokens=read,
                output_tokens=tokens.output,
                cache_read_tokens=tokens.cached,
                cache_write_tokens=tokens.written,
            )
            listed = float(model.calc_price(used, provider).total_price)
            assert listing.cost(tokens) == pytest.approx(listed, rel=1e-12), model.id
    assert tiered
