"""Tavily and SearXNG."""

import asyncio
import json
import os
import random
from dataclasses import dataclass, field
from typing import Any

import aiohttp
from yarl import URL

from folkmoot.core.model import ModelFault
from folkmoot.core.network import proxy_for
from folkmoot.core.secrets import VARIABLE, is_web_address, redact
from folkmoot.core.tool import ToolError
from folkmoot.tools.environment import NotSetUp, expand
from folkmoot.tools.options import ToolOptions
from folkmoot.tools.web.transfer import new_session, read_body, trouble

PAUSES = (0.5, 2.0)
"""Seconds before each further attempt."""
MOST_BYTES = 2_000_000
_SECONDS = 15
_LONGEST_PAUSE = 10
_LONGEST_QUERY = 400
_PASSING = (408, 429, 500, 502, 503, 504)
_ADVICE = {
    ("Tavily", 401): "Check TAVILY_API_KEY.",
    ("Tavily", 432): "The plan's searches are used up.",
    ("Tavily", 433): "The spending limit is reached.",
    ("SearXNG", 403): 'Add "json" to search.formats in its settings.yml.',
}


@dataclass(frozen=True, slots=True)
class Service:
    name: str
    url: URL = field(repr=False)
    key: str = field(default="", repr=False)

    async def search(self, query: str, most: int) -> list[Any]:
        query = query[:_LONGEST_QUERY]
        for pause in (*PAUSES, None):
            try:
                status, asked, body = await self._request(query, most)
            except (aiohttp.ClientError, OSError) as error:
                asked, failure = 0, f"{self.name} cannot be reached: {trouble(error)}."
            else:
                if status == 200:
                    return self._results(body)
                advice = _ADVICE.get((self.name, status), "")
                failure = f"{self.name} answered with status {status}. {advice}".strip()
                if status not in _PASSING or asked > _LONGEST_PAUSE:
                    break
            if pause is not None:
                await asyncio.sleep(max(asked, pause * random.uniform(0.75, 1.25)))
        raise ToolError(failure)

    async def _request(self, query: str, most: int) -> tuple[int, int, bytes]:
        """The status, the seconds that the service asks us to wait, and the body."""
        if self.name == "Tavily":
            method, url = "POST", self.url
            sent: dict[str, Any] = {
                "json": {"query": query, "max_results": most},
                "headers": {"Authorization": f"Bearer {self.key}"},
            }
        else:
            method, url, sent = "GET", self.url.update_query(q=query, format="json"), {}
        async with (
            new_session(_SECONDS) as session,
            session.request(method, url, proxy=_proxy_for(url), **sent) as response,
        ):
            wait = response.headers.get("Retry-After", "")
            body = await read_body(response, MOST_BYTES)
            return response.status, int(wait[:9]) if wait.isdecimal() else 0, body

    def _results(self, body: bytes) -> list[Any]:
        try:
            answer = json.loads(body)
            results = answer["results"]
        except (ValueError, LookupError, TypeError, RecursionError):
            results = None
        if not isinstance(results, list):
            raise ToolError(f"The answer is not {self.name}'s. Check the service's address.")
        if not results and (silent := answer.get("unresponsive_engines")):
            engines = redact(str(silent))[:200]
            raise ToolError(f"Nothing was found, and these engines did not answer: {engines}")
        return results


def service_for(options: ToolOptions) -> Service:
    key = os.environ.get("TAVILY_API_KEY", "").strip()
    searxng = options.url or os.environ.get("SEARXNG_URL", "").strip()
    if options.provider == "tavily" or (key and not searxng and not options.provider):
        if not key:
            raise NotSetUp("Searching with Tavily needs a key. Set TAVILY_API_KEY.")
        if not (key.isascii() and key.isprintable()):
            raise ToolError("TAVILY_API_KEY holds characters that no key has. Copy it again.")
        return Service("Tavily", _endpoint(options.url or "https://api.tavily.com"), key)
    if not searxng:
        wanted = "SEARXNG_URL" if options.provider else "TAVILY_API_KEY or SEARXNG_URL"
        raise NotSetUp(f"No search service is set up. Set {wanted}.")
    return Service("SearXNG", _endpoint(searxng))


def _endpoint(written: str) -> URL:
    if not is_web_address(address := expand(written)):
        holder = " and ".join(VARIABLE.findall(written)) or "SEARXNG_URL"
        raise ToolError(f"{holder} must give an address such as http://localhost:8888.")
    url = URL(address)
    path = url.path.rstrip("/").removesuffix("/search")
    return url.with_path(f"{path}/search", keep_query=True)


def _proxy_for(url: URL) -> str | None:
    """Not aiohttp's trust_env, which would also send what is in ~/.netrc."""
    try:
        return proxy_for(str(url.origin()))
    except ModelFault as fault:
        raise ToolError(str(fault)) from None
