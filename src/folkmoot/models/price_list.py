"""Prices and windows from the genai-prices list."""

from bisect import bisect_left
from datetime import UTC, datetime
from decimal import Decimal
from functools import cache
from typing import Any, NamedTuple


class Tokens(NamedTuple):
    """What a service counted. `input` includes the tokens read from and written to its cache."""

    input: int
    output: int
    cached: int = 0
    written: int = 0


class ListedModel:
    def __init__(self, model: Any) -> None:
        self._model = model
        self.window: int | None = model.context_window
        self._rates: dict[int, _Rates] = {}

    def cost(self, tokens: Tokens) -> float:
        # Some prices change on a date, or with the hour.
        prices = self._model.get_prices(datetime.now(UTC))
        if id(prices) not in self._rates:
            self._rates[id(prices)] = _Rates(prices)
        return self._rates[id(prices)].cost(tokens)


class _Rates:
    """The library takes longer over one sum than the engine over a whole turn.

    Between two tiers a cost is linear in the counts, so it is asked only for the rate of each.
    """

    def __init__(self, prices: Any) -> None:
        self._prices = prices
        tiers = (tier for price in vars(prices).values() for tier in getattr(price, "tiers", ()))
        self._starts = sorted({0, *(tier.start for tier in tiers)})
        self._fee = self._exact(Tokens(0, 0))
        self._by_tier: dict[int, tuple[Decimal, ...]] = {}

    def cost(self, tokens: Tokens) -> float:
        if not tokens.input:
            return float(self._exact(tokens))
        least = self._starts[bisect_left(self._starts, tokens.input) - 1] + 1
        if least not in self._by_tier:
            plain = self._exact(Tokens(least, 0))
            more = Tokens(least, 1), Tokens(least, 0, cached=1), Tokens(least, 0, written=1)
            self._by_tier[least] = (
                (plain - self._fee) / least,
                *(self._exact(each) - plain for each in more),
            )
        return float(sum(map(Decimal.__mul__, self._by_tier[least], tokens), self._fee))

    def _exact(self, tokens: Tokens) -> Decimal:
        import genai_prices

        used = genai_prices.Usage(
            input_tokens=tokens.input,
            output_tokens=tokens.output,
            cache_read_tokens=tokens.cached,
            cache_write_tokens=tokens.written,
        )
        total: Decimal = self._prices.calc_price(used)["total_price"]
        return total


@cache
def listing_of(provider: str, model: str) -> ListedModel | None:
    if not provider:
        return None
    import genai_prices

    try:
        return ListedModel(
            genai_prices.calc_price(genai_prices.Usage(), model, provider_id=provider).model
        )
    except LookupError:
        return None
