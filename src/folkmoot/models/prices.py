"""What a model costs."""

from folkmoot.core.usage import UNREPORTED, Usage
from folkmoot.models.price_list import Tokens, listing_of
from folkmoot.models.providers import Provider
from folkmoot.models.spec import ModelSpec, Price


class Tariff:
    """A model's price: as the user gave it, or else from the genai-prices list."""

    def __init__(self, spec: ModelSpec, provider: Provider, model: str) -> None:
        self._spec, self._provider, self._model = spec, provider, model

    def most(self, input_tokens: int, output_tokens: int) -> float | None:
        """Some services charge extra for a prompt that they write to their cache."""
        plain = self._cost(Tokens(input_tokens, output_tokens))
        if plain is None:
            return None
        written = self._cost(Tokens(input_tokens, output_tokens, written=input_tokens))
        return max(plain, written or 0)

    def usage(self, tokens: Tokens | None) -> Usage:
        if tokens is None:
            return UNREPORTED
        cached = min(tokens.cached, tokens.input)
        written = min(tokens.written, tokens.input - cached)
        cost = self._cost(Tokens(tokens.input, tokens.output, cached, written))
        return Usage(1, tokens.input, cached, tokens.output, cost)

    def _cost(self, tokens: Tokens) -> float | None:
        if self._spec.price:
            return charge(self._spec.price, tokens.input, tokens.cached, tokens.output)
        listing = listing_of(self._provider.prices, self._model)
        return listing.cost(tokens) if listing else None


def charge(price: Price, input_tokens: int, cached_tokens: int, output_tokens: int) -> float:
    cached_rate = price.input if price.cached is None else price.cached
    fresh = input_tokens - cached_tokens
    return (fresh * price.input + cached_tokens * cached_rate + output_tokens * price.output) / 1e6
