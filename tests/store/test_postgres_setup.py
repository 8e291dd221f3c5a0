"""Opening a store in PostgreSQL: its URL, its tables, and what stands in between."""

import re
import sys
import traceback
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from manual.pages import ROOT, text_of
from manual.reader import follow
from postgres_server import PASSWORD, pgbouncer, sql

from folkmoot import InputError
from folkmoot.core.errors import RunBusyError, StoreError
from folkmoot.core.events import Start
from folkmoot.store import default_path, open_store
from folkmoot.store.postgres import layout
from folkmoot.store.postgres.session import ServerAddress
from folkmoot.store.postgres.store import PostgresStore
from folkmoot.web.folder_scan import files_under

START = Start(run="r", seq=1, topic="T", agents=("A",))


def refusal(where, kind):
    """All that a traceback of the failure shows, which must be without the password."""
    with pytest.raises(kind) as raised:
        open_store(where)
    shown = "".join(traceback.format_exception(raised.value))
    assert "zebra" not in shown and "quartz" not in shown
    return str(raised.value)


@pytest.mark.parametrize(
    "url",
    [
        "postgresql://u:zebra@quartz@127.0.0.1:{port}/d",
        "postgresql://u:zebra/quartz@127.0.0.1:{port}/d",
        "postgresql://u:zebra?quartz@127.0.0.1:{port}/d",
        "postgresql://u:zebra%quartz@127.0.0.1:{port}/d",
        "postgresql://u:zebra%00quartz@127.0.0.1:{port}/d",
        "postgresql://u:zebra%ffquartz@127.0.0.1:{port}/d",
        "postgresql://u:zebra quartz@127.0.0.1:{port}/d",
        "postgresql://u:zebra\udcffquartz@127.0.0.1:{port}/d",
        "postgresql://u%3Azebra@127.0.0.1:{port}/d",
        "postgresql://127.0.0.1:zebra/d",
        "postgresql://u:zebra@[::1/d",
        "postgresql://u:zebra@127.0.0.1:{port}/d?nonsense=1",
        "postgresql://127.0.0.1:{port}/d?password=zebra&quartz",
        "postgresql://127.0.0.1:{port}/d?Password=zebra",
        "postgresql://127.0.0.1:{port}?password=zebra@quartz",
        "postgresql://127.0.0.1:{port}/d&password=zebra",
        "postgresql+psycopg://u:zebra@127.0.0.1:{port}/d",
        "POSTGRESQL://u:zebra@127.0.0.1:{port}/d",
        " postgresql://u:zebra@127.0.0.1:{port}/d",
        "postgersql://u:zebra@127.0.0.1:{port}/d",
        "postgresql:/u:zebra@127.0.0.1:{port}/d",
        "host=127.0.0.1 port={port} password=zebra",
    ],
    ids=ascii,
)
def test_a_malformed_url_is_refused_unshown(url, postgres_server, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    url = url.format(port=postgres_server.port)
    for where in (url, Path(url), tmp_path / url)[: 3 if url.startswith("postgresql:") else 1]:
        assert "postgresql://USER:PASSWORD@HOST" in refusal(where, InputError)
    assert list(tmp_path.iterdir()) == []


def test_a_password_may_be_given_in_any_of_libpqs_ways(postgres_url, monkeypatch):
    login, _, place = postgres_url.rpartition("@")
    bare, encoded = f"postgresql://moot@{place}", login.rpartition(":")[2]
    assert "PGPASSWORD" in refusal(bare, StoreError)
    stores = [open_store(postgres_url), open_store(f"{bare}?pass%77ord={encoded}")]
    monkeypatch.setenv("PGPASSWORD", PASSWORD)
    stores.append(open_store(bare))
    assert {(each.name, each.path) for each in stores} == {(bare, stores[0].path)}
    other = open_store(f"postgres://moot@{place}?password={encoded}&sslmode=disable")
    assert repr(other) == f"<PostgresStore postgres://moot@{place}?sslmode=disable>"


def test_a_failure_to_connect_names_the_next_step(postgres_server, postgres_url):
    assert "right password" in refusal(postgres_url.replace("zebra", "zebras"), StoreError)
    assert "Create the database" in refusal(postgres_server.url("absent"), StoreError)
    with postgres_server.stopped():
        assert "server is running" in refusal(postgres_url, StoreError)


def test_a_missing_extra_is_named(postgres_url, monkeypatch):
    monkeypatch.setitem(sys.modules, "psycopg", None)
    monkeypatch.delitem(sys.modules, "folkmoot.store.postgres.session")
    assert "folkmoot[postgres]" in refusal(postgres_url, InputError)


def test_many_create_the_tables_at_once(postgres_url, tmp_path):
    with ThreadPoolExecutor(12) as pool:
        stores = pool.map(PostgresStore, [ServerAddress(postgres_url)] * 12, [tmp_path] * 12)
    assert len({each.path for each in stores}) == 1


def test_a_newer_store_is_left_untouched(postgres_url):
    store = open_store(postgres_url)
    sql(postgres_url, "UPDATE folkmoot.folkmoot_store SET version = 99")
    with pytest.raises(StoreError, match="newer Folkmoot"):
        store.another()
    assert sql(postgres_url, "SELECT version FROM folkmoot.folkmoot_store") == [(99,)]


def test_an_older_store_is_migrated_whole_or_not_at_all(postgres_url, monkeypatch):
    store, released = open_store(postgres_url), layout.MIGRATIONS
    store.append([START])
    step = "CREATE TABLE more (x integer)"
    monkeypatch.setattr(layout, "MIGRATIONS", [*released, (step, "NONSENSE")])
    with pytest.raises(StoreError):
        store.another()
    monkeypatch.setattr(layout, "MIGRATIONS", [*released, (step,)])
    assert (store.another().events("r"), store.another().path) == ([START], store.path)
    assert sql(postgres_url, "SELECT count(*) FROM folkmoot.more") == [(0,)]


def test_an_applications_own_tables_are_left_alone(postgres_url):
    sql(postgres_url, "CREATE TABLE events (x integer); CREATE SCHEMA folkmoot")
    sql(postgres_url, "CREATE TABLE folkmoot.events (x integer)")
    assert "another program's tables" in refusal(postgres_url, StoreError)
    sql(postgres_url, "DROP TABLE folkmoot.events")
    open_store(postgres_url).append([START])
    assert sql(postgres_url, "SELECT count(*) FROM public.events") == [(0,)]


def test_a_user_needs_only_a_schema_of_its_own(postgres_url):
    user = postgres_url.rpartition("/")[2]
    sql(postgres_url, f"CREATE USER {user} PASSWORD '{PASSWORD}'")
    url = postgres_url.replace("//moot:", f"//{user}:")
    assert "own the schema folkmoot" in refusal(url, StoreError)
    sql(postgres_url, f"CREATE SCHEMA folkmoot AUTHORIZATION {user}")
    open_store(url).append([START])
    assert open_store(url).events("r") == [START]


def test_a_database_that_cannot_hold_every_text_is_refused(postgres_server):
    with postgres_server.database("ENCODING 'LATIN1' TEMPLATE template0") as url:
        assert "ENCODING 'UTF8'" in refusal(url, StoreError)


def test_ids_are_compared_bytewise_whatever_the_databases_collation(postgres_server):
    with postgres_server.database("LOCALE_PROVIDER icu ICU_LOCALE 'en' TEMPLATE template0") as url:
        store = open_store(url)
        store.append([START])
        keys = [f"request/{run}/0a" for run in ("r", "R", "r%", "r/b")]
        for key in keys:
            store.keep(key, "")
        store.delete("r")
        assert list(map(store.recall, keys)) == [None, "", "", ""]


def test_each_database_has_a_private_folder_that_the_page_never_lists(postgres_server):
    with postgres_server.database() as one, postgres_server.database() as two:
        path, other = open_store(one).path, open_store(two).path
    assert path != other and path.is_relative_to(default_path().parent / "postgresql")
    assert path.parent.stat().st_mode & 0o077 == 0
    (workspaces := path.with_name("runs-files")).mkdir()
    (workspaces / "scenario.yaml").touch()
    assert set(files_under(default_path().parent)) == {path, other}


def test_a_pooler_in_transaction_mode_is_refused(postgres_url):
    with pgbouncer(postgres_url, "transaction") as url:
        assert "session mode" in refusal(url, StoreError)


def test_a_pooler_in_session_mode_keeps_claims_apart(postgres_url):
    with pgbouncer(postgres_url, "session") as url:
        store = open_store(url)
        store.claim("r", 0)
        store.append([START])
        with pytest.raises(RunBusyError):
            store.another().claim("r", 1)
        store.release("r")
        store.another().claim("r", 1)


def test_the_manuals_examples_run(postgres_url, monkeypatch, tmp_path):
    monkeypatch.setenv("DATABASE_URL", postgres_url)
    text = re.sub("<!-- checked by: .* -->\n", "", text_of(ROOT / "docs/postgresql.md"))
    assert follow("postgresql.md", text, monkeypatch, tmp_path) == []
    assert len(open_store(postgres_url).summaries()) == 2
