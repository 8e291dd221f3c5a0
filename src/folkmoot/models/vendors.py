"""Services with an API of their own, reached through pydantic-ai."""

import asyncio
from functools import cache
from importlib import import_module
from importlib.util import find_spec

from folkmoot.core.model import ModelFault, Reply, Request
from folkmoot.models.prices import Tariff
from folkmoot.models.providers import Provider
from folkmoot.models.route import Router
from folkmoot.models.spec import ModelSpec

_IN_THE_EXTRA = ("pydantic_ai", "anthropic", "openai", "google.genai")

_loaded: set[str] = set()


class VendorModel:
    """One attempt a call. Nothing heavy is imported until the first."""

    def __init__(self, spec: ModelSpec) -> None:
        self._spec = spec
        self._router = Router(spec)
        self._tariff = Tariff(spec, self._router.provider, self._router.model)

    @property
    def name(self) -> str:
        return self._spec.name

    @property
    def endpoint(self) -> str:
        return self._router.endpoint

    @property
    def window(self) -> int | None:
        return self._tariff.window

    def cost(self, input_tokens: int, output_tokens: int) -> float | None:
        return self._tariff.most(input_tokens, output_tokens)

    async def __call__(self, request: Request) -> Reply:
        provider = self._router.provider
        require_packages(self.name, provider)
        route = self._router.route()
        for module in ("folkmoot.models.vendor_call", *provider.needs):
            if module not in _loaded:
                # These take seconds, in which other seats' streams should go on.
                await asyncio.to_thread(import_module, module)
                _loaded.add(module)
        from folkmoot.models.vendor_call import call_vendor

        return await call_vendor(self._spec, route, request, self._tariff)


def require_packages(name: str, provider: Provider) -> None:
    """Raise a lasting fault that says what to install, if anything is missing."""
    if provider.api == "chat":
        return
    missing = [module for module in ("pydantic_ai", *provider.needs) if not is_installed(module)]
    if not missing:
        return
    wanted = ['"folkmoot[vendors]"']
    if any(module not in _IN_THE_EXTRA for module in missing):
        wanted.append(f'"pydantic-ai-slim[{provider.api}]"')
    raise ModelFault("lasting", f"{name} needs more packages. Run: pip install {' '.join(wanted)}")


@cache
def is_installed(module: str) -> bool:
    try:
        return find_spec(module) is not None
    except ImportError:
        return False
