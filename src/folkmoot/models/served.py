"""What is known of a model behind an API without calling it."""

from urllib.parse import urlsplit

from folkmoot.models.prices import Tariff
from folkmoot.models.route import Router
from folkmoot.models.spec import ModelSpec


class ServedModel:
    def __init__(self, spec: ModelSpec, key: str | None = None) -> None:
        self._spec = spec
        self._router = Router(spec, key)
        self._tariff = Tariff(spec, self._router.provider, self._router.model)

    @property
    def name(self) -> str:
        return self._spec.name

    @property
    def endpoint(self) -> str:
        return self._router.endpoint

    @property
    def window(self) -> int | None:
        provider = self._router.provider
        if provider.cloud_suffixes and (
            self._router.model.endswith(tuple(provider.cloud_suffixes))
            or urlsplit(self.endpoint).hostname in provider.hosts
        ):
            # It runs with its whole window, which no local setting changes.
            return self._spec.context
        return self._tariff.window

    @property
    def takes_tools(self) -> bool:
        return self._router.provider.tools if self._spec.tools is None else self._spec.tools

    @property
    def takes_images(self) -> bool:
        return self._router.provider.images if self._spec.images is None else self._spec.images

    def cost(self, input_tokens: int, output_tokens: int) -> float | None:
        return self._tariff.most(input_tokens, output_tokens)
