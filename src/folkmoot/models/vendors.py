"""Services with an API of their own, reached through pydantic-ai."""

import asyncio
from functools import cache
from importlib import import_module
from importlib.util import find_spec

from folkmoot.core.model import ModelFault, Reply, Request
from folkmoot.models.providers import CHAT, Provider
from folkmoot.models.served import ServedModel

_IN_THE_EXTRA = ("pydantic_ai", "anthropic", "openai", "google.genai")

_loaded: set[str] = set()


class VendorModel(ServedModel):
    """One attempt a call. Nothing heavy is imported until the first."""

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
    if provider.api == CHAT:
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
