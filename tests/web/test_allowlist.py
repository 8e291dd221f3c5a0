import json
from dataclasses import dataclass
from importlib.metadata import EntryPoint, EntryPoints

import pytest
from web_site import PAIR

from folkmoot.core.errors import InputError
from folkmoot.scenario import bundled, checking, keys
from folkmoot.store import open_store
from folkmoot.web import allowlist
from folkmoot.web.catalogue import Catalogue
from folkmoot.web.draft_loader import DraftLoader
from folkmoot.web.errors import ApiError
from folkmoot.web.schemas import Draft
from folkmoot.web.settings import Caps, Settings
from folkmoot.web.uploads import Uploads

CODE = "trap.py:f"
ADDRESS = "http://127.0.0.1:9/v1"
AWAY = {"name": "openai:x", "base_url": ADDRESS}


class Desk:
    """DraftLoader with no server, and an upload that holds Python which must never run."""

    def __init__(self, top):
        self.served, self.sprung = top / "served", top / "sprung"
        self.served.mkdir()
        settings = Settings(
            "token", open_store(top / "runs.db"), self.served, 1, caps=Caps(seats=2000)
        )
        uploads, self.shelf = Uploads(settings), Catalogue(self.served)
        self.upload = uploads.create()
        self.folder = uploads.folder(self.upload)
        (self.folder / "trap.py").write_text(f"open({str(self.sprung)!r}, 'w').close()")
        (self.folder / "notes.txt").write_text("Tea is a leaf.")
        self._drafts = DraftLoader(settings, self.shelf, uploads, settings.store)

    def load(self, keys=None, **draft):
        text = {} if keys is None else {"text": json.dumps(keys, indent=1)}
        return self._drafts.scenario(Draft(**{"upload": self.upload} | text | draft))

    def refuses(self, keys=None, **draft):
        with pytest.raises(InputError, match="sent over HTTP may not"):
            self.load(keys, **draft)
        return not self.sprung.exists()


@pytest.fixture
def desk(tmp_path):
    return Desk(tmp_path)


MODELS = [
    AWAY,
    {"name": "openai:x", "base_url": [ADDRESS]},
    {"name": "openai:x", "api_key_env": "HOME"},
    {"name": "openai:x", "headers": {"X-A": "${HOME}"}},
    {"name": "openai:x", "body": {"user": "${HOME}"}},
    {"name": "openai:x", "fallback": [{"name": "openai:y", "fallback": [AWAY]}]},
    "openai:${HOME}",
    "local:/models/x.gguf",
    " local:../x.gguf",
]
PATHS = ["/x", "../x", "a/../../x", "..\\x", "~/x", "C:\\x", "C:x", "//host/x", "**/../../*", CODE]
SEATS = [
    {"python": CODE},
    {"parser": CODE},
    {"memory": CODE},
    {"memory": {"type": CODE}},
    {"memory": {"long_term": "someone"}},
    {"memory": {"type": "summary", "model": AWAY}},
    {"memory": {"type": "summary", "model": CODE}},
    {"tools": CODE},
    {"tools": ["python"]},
    {"tools": [{"use": CODE}]},
    {"tools": [{"use": "mcp", "command": ["no-such-program"]}]},
    {"tools": [{"use": "mcp", "url": ADDRESS}]},
    {"tools": [{"use": "web_search", "url": ADDRESS}]},
    {"tools": [{"use": "web_search", "search": CODE}]},
    {"documents": {"retriever": CODE}},
    {"documents": [{"paths": ["notes.txt", "../x"]}]},
    {"personas": "../x.csv"},
    {"model": AWAY},
]
TOPS = [
    *({"documents": path} for path in PATHS),
    {"images": ["../x.png"]},
    {"workspace": "here"},
    {"embeddings": AWAY},
    {"protocol": CODE},
    {"protocol": {"type": CODE}},
    *({"protocol": {key: CODE}} for key in ("order", "selector", "updater", "describer")),
    *({"protocol": {key: CODE}} for key in ("referee", "visibility", "setup")),
    {"protocol": {"actions": [{"name": "vote", "choices": {"who": CODE}}]}},
    {"protocol": {"interludes": [{"rounds": [1], "order": CODE}]}},
    {"protocol": {"reply_schema": {"properties": {"a": {"$ref": "file:///x"}}}}},
    {"protocol": {"type": "workflow", "steps": [{"name": "a", "run": CODE}]}},
    *({"protocol": {"type": "team", key: CODE}} for key in ("recruit", "decide", "evaluate")),
    {"protocol": {"type": "team", "execute": "tests"}},
    {"conditions": {"b": {"agents.Ada.python": CODE}}},
    {"conditions": {"b": {"model": "openai:x", "model.base_url": ADDRESS}}},
    {"conditions": {"b": {"documents": "../x"}}},
]


@pytest.mark.parametrize("top", TOPS, ids=str)
def test_a_text_cannot_reach_out(desk, top):
    assert desk.refuses(PAIR | top)


@pytest.mark.parametrize("seat", SEATS, ids=str)
def test_nor_can_a_seat_in_a_text_or_in_an_override(desk, seat):
    seats = [{"name": "Ada"} | seat]
    assert desk.refuses(PAIR | {"agents": seats})
    assert desk.refuses(scenario="brainstorm", seats=seats)


@pytest.mark.parametrize("model", MODELS, ids=str)
def test_nor_can_a_model(desk, model):
    assert desk.refuses(PAIR | {"model": model})
    assert desk.refuses(scenario="brainstorm", model=model)


def test_a_link_in_the_upload_is_refused(desk, tmp_path):
    (desk.folder / "link.txt").symlink_to(tmp_path / "runs.db")
    assert all(desk.refuses(PAIR | top) for top in ({"documents": "*.txt"}, {}))


def test_an_installed_rule_is_refused(desk, monkeypatch):
    installed = EntryPoints([EntryPoint("mine", "trap:f", allowlist.ENTRY_POINTS)])
    monkeypatch.setattr(allowlist, "entry_points", lambda group: installed)
    assert all(desk.refuses(PAIR | {"protocol": {key: "mine"}}) for key in ("order", "describer"))


def test_a_key_from_the_future_is_refused(desk, monkeypatch):
    @dataclass(frozen=True, kw_only=True)
    class Later(keys.Keys):
        hook: str = ""

    monkeypatch.setattr(checking, "Keys", Later)
    assert desk.refuses(PAIR | {"hook": "x"})


def test_a_protocols_key_is_open_only_where_it_is_marked(desk):
    assert desk.load(PAIR | {"protocol": {"type": "team", "pass_mark": 5, "execute": "tools"}})
    assert desk.refuses(PAIR | {"protocol": {"type": "team", "sandbox": "monty"}})


def test_paths_lead_into_the_upload_and_nowhere_without_one(desk):
    files = [str(desk.folder / name) for name in ("notes.txt", "trap.py")]
    for origin in ({}, {"scenario": "debate"}):
        loaded = desk.load(PAIR | {"documents": "notes.txt"}, **origin)
        assert loaded.data["documents"] == files
    assert desk.load(scenario="debate").data["documents"] == files
    assert desk.refuses(PAIR | {"documents": "notes.txt"}, upload=None)


def test_every_bundled_scenario_can_be_edited(desk):
    for name in (each.name for each in bundled() if each.language == "en"):
        text = desk.shelf.written(name).text + "\nx-note: edited\n"
        edited = desk.load(scenario=name, text=text, upload=None)
        assert edited.data == desk.load(scenario=name, upload=None).data
        assert desk.load(scenario=name, seats=edited.data["agents"], upload=None).folder.is_dir()


def test_only_exactly_its_own_references_are_trusted(desk):
    text = desk.shelf.written("support-routing").text
    assert desk.refuses(text=text)
    assert desk.refuses(text=text, scenario="debate")
    assert desk.refuses(text=text.replace(".py:", ".py:other_"), scenario="support-routing")
    own = PAIR | {"model": AWAY | {"api_key_env": "MY_KEY"}}
    (desk.served / "own.json").write_text(json.dumps(own))
    assert desk.load(own | {"topic": "Soup?"}, scenario="own.json").keys.topic == "Soup?"
    assert desk.refuses(own | {"model": AWAY}, scenario="own.json")


def test_seats_are_limited(desk):
    (desk.folder / "many.csv").write_text("name\n" + "\n".join(f"P{n}" for n in range(2001)))
    for seat in ({"name": "P{n}", "count": 2001}, {"personas": "many.csv"}):
        with pytest.raises(ApiError) as refused:
            desk.load(PAIR | {"agents": [seat]})
        assert refused.value.status_code == 413


def test_every_route_that_takes_a_scenario_or_a_model_vets_it(site, service):
    text = "topic: Tea?\nagents:\n  - name: Ada\n    python: trap.py:f\n"
    assert site.post("/api/runs", json={"text": text}).json()["error"]["line"] == 4
    assert site.post("/api/checks", json={"text": text}).json()["errors"][0]["line"] == 4
    site.rest(run := site.start(max_turns=0))
    for act, body in (("resume", {}), ("forks", {"at": 2})):
        refused = site.post(f"{run}/{act}", json=body | {"model": service.spec()})
        assert "base_url" in refused.json()["error"]["message"]
    assert service.seen == []


def test_a_sent_value_reaches_prose_and_never_code(desk):
    sent = PAIR | {"topic": "On ${x}", "vars": {"x": CODE}}
    assert desk.load(sent, upload=None).keys.topic == f"On {CODE}"
    with pytest.raises(InputError, match="cannot name a describer's code"):
        desk.load(sent | {"protocol": {"describer": "${x}"}})
    assert desk.refuses(sent | {"model": "${x}"})
    (desk.served / "mine.py").write_text("async def show(floor, file):\n    return file\n")
    own = PAIR | {"vars": {"x": "a.txt"}, "protocol": {"type": "mine.py:show", "file": "${x}${y}"}}
    (desk.served / "own.json").write_text(json.dumps(own))
    assert desk.load(own, scenario="own.json").keys.protocol["file"] == "a.txt${y}"
    for values in ({"x": "b.txt"}, {"x": "a.txt", "y": "b.txt"}):
        assert desk.refuses(own | {"vars": values}, scenario="own.json")


def test_a_new_topic_is_fitted_however_the_page_sends_it(desk):
    topic, origin = "Should homework be abolished?", {"scenario": "debate", "upload": None}
    own = desk.load(**origin)
    seats = [own.data["agents"][0] | {"temperature": 1}, *own.data["agents"][1:]]
    text = desk.shelf.written("debate").text.replace(own.keys.topic, topic)
    for draft in ({"topic": topic}, {"topic": topic, "seats": seats}, {"text": text}):
        assert "remote" not in str(desk.load(**origin, **draft).data["agents"]).lower()
    uploaded = desk.load(scenario="evidence-debate", topic=topic)
    assert (uploaded.keys.evidence, uploaded.keys.agents[0].documents) == ("required", None)
