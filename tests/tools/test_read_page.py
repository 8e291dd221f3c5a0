"""Every name resolves to one of two servers of ours, and every number is the second one's.

The first plays a public site: it alone is let past the guard, by its port. So a guard that failed
would reach the second server, and nothing else.
"""

import asyncio
import gzip
import socket

import pytest

from folkmoot.core.tool import ToolError
from folkmoot.tools.web import guard

PUBLIC = "http://public.test"
REFUSED = "not on the public internet"


def redirect(location):
    return {"status": 302, "headers": {"Location": location}}


@pytest.fixture
async def private(new_site):
    return await new_site()


@pytest.fixture(autouse=True)
def names(site, private, monkeypatch):
    """For each name, the servers that successive look-ups give."""
    answers = {"public.test": [[site]]}

    def resolve(host, *given, **named):
        turns = answers.get(host, [[private]])
        servers = turns.pop(0) if len(turns) > 1 else turns[0]
        return [(socket.AF_INET, socket.SOCK_STREAM, 6, "", ("127.0.0.1", s.port)) for s in servers]

    real = guard.may_connect
    monkeypatch.setattr(socket, "getaddrinfo", resolve)
    monkeypatch.setattr(guard, "may_connect", lambda to: to[1] == site.port or real(to))
    return answers


async def test_a_page_is_cited_by_where_it_ended_up(bench, site):
    html = "<html><script>hidden()</script><body><p>公交车免费了。</p></body></html>"
    page = {"body": html.encode("gbk"), "headers": {"Content-Type": "text/html; charset=gbk"}}
    site.answers = [redirect("/news.php?id=1#top"), page]
    [passage] = (await bench.call("read_page", url=PUBLIC)).passages
    assert (passage.text, passage.source) == ("公交车免费了。", f"{PUBLIC}/news.php?id=1")


async def test_the_parts_of_a_long_page_hold_all_of_it_and_need_one_fetch(bench, site):
    paragraphs = [f"Paragraph {n}. " + "word " * 150 + "end." for n in range(12)]
    site.answers = [{"text": "\n\n".join(paragraphs)}]
    tool = await bench.tool("read_page")
    parts = [await tool.run({"url": PUBLIC, "part": n}, bench.context) for n in (1, 2, 3)]
    assert [passage.text for part in parts for passage in part.passages] == paragraphs
    assert "part=2" in parts[0].text and "the last" in parts[2].text
    assert len(site.requests) == 1 and tool.cites


@pytest.mark.parametrize(
    "host",
    [
        *("127.0.0.1", "localhost", "inside.test", "127.1", "2130706433", "0x7f000001"),
        *(
            "0177.0.0.1",
            "127.0.0.1.",
            "１２７。０。０。１",
            "[::ffff:127.0.0.1]",
            "[::ffff:7f00:1]",
        ),
    ],
)
@pytest.mark.parametrize("redirected", [False, True])
async def test_a_private_address_is_refused(bench, site, private, host, redirected):
    url = f"http://{host}:{private.port}/"
    site.answers = [redirect(url)]
    with pytest.raises(ToolError, match=REFUSED):
        await bench.call("read_page", url=PUBLIC if redirected else url)
    assert not private.requests


async def test_a_name_that_changes_its_address_is_refused(bench, site, private, names):
    names["public.test"] = [[site], [private]]
    # Another port in the address makes for a second look-up.
    site.answers = [redirect(f"{PUBLIC}:{private.port}")]
    with pytest.raises(ToolError, match=REFUSED):
        await bench.call("read_page", url=PUBLIC)
    assert (len(site.requests), len(private.requests)) == (1, 0)


async def test_of_several_addresses_only_a_public_one_is_used(bench, site, private, names):
    names["public.test"] = [[private, site]]
    assert (await bench.call("read_page", url=PUBLIC)).passages
    assert not private.requests


async def test_a_proxy_is_not_used(bench, private, monkeypatch):
    monkeypatch.setenv("HTTP_PROXY", private.url)
    assert (await bench.call("read_page", url=PUBLIC)).passages
    assert not private.requests


async def test_only_the_guard_keeps_the_private_server_from_being_read(bench, private, monkeypatch):
    monkeypatch.setattr(guard, "may_connect", lambda to: to[1] == private.port)
    assert (await bench.call("read_page", url=private.url)).passages


def test_which_addresses_are_public():
    """These are only classified. Nothing connects."""
    others = """10.1.2.3 172.16.0.9 192.168.1.9 169.254.7.7 100.64.0.9 0.0.0.0 198.18.0.9 192.0.2.9
        192.0.0.99 224.0.1.9 240.0.0.9 255.255.255.255 :: ::1 fe80::9%eth0 fc00::9 fec0::9 ff0e::9
        ::10.1.2.3 ::ffff:10.1.2.3 64:ff9b::10.1.2.3 64:ff9b:1::9 2002:a01:203:: 2001::9
        2001:db8::9 name.test"""
    assert [host for host in others.split() if guard.is_public(host)] == []
    public = ["93.184.215.14", "::ffff:93.184.215.14", "64:ff9b::93.184.215.14", "2606:2800::9"]
    assert all(map(guard.is_public, public))


@pytest.mark.parametrize(
    "url", ["ftp://public.test", "public.test", "http://", "http://[", "http://public.test:99999"]
)
async def test_only_web_addresses(bench, url):
    with pytest.raises(ToolError, match="starts with http"):
        await bench.call("read_page", url=url)


@pytest.mark.parametrize(
    ("answer", "words"),
    [
        (redirect("/again"), "more than 5 times"),
        (redirect("ftp://public.test/"), "starts with http"),
        (redirect("http://me:pw@public.test/"), "user name or password"),
        ({"status": 404}, "status 404"),
        ({"body": b"RIFF", "content_type": "audio/wav"}, "cannot be read"),
        ({"body": b"not gzip", "headers": {"Content-Encoding": "gzip"}}, "garbled"),
        (
            {"body": gzip.compress(bytes(11_000_000)), "headers": {"Content-Encoding": "gzip"}},
            "too large",
        ),
    ],
)
async def test_failures(bench, site, answer, words):
    site.answers = [answer]
    with pytest.raises(ToolError, match=words):
        await bench.call("read_page", url=PUBLIC)


async def test_a_silent_site_times_out(bench, site):
    site.answers = [lambda request: asyncio.Event().wait()]
    with pytest.raises(ToolError, match="in time"):
        await bench.call({"use": "read_page", "timeout": 0.1}, url=PUBLIC)
