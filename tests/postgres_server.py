"""A real PostgreSQL server with default settings, on a free loopback port, and ways to reach it."""

import os
import secrets
import shutil
import socket
import subprocess
import tempfile
import threading
import time
from contextlib import contextmanager, suppress
from pathlib import Path
from urllib.parse import quote, urlsplit

import psycopg
import pytest

PASSWORD = "zebra@quartz/7?x"
"""It needs percent-encoding. Look for `zebra` and `quartz` to find any spelling or half of it."""
_USER = "moot"


def _programs():
    debians = sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb"))
    if not (initdb := debians[-1] if debians else shutil.which("initdb")):
        pytest.skip("PostgreSQL's initdb is missing: install Debian's or conda-forge's postgresql")
    return Path(initdb).resolve().parent


def _free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def _unprivileged():
    """PostgreSQL and PgBouncer refuse to run as root."""
    return {"user": "nobody", "extra_groups": []} if os.geteuid() == 0 else {}


def _own_folder():
    folder = Path(tempfile.mkdtemp(prefix="folkmoot-postgres-"))
    if user := _unprivileged().get("user"):
        shutil.chown(folder, user)
    return folder


def _await_server(url, process, log):
    while True:
        assert process.poll() is None, log.read_text()
        with suppress(psycopg.OperationalError):
            return psycopg.connect(url).close()
        time.sleep(0.05)


def at_port(url, port):
    return url.replace(f":{urlsplit(url).port}/", f":{port}/")


def sql(url, statement, *values):
    with psycopg.connect(url, autocommit=True) as database:
        cursor = database.execute(statement, values or None)
        return cursor.fetchall() if cursor.description else None


class PostgresServer:
    def __enter__(self):
        self._programs, self.port = _programs(), _free_port()
        self._folder = _own_folder()
        (self._folder / "password").write_text(PASSWORD)
        (self._folder / "password").chmod(0o644)
        options = ["-U", _USER, "--pwfile=password", "--auth=scram-sha-256", "--no-sync"]
        self._run("initdb", "-D", "data", "-E", "UTF8", "--locale=C", *options)
        self.start()
        return self

    def __exit__(self, *_):
        self.stop("immediate")
        shutil.rmtree(self._folder)

    def url(self, database="postgres"):
        return f"postgresql://{_USER}:{quote(PASSWORD, safe='')}@127.0.0.1:{self.port}/{database}"

    @contextmanager
    def database(self, options=""):
        name = f"test_{secrets.token_hex(4)}"
        sql(self.url(), f"CREATE DATABASE {name} {options}")
        yield self.url(name)
        sql(self.url(), f"DROP DATABASE {name} WITH (FORCE)")

    def start(self):
        place = ["-D", "data", "-h", "127.0.0.1", "-p", str(self.port), "-k", ""]
        with (log := self._folder / "log").open("a") as output:
            self._process = subprocess.Popen(
                [self._programs / "postgres", *place],
                cwd=self._folder,
                stdout=output,
                stderr=output,
                **_unprivileged(),
            )
        _await_server(self.url(), self._process, log)

    def stop(self, mode="fast"):
        """`immediate` is a crash, from which the next start must recover."""
        self._run("pg_ctl", "stop", "-D", "data", "-m", mode, "--no-wait")
        self._process.wait()

    @contextmanager
    def stopped(self, mode="fast"):
        self.stop(mode)
        try:
            yield
        finally:
            self.start()

    def _run(self, program, *arguments):
        command = [self._programs / program, *arguments]
        done = subprocess.run(command, cwd=self._folder, capture_output=True, **_unprivileged())
        assert done.returncode == 0, done.stderr.decode()


@contextmanager
def pgbouncer(url, mode):
    """Yields the URL of the same database behind a real pooler."""
    if not (program := shutil.which("pgbouncer") or shutil.which("/usr/sbin/pgbouncer")):
        pytest.skip("pgbouncer is missing: install Debian's or conda-forge's")
    folder, port = _own_folder(), _free_port()
    (folder / "users").write_text(f'"{_USER}" "{PASSWORD}"\n')
    (folder / "ini").write_text(
        f"[databases]\n* = host=127.0.0.1 port={urlsplit(url).port}\n[pgbouncer]\n"
        f"listen_addr = 127.0.0.1\nlisten_port = {port}\nunix_socket_dir =\npool_mode = {mode}\n"
        "auth_type = scram-sha-256\nauth_file = users\n"
    )
    for name in ("users", "ini"):
        (folder / name).chmod(0o644)
    with (
        (folder / "log").open("w") as log,
        subprocess.Popen([program, "ini"], cwd=folder, stderr=log, **_unprivileged()) as process,
    ):
        try:
            _await_server(at_port(url, port), process, folder / "log")
            yield at_port(url, port)
        finally:
            process.kill()
            shutil.rmtree(folder)


class FaultyNetwork:
    """Passes bytes between a client and the server, until it is told to fail. Use its `url`."""

    def __init__(self, url):
        self._target, self._listener = urlsplit(url).port, socket.create_server(("127.0.0.1", 0))
        self.url = at_port(url, self._listener.getsockname()[1])
        self.down = False
        """New connections are closed at once."""
        self.lost_answers = 0
        self._doomed, self._links, self._silent = None, [], set()

    def __enter__(self):
        threading.Thread(target=self._accept, daemon=True).start()
        return self

    def __exit__(self, *_):
        _shut(self._listener)
        self.cut()
        for end in (self._listener, *(end for link in self._links for end in link)):
            end.close()

    def cut(self):
        for link in self._links:
            _shut(*link)

    def go_silent(self):
        """The connections so far stay open at both ends, and carry nothing more."""
        self._silent.update(self._links)

    def lose_answer_to(self, words, *, stay_down=False):
        """The next request with these bytes is carried out, and its client never hears so."""
        self._doomed = words, stay_down

    def _accept(self):
        with suppress(OSError):
            while client := self._listener.accept()[0]:
                if self.down:
                    client.close()
                    continue
                link = client, socket.create_connection(("127.0.0.1", self._target))
                self._links.append(link)
                losing = []
                for ends in (link, link[::-1]):
                    ends[0].setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                    relay = threading.Thread(target=self._relay, args=(link, *ends, losing))
                    relay.daemon = True
                    relay.start()

    def _relay(self, link, source, sink, losing):
        with suppress(OSError):
            while data := source.recv(1 << 20):
                if source is link[0] and self._doomed and self._doomed[0] in data:
                    losing.append(self._doomed[1])
                    self._doomed = None
                elif source is link[1] and losing:
                    self.lost_answers, self.down = self.lost_answers + 1, losing[0]
                    break
                if link not in self._silent:
                    sink.sendall(data)
        if link not in self._silent:
            _shut(*link)


def _shut(*ends):
    for end in ends:
        with suppress(OSError):
            end.shutdown(socket.SHUT_RDWR)
