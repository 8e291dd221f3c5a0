import os

import pytest
from web_site import TOKEN, Site

from folkmoot.web.uploads import safe_name

PEOPLE = {"topic": "Tea?", "agents": [{"name": "You", "human": True}]}


def test_everything_wants_the_token(site):
    paths = site.get("/openapi.json").json()["paths"]
    requests = [(method, path) for path, methods in paths.items() for method in methods]
    requests += [("get", path) for path in ("/", "/page/index.html", "/openapi.json", "/nothing")]
    nobody, stranger = site.client(), site.client("wrong")
    for client in (nobody, stranger):
        assert {client.request(*request).status_code for request in requests} == {401}
    assert nobody.get("/api/runs", params={"token": TOKEN}).status_code == 401
    assert nobody.get("/", params={"token": "wrong é"}).status_code == 401
    assert site.get("/docs").status_code == site.get("/redoc").status_code == 404


def test_links_set_cookies_that_do_not_mix(site, tmp_path):
    browser, run = site.client(), site.start(PEOPLE)
    link = site.post(f"{run}/players", json={"seat": "You"}).json()["link"]
    query = browser.get(link).headers["location"].removeprefix("/")
    assert browser.get("/page/index.html").status_code == 200
    assert browser.get("/api/session").status_code == 401
    entered = browser.get("/", params={"token": TOKEN})
    cookie = entered.headers["set-cookie"]
    assert (entered.status_code, entered.headers["location"]) == (303, "/")
    assert "HttpOnly" in cookie and "SameSite=lax" in cookie and "owner" not in cookie
    with Site(tmp_path) as second:
        assert browser.get(f"{second.url}/api/session").status_code == 401
        browser.get(second.url, params={"token": TOKEN})
    assert browser.get("/api/session").json()["role"] == "owner"
    assert browser.get(f"/api/session{query}").json()["seat"] == "You"
    assert browser.get("/api/session?player=other").status_code == 401
    kept = [f"{file}{file.read_text()}" for file in site.state.settings.home.glob("players/*")]
    assert kept and link.partition("=")[2] not in str(kept)


def test_host_and_origin_are_checked(site, tmp_path):
    def status(site, **headers):
        return site.get("/api/session", headers=headers).status_code

    for host in ("evil.example", "localhost.evil.example", "evil@localhost", "192.0.2.1", "[", ""):
        assert status(site, host=host) == 403
    for origin in ("http://evil.example", "null", "http://127.0.0.1:1"):
        assert status(site, origin=origin) == 403
    assert status(site, origin=site.url) == status(site, host="[::1]:80") == 200
    with Site(tmp_path, exposed=True, names=frozenset({"moot.example"})) as shared:
        hosts = ("192.0.2.1:80", "moot.example", "evil.example")
        assert [status(shared, host=host) for host in hosts] == [200, 200, 403]


def test_every_response_has_the_strict_policy(site):
    for response in (site.get("/"), site.get("/nothing"), site.client().get("/api/runs")):
        policy = response.headers["content-security-policy"]
        assert "default-src 'none'; script-src 'self';" in policy
        assert not any(loose in policy for loose in ("unsafe", "http", "*"))
        assert response.headers["x-content-type-options"] == "nosniff"
        assert response.headers["referrer-policy"] == "no-referrer"


def test_bodies_and_uploads_have_limits(tmp_path):
    caps = {"body_bytes": 100, "file_bytes": 200, "upload_bytes": 300, "upload_files": 2}
    with Site(tmp_path, caps=caps) as site:
        upload = f"/api/uploads/{site.post('/api/uploads').json()['id']}"
        for body in (b" " * 101, iter([b" " * 60] * 2)):
            assert site.post("/api/checks", content=body).status_code == 413
        for body in (b"x" * 201, iter([b"x" * 150] * 2)):
            assert site.put(f"{upload}/a", content=body).status_code == 413
        sent = [("a", 200), ("b", 101), ("b", 1), ("c", 1), ("a", 200)]
        codes = [site.put(f"{upload}/{name}", content=b"x" * n).status_code for name, n in sent]
        assert codes == [201, 413, 201, 413, 201]
        assert [file["size"] for file in site.get(upload).json()["files"]] == [200, 1]
        assert not list(site.state.settings.home.rglob("*.part"))


def test_an_upload_stays_in_its_folder(site):
    upload = f"/api/uploads/{site.post('/api/uploads').json()['id']}"
    assert site.put(f"{upload}/..%2F..%2Fx.txt", content=b"x").json()["name"] == "x.txt"
    assert site.get(upload).json()["files"] == [
        {"name": "x.txt", "size": 1, "readable": True, "problem": ""}
    ]
    assert site.put("/api/uploads/%2E%2E/x.txt", content=b"x").status_code == 404


def test_a_restart_deletes_the_old_uploads_that_no_run_uses(site):
    used, unused, fresh = uploads = [site.post("/api/uploads").json()["id"] for _ in range(3)]
    site.put(f"/api/uploads/{used}/a.txt", content=b"Tea.")
    site.rest(site.start(PEOPLE | {"embeddings": "none"}, upload=used, max_turns=0))
    folder = site.state.settings.home / "uploads"
    (folder / f"{fresh}.part").touch()
    for name in (used, unused, f"{fresh}.part", "none"):
        (folder / name).touch()
        os.utime(folder / name, (0, 0))
    site.restart()
    assert [site.get(f"/api/uploads/{each}").status_code for each in uploads] == [200, 404, 200]
    assert {entry.name for entry in folder.iterdir()} == {used, fresh, "none"}


@pytest.mark.parametrize(
    ("name", "safe"),
    [
        ("报告 (2).pdf", "报告 (2).pdf"),
        ("C:\\a\\b.txt", "b.txt"),
        ("..", "file"),
        (".env", "env"),
        ("NUL.txt", "_NUL.txt"),
        ("a*[b]:\0\n.md", "a__b____.md"),
        ("长" * 300 + ".md", "长" * 40 + ".md"),
    ],
)
def test_names_are_made_safe(name, safe):
    assert safe_name(name) == safe


def test_bad_input_is_a_400_in_the_one_shape(site):
    run, deep = site.start(PEOPLE), "[" * 400 + "]" * 400
    for path, body in [
        ("/api/runs", "{"),
        ("/api/runs", "{}"),
        ("/api/runs", '{"scenario": "debate", "sed": 1}'),
        ("/api/runs", '{"scenario": "debate", "topic": ""}'),
        ("/api/runs", '{"scenario": "debate", "model": "\\ud800"}'),
        ("/api/runs", '{"scenario": "debate", "seed": 99999999999999999999}'),
        ("/api/runs", '{"scenario": "debate", "limits": {"cost": NaN}}'),
        ("/api/runs", '{"scenario": "debate", "seats": []}'),
        ("/api/runs", f'{{"scenario": "debate", "seats": [{{"traits": {{"a": {deep}}}}}]}}'),
        ("/api/runs", f'{{"scenario": "debate", "model": {{"fallback": {deep}}}}}'),
        ("/api/runs", '{"text": "[1]", "seats": []}'),
        (f"{run}/messages", '{"content": " "}'),
        (f"{run}/messages", '{"content": "x", "audience": ["\\ud800"]}'),
    ]:
        response = site.post(path, content=body, headers={"Content-Type": "application/json"})
        assert (response.status_code, response.json()["error"]["code"]) == (400, "bad_input"), body
    assert site.get("/api/runs/none").json()["error"]["code"] == "not_found"
