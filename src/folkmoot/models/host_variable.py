"""Reads an address in the forms that Ollama takes in OLLAMA_HOST."""

import re
from urllib.parse import urlsplit

from folkmoot.models.providers import Provider

_PORT = re.compile(r"(\[.*\]|[^:]*):(\w*)")
# The same variable tells the server where to listen, and not every system can connect to "all".
_EVERY_INTERFACE = {"": "127.0.0.1", "0.0.0.0": "127.0.0.1", "[::]": "[::1]"}


def url_of_host(given: str, provider: Provider) -> str:
    """The base URL for `host`, `host:port`, `:port` or a URL, any of which may have a path."""
    scheme, _, rest = given.rpartition("://")
    place, slash, path = rest.rstrip("/").partition("/")
    login, at, place = place.rpartition("@")
    host, port = match.groups() if (match := _PORT.fullmatch(place)) else (place, "")
    if ":" in host and not host.startswith("["):
        host = f"[{host}]"
    if not (scheme or port):
        if host in provider.hosts:
            scheme = "https"
        else:
            port = str(urlsplit(provider.base_url).port or "")
    place = _EVERY_INTERFACE.get(host, host) + (port and f":{port}")
    path = (slash + path).removesuffix(provider.path) + provider.path
    return f"{scheme or 'http'}://{login}{at}{place}{path}"
