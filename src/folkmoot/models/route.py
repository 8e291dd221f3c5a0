"""Where a call goes and what it carries, worked out from the environment of the moment."""

import base64
import os
import re
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from functools import lru_cache
from typing import Any
from urllib.parse import SplitResult, unquote, urlsplit

from folkmoot.core.codec import valid_text
from folkmoot.core.model import ModelFault
from folkmoot.core.network import is_loopback
from folkmoot.core.secrets import KEY_SHAPE, VARIABLE, is_web_address
from folkmoot.models.host_variable import url_of_host
from folkmoot.models.providers import CHAT, Provider, find_provider, for_embeddings
from folkmoot.models.spec import ModelSpec

_LONGEST_QUOTE = 400
_TOKEN_IN_A_PATH = re.compile(r"[^/]{20,}")


@dataclass(slots=True)
class Route:
    """One call's address and credentials."""

    name: str
    model: str
    provider: Provider
    base: str = ""
    """The base URL without login or query: safe to show. Empty when a vendor's SDK finds it."""
    query: str = field(default="", repr=False)
    official: bool = False
    """It leads to the provider's own service, not to a gateway or a server of the user's."""
    key: str = field(default="", repr=False)
    key_variable: str = ""
    headers: dict[str, str] = field(default_factory=dict, repr=False)
    body: dict[str, Any] = field(default_factory=dict, repr=False)
    secrets: list[str] = field(default_factory=list, repr=False)

    def quote(self, text: str) -> str:
        """Someone else's words, made short and safe to show and store."""
        for secret in sorted(filter(None, (self.key, *self.secrets)), key=len, reverse=True):
            # A placeholder key such as "x" must not take letters out of other words.
            edge = r"\b" if len(secret) < 8 and secret.isalnum() else ""
            text = re.sub(edge + re.escape(secret) + edge, "[hidden]", text)
        text = re.sub(r"(?<=://)[^/\s@]+@", "", text[: 10 * _LONGEST_QUOTE])
        text = re.sub(r"[\w-]+\*{4,}[\w-]*", "[hidden]", KEY_SHAPE.sub("[hidden]", text))
        text = " ".join("".join(c if c.isprintable() else " " for c in valid_text(text)).split())
        return text if len(text) <= _LONGEST_QUOTE else text[:_LONGEST_QUOTE] + "..."


class Router:
    """Looks at the environment before each call, so that a resumed run sees a mended key."""

    def __init__(
        self, spec: ModelSpec, key: str | None = None, *, embeddings: bool = False
    ) -> None:
        self.spec = spec
        self.provider, self.model = find_provider(spec)
        if embeddings:
            self.provider = for_embeddings(self.provider, spec.name)
        self._key = key
        self._url = next(iter(spec.addresses), "")
        self._route: Route | None = None
        self._read: dict[str, str] = {}
        """The variables that the route was made from."""
        self._placing: dict[str, str] = {}
        """Those of them that its address was."""

    @property
    def endpoint(self) -> str:
        if self._route and self._route.base and self._stands(self._placing):
            return self._route.base
        self._route = None
        try:
            address = self._address([])
        except ModelFault:
            address = None
        return self._base(address) if address else self.spec.name.partition(":")[0]

    def foreign_address(self) -> str | None:
        """Where calls go, safe to show, unless that is the provider's own or usual address."""
        route = Route(self.spec.name, self.model, self.provider)
        try:
            address = self._address(route.secrets)
        except ModelFault:
            return None
        home = _split(self.provider.base_url)
        if (
            not address
            or self._is_official(address)
            or (home and _origin(home) == _origin(address))
        ):
            return None
        base = urlsplit(self._base(address))
        path = _TOKEN_IN_A_PATH.sub("[hidden]", route.quote(base.path))
        return f"{base.scheme}://{base.netloc}{path}"

    def route(self) -> Route:
        """Raises a lasting ModelFault if an address, a key or a variable is missing."""
        if self._route is None or not self._stands(self._read):
            self._route, self._read = None, {}
            self._route = self._find_route()
        return self._route

    def _stands(self, variables: dict[str, str]) -> bool:
        return all(_variable(name) == value for name, value in variables.items())

    def _variable(self, name: str) -> str:
        value = self._read[name] = _variable(name)
        return value

    def _find_route(self) -> Route:
        spec, provider = self.spec, self.provider
        route = Route(spec.name, self.model, provider)
        address = self._address(route.secrets)
        self._placing = self._read.copy()
        headers = self._expand({**provider.headers, **spec.headers}, route.secrets)
        route.headers = {name.lower(): value for name, value in headers.items()}
        route.body = self._expand({**provider.body, **spec.body}, route.secrets)
        route.official = address is None or self._is_official(address)
        if address:
            route.base, route.query = self._base(address), address.query
            route.secrets += [v for v in re.findall("=([^&]+)", address.query) if len(v) > 18]
            if address.username or address.password:
                login = unquote(f"{address.username}:{address.password or ''}")
                route.headers["authorization"] = (
                    f"Basic {base64.b64encode(login.encode()).decode()}"
                )
                route.secrets.append(unquote(address.password or address.username or ""))
        route.secrets += [
            value.rpartition(" ")[2]
            for name, value in route.headers.items()
            if name.endswith(("authorization", "key", "token"))
        ]
        self._add_key(route, address)
        return route

    def _address(self, secrets: list[str]) -> SplitResult | None:
        provider = self.provider
        if self._url:
            url, source = self._expand(self._url, secrets), '"base_url"'
        elif url := self._variable(provider.base_url_env):
            source = provider.base_url_env
        elif url := self._host_url():
            source = provider.host_env
        elif url := provider.base_url:
            source = 'the provider\'s "base_url"'
        elif provider.api != CHAT:
            return None
        else:
            raise self._fault(f'has no address. Set {provider.base_url_env}, or give "base_url".')
        if address := _split(url):
            return address
        raise self._fault(f"has a bad address: {source} must look like https://host/v1.")

    def _host_url(self) -> str:
        host = self._variable(self.provider.host_env).strip("\"' ")
        return host and url_of_host(host, self.provider)

    def _base(self, address: SplitResult) -> str:
        path = address.path.rstrip("/").removesuffix("/chat/completions")
        path = path.removesuffix("/embeddings") or self.provider.path
        return f"{address.scheme}://{address.netloc.rpartition('@')[2]}{path}"

    def _is_official(self, address: SplitResult) -> bool:
        host, home = address.hostname or "", _split(self.provider.base_url)
        if is_loopback(host):
            return False
        if home and _origin(home) == _origin(address):
            return True
        return address.scheme == "https" and any(fnmatchcase(host, h) for h in self.provider.hosts)

    def _owns_key(self, address: SplitResult) -> bool:
        """Whether the user's own settings, and not a scenario file, tie this address to the key."""
        home, moved = (
            _split(self.provider.base_url),
            _split(self._variable(self.provider.base_url_env) or self._host_url()),
        )
        if moved and _origin(moved) == _origin(address):
            return True
        return bool(home and is_loopback(home.hostname) and is_loopback(address.hostname))

    def _add_key(self, route: Route, address: SplitResult | None) -> None:
        if self._key is not None:
            route.key = self._key
            return
        if self.spec.api_key_env:
            variables, required = [self.spec.api_key_env], True
        elif route.official or (address and self._owns_key(address)):
            signed = "authorization" in route.headers or self.provider.key_header in route.headers
            variables, required = self.provider.keys, route.official and not signed
        else:
            return
        route.key_variable = next(
            filter(self._variable, variables), variables[0] if variables else ""
        )
        route.key = self._variable(route.key_variable)
        if variables and required and not route.key:
            raise self._fault(f"needs a key. Set {variables[0]} in the environment or in .env.")
        if not (route.key.isascii() and route.key.isprintable()):
            raise self._fault(
                f"cannot use {route.key_variable}, which holds a line break or a character that "
                "no key has. Copy the key again."
            )

    def _expand(self, value: Any, secrets: list[str]) -> Any:
        def fill(match: re.Match[str]) -> str:
            found = self._variable(match[1])
            if not found or not found.isprintable():
                raise self._fault(f"needs {match[1]}, on one line, in the environment or in .env.")
            secrets.append(found)
            return found

        if isinstance(value, str):
            return VARIABLE.sub(fill, value)
        if isinstance(value, dict):
            return {name: self._expand(inner, secrets) for name, inner in value.items()}
        if isinstance(value, list):
            return [self._expand(inner, secrets) for inner in value]
        return value

    def _fault(self, text: str) -> ModelFault:
        return ModelFault("lasting", f"{self.spec.name} {text}")


def _variable(name: str) -> str:
    return os.environ.get(name, "").strip() if name else ""


@lru_cache(maxsize=256)
def _split(url: str) -> SplitResult | None:
    return urlsplit(url) if is_web_address(url) else None


def _origin(address: SplitResult) -> tuple[str, str | None, int]:
    return address.scheme, address.hostname, address.port or (80, 443)[address.scheme == "https"]
