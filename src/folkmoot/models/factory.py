"""From a model's name or mapping to a Model, with its throttle, retries and fallbacks."""

import os
from collections.abc import Awaitable, Iterator, Mapping
from functools import lru_cache, partial
from typing import Any

from folkmoot.core.embedder import Embedder
from folkmoot.core.errors import InputError, inside
from folkmoot.core.model import Model, ModelFault, Reply, Request
from folkmoot.core.network import proxy_for
from folkmoot.core.options import parse
from folkmoot.models.chat import ChatModel
from folkmoot.models.embeddings import ServedEmbedder
from folkmoot.models.endpoints import ENDPOINTS
from folkmoot.models.environment import load_dotenv
from folkmoot.models.fallback import Fallback
from folkmoot.models.load_balancer import LoadBalancer
from folkmoot.models.providers import CHAT, find_provider
from folkmoot.models.retry import Retrying
from folkmoot.models.route import Router
from folkmoot.models.spec import ModelSpec
from folkmoot.models.vendors import VendorModel, require_packages
from folkmoot.models.wrapper import Wrapper

Given = str | Mapping[str, Any] | ModelSpec | None


class Throttled(Wrapper):
    """Passes each call through its endpoint's throttle, which all conversations share."""

    def __call__(self, request: Request) -> Awaitable[Reply]:
        return ENDPOINTS.throttle(self.endpoint).run(partial(self.inner, request))


def open_model(spec: Given = None) -> Model:
    """The model that `spec` names; for None, FOLKMOOT_MODEL or else the embedded one.

    It loads and contacts nothing. A wrong name raises InputError, whereas a missing key or
    package is a lasting fault of the first call, and `problems` tells of it beforehand.
    """
    specs = chain(spec)
    named = spec is not None or bool(default_name())
    models: list[Model] = [
        Retrying(_connect(each, named), each.retries, has_fallback=index < len(specs))
        for index, each in enumerate(specs, 1)
    ]
    return models[0] if len(models) == 1 else Fallback(models)


def open_embedder(spec: Given = None) -> Embedder:
    """Open an embedding model. Nothing is loaded or contacted until it is used.

    Args:
        spec: Its name or mapping. By default, the embedded one.

    Raises:
        InputError: For a name that is wrong.
    """
    first, *spares = chain("local" if spec is None else spec)
    if spares:
        raise InputError(
            "an embedding model takes no fallback, since the vectors of two models cannot be "
            "compared. Remove it.",
            "fallback",
        )
    if len(first.addresses) > 1:
        raise InputError("an embedding model takes one address. Remove the others.", "base_url")
    if is_embedded(first):
        from folkmoot.models.embedded import EmbeddedEmbedder

        return EmbeddedEmbedder(first)
    return ServedEmbedder(first)


def problems(spec: Given = None) -> list[str]:
    """What would stop a call to this model or its fallbacks, as far as is known offline."""
    return list(dict.fromkeys(text for each in chain(spec) for text in own_problems(each)))


def own_problems(spec: ModelSpec) -> Iterator[str]:
    if is_embedded(spec):
        return
    router = Router(spec)
    try:
        require_packages(spec.name, router.provider)
    except ModelFault as fault:
        yield str(fault)
    for each in spec.by_endpoint():
        try:
            proxy_for(Router(each).route().base)
        except ModelFault as fault:
            yield str(fault)


def chain(spec: Given) -> list[ModelSpec]:
    """A model and its fallbacks, in the order that they are tried. Raises InputError."""
    load_dotenv()
    if spec is not None:
        return list(_flatten(spec))
    try:
        return list(_flatten(default_name() or "local"))
    except InputError as error:
        raise InputError(f"FOLKMOOT_MODEL: {error}") from None


def default_name() -> str:
    return os.environ.get("FOLKMOOT_MODEL", "").strip()


def is_embedded(spec: ModelSpec) -> bool:
    return spec.name.partition(":")[0] == "local"


def _flatten(given: str | Mapping[str, Any] | ModelSpec) -> Iterator[ModelSpec]:
    if isinstance(given, str):
        spec = _plain(given.strip())
    elif isinstance(given, ModelSpec):
        spec = given
    else:
        spec = parse(ModelSpec, dict(given) if isinstance(given, Mapping) else given)
    if not is_embedded(spec):
        try:
            find_provider(spec)
        except InputError as error:
            # A bare name has no "name" key for the error to point at.
            raise (InputError(str(error)) if isinstance(given, str) else error) from None
    yield spec
    for index, spare in enumerate(spec.fallback):
        with inside("fallback", index):
            yield from _flatten(spare)


def _connect(spec: ModelSpec, named: bool) -> Model:
    if is_embedded(spec):
        from folkmoot.models.embedded import EmbeddedModel

        return EmbeddedModel(spec, named=named)
    provider = find_provider(spec)[0]
    if provider.api == CHAT and spec is _plain(spec.name):
        held = ENDPOINTS.clients.get(spec.name)
        if held is None or held[0] is not provider:
            if len(ENDPOINTS.clients) > 256:
                ENDPOINTS.clients.clear()
            held = ENDPOINTS.clients[spec.name] = provider, Throttled(ChatModel(spec))
        return held[1]
    client = ChatModel if provider.api == CHAT else VendorModel
    copies = [Throttled(client(each)) for each in spec.by_endpoint()]
    return copies[0] if len(copies) == 1 else LoadBalancer(copies)


@lru_cache(maxsize=256)
def _plain(name: str) -> ModelSpec:
    return ModelSpec(name=name)
