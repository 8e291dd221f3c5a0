"""What is known of a model behind an API without calling it."""

import os
from urllib.parse import urlsplit

from folkmoot.models.price_list import listing_of
from folkmoot.models.prices import Tariff
from folkmoot.models.route import Router
from folkmoot.models.spec import ModelSpec


class ServedModel:
    def __init__(self, spec: ModelSpec, key: str | None = None) -> None:
        self.name, self._spec = spec.name, spec
        self._router = Router(spec, key)
        provider = self._router.provider
        self._tariff = Tariff(spec, provider, self._router.model)
        self.takes_tools = provider.tools if spec.tools is None else spec.tools
        self.takes_images = provider.images if spec.images is None else spec.images

    @property
    def endpoint(self) -> str:
        return self._router.endpoint

    @property
    def window(self) -> int | None:
        provider, model = self._router.provider, self._router.model
        if self._spec.context:
            return self._spec.context
        if provider.cloud_suffixes and (
            model.endswith(tuple(provider.cloud_suffixes))
            or urlsplit(self.endpoint).hostname in provider.hosts
        ):
            # It runs with its whole window, which no local setting changes.
            return None
        told = os.environ.get(provider.context_env, "").strip() if provider.context_env else ""
        if told.isdecimal() and int(told):
            return int(told)
        if provider.context:
            return provider.context
        listing = listing_of(provider.prices, model)
        return listing.window if listing else None

    def cost(self, input_tokens: int, output_tokens: int) -> float | None:
        return self._tariff.most(input_tokens, output_tokens)
