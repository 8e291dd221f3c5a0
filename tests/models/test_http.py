"""HTTP itself, against servers that write every byte by hand."""

import asyncio
import gzip
import re
import ssl

import pytest
import trustme
from models.asking import ask, fault_of, request

from folkmoot.core.network import tls_context
from folkmoot.models import close_connections, open_model

pytestmark = pytest.mark.usefixtures("isolated")

BODY = b'{"choices": [{"message": {"content": "Hi."}}]}'


def response(body=BODY, *headers, status=b"200 OK"):
    lines = [b"HTTP/1.1 " + status, b"content-length: %d" % len(body), *headers]
    return b"\r\n".join([*lines, b"", body])


class Server:
    """Gives every request the same bytes. As a proxy, it tunnels to `onward`."""

    def __init__(self, answer, onward):
        self.heads, self.connections = [], 0
        self._answer, self._onward = answer, onward

    async def serve(self, reader, writer):
        self.connections += 1
        try:
            while head := (await reader.readuntil(b"\r\n\r\n")).decode():
                self.heads.append(head)
                if head.startswith("CONNECT"):
                    return await self._tunnel(reader, writer)
                await reader.readexactly(int(re.search(r"(?i)content-length: (\d+)", head)[1]))
                writer.write(self._answer)
                if self._answer.startswith(b"HTTP/1.0"):
                    break
        except (asyncio.IncompleteReadError, OSError):
            pass
        finally:
            writer.close()

    async def _tunnel(self, reader, writer):
        async def pipe(source, sink):
            while data := await source.read(65536):
                sink.write(data)
            sink.close()

        theirs = await asyncio.open_connection("127.0.0.1", self._onward.port)
        writer.write(b"HTTP/1.1 200 OK\r\n\r\n")
        await asyncio.gather(pipe(reader, theirs[1]), pipe(theirs[0], writer))


@pytest.fixture
async def serve():
    listeners = []

    async def start(answer=None, tls=None, onward=None):
        server = Server(answer or response(), onward)
        listeners.append(await asyncio.start_server(server.serve, "127.0.0.1", 0, ssl=tls))
        server.port = listeners[-1].sockets[0].getsockname()[1]
        url = f"http{'s' * bool(tls)}://127.0.0.1:{server.port}/v1"
        server.spec = {"name": "compatible:m", "base_url": url, "retries": 0}
        return server

    yield start
    await close_connections()
    for listener in listeners:
        listener.close()


@pytest.fixture
def authority():
    tls_context.cache_clear()
    yield trustme.CA()
    tls_context.cache_clear()


def certified(authority, name="127.0.0.1"):
    context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    authority.issue_cert(name).configure_cert(context)
    return context


@pytest.mark.parametrize(
    ("answer", "connections"),
    [
        (response(), 1),
        (response(gzip.compress(BODY), b"content-encoding: gzip"), 1),
        (b"HTTP/1.1 103 Early Hints\r\n\r\n" + response(), 1),
        (
            b"HTTP/1.1 200 OK\r\ntransfer-encoding: chunked\r\n\r\n%x\r\n%b\r\n0\r\n\r\n"
            % (len(BODY), BODY),
            1,
        ),
        (response(BODY, b"connection: close"), 3),
        (b"HTTP/1.0 200 OK\r\n\r\n" + BODY, 3),
    ],
    ids=["plain", "gzip", "hints", "chunked", "close", "until the end"],
)
async def test_each_form_of_response_is_read_and_a_connection_is_kept_if_it_may_be(
    serve, answer, connections
):
    server = await serve(answer)
    model = open_model(server.spec)
    texts = [(await model(request("长" * size))).text for size in (1, 1_000_000, 9)]
    assert (texts, server.connections) == (["Hi."] * 3, connections)
    assert server.heads[0].startswith("POST /v1/chat/completions HTTP/1.1\r\nHost: 127.0.0.1:")
    assert server.heads[0].lower().count("content-length") == 1


async def test_a_connection_that_was_asked_to_close_is_not_used_again(serve):
    server = await serve()
    model = open_model(server.spec | {"headers": {"Connection": "close"}})
    await model(request()), await model(request())
    assert server.connections == 2


async def test_the_answer_to_a_call_that_was_given_up_reaches_no_later_call(serve):
    server = await serve(response()[:-5])
    model = open_model(server.spec | {"timeout": 0.05})
    for _ in range(2):
        with pytest.raises(Exception, match="silent"):
            await model(request())
    assert server.connections == 2


async def test_a_redirect_is_not_followed(serve):
    elsewhere = await serve()
    moved = f"location: {elsewhere.spec['base_url']}".encode()
    server = await serve(response(b"", moved, status=b"307 Moved"))
    assert "has moved" in str(await fault_of(server.spec))
    assert not elsewhere.connections


@pytest.mark.parametrize(("trusted", "name"), [(False, "127.0.0.1"), (True, "other.test")])
async def test_a_certificate_must_be_trusted_and_name_the_host(serve, authority, trusted, name):
    if trusted:
        authority.configure_trust(tls_context())
    server = await serve(tls=certified(authority, name))
    assert "cannot be verified" in str(await fault_of(server.spec))
    assert not server.heads


async def test_tls_directly_and_through_a_proxy_that_sees_no_key(serve, authority, isolated):
    authority.configure_trust(tls_context())
    server = await serve(tls=certified(authority))
    isolated["MY_KEY"], spec = "secret", server.spec | {"api_key_env": "MY_KEY"}
    assert (await ask(spec)).text == "Hi."
    proxy = await serve(onward=server)
    isolated |= {"HTTPS_PROXY": f"http://me:pw@127.0.0.1:{proxy.port}", "NO_PROXY": "<-loopback>"}
    assert (await ask(spec)).text == "Hi."
    [tunnel] = proxy.heads
    assert "Basic bWU6cHc=" in tunnel and "secret" not in tunnel
    assert all("Bearer secret" in head and "Basic" not in head for head in server.heads)


async def test_a_plain_proxy_gets_the_whole_address_and_its_login_every_time(serve, isolated):
    server, proxy = await serve(), await serve()
    isolated |= {"HTTP_PROXY": f"http://me:pw@127.0.0.1:{proxy.port}", "NO_PROXY": "<-loopback>"}
    await ask(server.spec), await ask(server.spec)
    first = f"POST {server.spec['base_url']}/chat/completions HTTP/1.1"
    assert [head.startswith(first) and "bWU6cHc=" in head for head in proxy.heads] == [True] * 2


async def test_a_header_cannot_smuggle_in_another(serve, tmp_path):
    server = await serve()
    (tmp_path / "providers.toml").write_text('[compatible]\nheaders = { a = "b\\r\\nc: d" }')
    assert "bad address or header" in str(await fault_of(server.spec))
    assert not server.connections


async def test_a_model_follows_its_address_and_its_proxy_as_they_change(serve, isolated):
    first, second, proxy = [await serve() for _ in range(3)]
    model = open_model("openai:m")
    for server in (first, second):
        isolated["OPENAI_BASE_URL"] = server.spec["base_url"]
        assert model.endpoint == server.spec["base_url"]
        await model(request())
    isolated |= {"HTTP_PROXY": f"http://127.0.0.1:{proxy.port}", "NO_PROXY": "<-loopback>"}
    await model(request())
    assert [len(server.heads) for server in (first, second, proxy)] == [1, 1, 1]
