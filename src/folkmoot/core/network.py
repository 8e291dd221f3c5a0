"""This computer's settings for reaching a service: its proxies, and whom it trusts."""

import ipaddress
import os
from contextlib import suppress
from functools import cache, lru_cache
from typing import TYPE_CHECKING
from urllib.parse import urlsplit

from folkmoot.core.model import ModelFault
from folkmoot.core.secrets import is_web_address

if TYPE_CHECKING:
    import ssl

_NAMES = ("http_proxy", "https_proxy", "all_proxy", "no_proxy")
_VARIABLES = (*_NAMES, *(name.upper() for name in _NAMES))
_LOOPBACK_TOO = "<-loopback>"
"""An entry in NO_PROXY that sends loopback through the proxy as well, as it does in Chromium."""


def proxy_for(url: str) -> str | None:
    """Asking the system is slow, so the answer is kept for as long as the variables stay."""
    return _proxy_for(url, tuple(map(os.environ.get, _VARIABLES)))


@lru_cache(maxsize=256)
def _proxy_for(url: str, variables: tuple[str | None, ...]) -> str | None:
    address = urlsplit(url)
    host = address.hostname or ""
    if is_loopback(host) and not any(_LOOPBACK_TOO in (value or "") for value in variables):
        return None
    import urllib.request

    proxies = urllib.request.getproxies()
    proxy = proxies.get(address.scheme) or proxies.get("all")
    if not proxy or urllib.request.proxy_bypass(address.netloc) or _in_range(host, proxies):
        return None
    proxy = proxy if "://" in proxy else f"http://{proxy}"
    if not is_web_address(proxy):
        raise ModelFault(
            "lasting",
            f"The proxy for {host} is not an HTTP proxy. Set {address.scheme.upper()}_PROXY to an "
            f"http:// address, or add {host} to NO_PROXY.",
        )
    return proxy


def _in_range(host: str, proxies: dict[str, str]) -> bool:
    """NO_PROXY often holds ranges such as 10.0.0.0/8, which urllib does not read."""
    for entry in proxies.get("no", "").split(","):
        with suppress(ValueError):
            if ipaddress.ip_address(host) in ipaddress.ip_network(entry.strip(), strict=False):
                return True
    return False


@lru_cache(maxsize=256)
def is_loopback(host: str | None) -> bool:
    try:
        address = ipaddress.ip_address(host or "")
    except ValueError:
        return f".{host}".endswith(".localhost")
    return address.is_loopback or address.is_unspecified


@cache
def tls_context() -> "ssl.SSLContext":
    import ssl

    context = ssl.create_default_context()
    paths = ssl.get_default_verify_paths()
    if not (paths.cafile or (paths.capath and os.listdir(paths.capath))):  # noqa: PTH208
        # Python from python.org comes without any certificates on macOS.
        import certifi

        context.load_verify_locations(certifi.where())
    return context
