import asyncio
import json
import socket

import pytest
from yarl import URL

from folkmoot.core.passages import Passage
from folkmoot.core.tool import ToolError
from folkmoot.tools.web import services

HITS = [{"title": f"Title {n}", "url": f"https://x.test/{n}", "content": "Text."} for n in range(9)]
FOUND = {"text": json.dumps({"results": [{"title": "No address"}, None, HITS[0], *HITS]})}


@pytest.fixture(autouse=True)
def no_pauses(monkeypatch):
    monkeypatch.setattr(services, "PAUSES", (0, 0))


@pytest.fixture
def tavily(site, monkeypatch):
    monkeypatch.setenv("TAVILY_API_KEY", "hunter22")
    site.answers = [FOUND]
    return {"use": "web_search", "provider": "tavily", "url": site.url}


async def test_tavily(bench, site, tavily):
    output = await bench.call({**tavily, "results": 2}, query="免费公交")
    assert output.passages == [Passage(f"Title {n}\nText.", f"https://x.test/{n}") for n in (0, 1)]
    [request] = site.requests
    assert (request.method, request.path) == ("POST", "/search")
    assert request.headers["Authorization"] == "Bearer hunter22"
    assert json.loads(site.bodies[0]) == {"query": "免费公交", "max_results": 2}
    assert (await bench.tool(tavily)).cites


@pytest.mark.parametrize("ending", ["/sx", "/sx/", "/sx/search"])
async def test_searxng_is_asked_without_the_tavily_key(bench, site, tavily, monkeypatch, ending):
    monkeypatch.delenv("TAVILY_API_KEY")
    monkeypatch.setenv("SEARXNG_URL", site.url + ending)
    assert len((await bench.call("web_search", query="a&b")).passages) == 5
    assert site.requests[0].path == "/sx/search"
    assert dict(site.requests[0].query) == {"q": "a&b", "format": "json"}
    monkeypatch.setenv("TAVILY_API_KEY", "hunter22")
    await bench.call({"use": "web_search", "url": site.url}, query="a")
    assert "Authorization" not in site.requests[1].headers


async def test_passing_faults_are_tried_again(bench, site, tavily):
    site.answers = [{"status": 503}, {"status": 429, "headers": {"Retry-After": "0"}}, FOUND]
    assert (await bench.call(tavily, query="a")).passages
    assert len(site.requests) == 3


@pytest.mark.parametrize(
    ("provider", "answer", "words", "attempts"),
    [
        ("tavily", {"status": 401, "text": "hunter22 is wrong"}, "Check TAVILY_API_KEY", 1),
        ("tavily", {"status": 432}, "used up", 1),
        ("tavily", {"status": 500}, "status 500", 3),
        ("tavily", {"status": 429, "headers": {"Retry-After": "3600"}}, "status 429", 1),
        ("tavily", {"text": "x" * 2_000_001}, "too large", 1),
        ("searxng", {"status": 403}, "search.formats", 1),
        ("searxng", {"text": "<html>"}, "not SearXNG's", 1),
        (
            "searxng",
            {"text": '{"results": [], "unresponsive_engines": [["a", "slow"]]}'},
            "slow",
            1,
        ),
    ],
)
async def test_failures(bench, site, tavily, provider, answer, words, attempts):
    site.answers = [answer]
    with pytest.raises(ToolError, match=words) as raised:
        await bench.call({**tavily, "provider": provider}, query="a")
    assert "hunter22" not in str(raised.value)
    assert len(site.requests) == attempts


async def test_a_silent_service_times_out(bench, site, tavily, monkeypatch):
    monkeypatch.setattr(services, "_SECONDS", 0.05)
    site.answers = [lambda request: asyncio.Event().wait()]
    with pytest.raises(ToolError, match="did not answer in time"):
        await bench.call(tavily, query="a")


async def test_no_results_is_said(bench, site, tavily):
    site.answers = [{"text": '{"results": []}'}]
    assert (await bench.call(tavily, query="a")).text == "Nothing was found."


async def test_proxy_variables(bench, site, new_site, tavily, monkeypatch):
    proxy = await new_site()
    proxy.answers = [FOUND]
    direct = [(socket.AF_INET, socket.SOCK_STREAM, 6, "", ("127.0.0.1", site.port))]
    monkeypatch.setattr(socket, "getaddrinfo", lambda *given, **named: direct)
    monkeypatch.setenv("HTTP_PROXY", proxy.url)
    named = {"use": "web_search", "url": "http://search.test"}
    await bench.call(named, query="through the proxy")
    await bench.call(tavily, query="loopback")
    monkeypatch.setenv("NO_PROXY", "search.test")
    await bench.call(named, query="exempt")
    assert [request.host for request in proxy.requests] == ["search.test"]
    assert len(site.requests) == 2


def test_a_range_in_no_proxy_and_a_proxy_of_the_wrong_kind(bench, monkeypatch):
    monkeypatch.setenv("HTTP_PROXY", "socks5://proxy.test:1080")
    monkeypatch.setenv("NO_PROXY", "192.0.2.0/24")
    assert services._proxy_for(URL("http://192.0.2.7:8888/search")) is None
    with pytest.raises(ToolError, match="not an HTTP proxy"):
        services._proxy_for(URL("http://search.test/search"))


async def test_the_users_own_function(bench):
    def mine(query):
        yield Passage(query, "notes")
        yield {"href": "https://x.test", "body": "Text."}

    output = await bench.call({"use": "web_search", "search": lambda q: mine(q)}, query="buses")
    assert output.passages == [Passage("buses", "notes"), Passage("Text.", "https://x.test")]


@pytest.mark.parametrize(
    ("function", "words"),
    [(lambda q: "text", "a list of"), (lambda q: [q], "a list of"), (lambda q: 1 / 0, "ZeroDiv")],
)
async def test_a_faulty_function(bench, function, words):
    with pytest.raises(ToolError, match=words):
        await bench.call({"use": "web_search", "search": function}, query="a")


async def test_a_blank_query_is_not_sent(bench, site):
    with pytest.raises(ToolError, match='"query"'):
        await bench.call({"use": "web_search", "url": site.url}, query=" ")
    assert not site.requests
