"""check, new, scenarios, and doctor."""

import gc
import json
import re
from importlib.metadata import version
from pathlib import Path

import pytest

from folkmoot.store import default_path


@pytest.fixture
def no_runtime_probe(monkeypatch):
    """That probe starts a process, and has tests of its own."""
    monkeypatch.setattr("folkmoot.models.embedded.diagnose", list)


def test_check_estimates_and_calls_no_model(cli, scenario, service):
    checked = cli("check", scenario())
    assert (checked.status, service.seen) == (0, [])
    assert checked.err == f"Calls to openai:fake go to {service.url}\n"
    assert "It runs on openai:fake." in checked.out
    assert re.search(r"about 4 calls, [\d,]+ tokens in .* cost unknown", checked.out)
    assert not default_path().exists()


def test_check_warns_once_of_a_missing_key(cli, scenario):
    checked = cli("check", scenario())
    assert (checked.status, checked.err.count("Warning")) == (0, 1)
    assert "OPENAI_API_KEY" in checked.err


def test_check_names_the_line_and_the_nearest_key(cli):
    Path("bad.yaml").write_text("topic: Buses\nagents:\n  - name: Ada\n    temprature: 1\n")
    refused = cli("check", "bad.yaml")
    assert refused.status == 2
    assert re.search(r'bad.yaml:4: .*"temperature"', refused.err)


def test_check_prints_the_schema(cli):
    assert "agents" in json.loads(cli("check", "--schema").out)["properties"]
    assert cli("check").status == 2


@pytest.mark.parametrize("language", ["en", "zh"])
def test_new_writes_a_valid_file_and_never_overwrites(cli, language):
    assert cli("new", "--language", language).status == 0
    assert cli("check", "scenario.yaml").status == 0
    Path("scenario.yaml").write_text("mine")
    assert (cli("new").status, Path("scenario.yaml").read_text()) == (2, "mine")
    assert cli("new", "other.yaml", "--language", "fr").status == 2
    assert not Path("other.yaml").exists()


def test_every_listed_scenario_is_valid(cli):
    names = [line.split()[0] for line in cli("scenarios").out.split("\n\n")[0].splitlines()[1:]]
    assert "debate" in names
    assert {cli("check", name).status for name in names} == {0}


def test_doctor_contacts_nothing_unasked_and_prints_no_key(cli, service):
    out = cli("doctor").out
    assert all(word in out for word in ("OPENAI_API_KEY", "llama.cpp", "otel extra", "store"))
    assert ("sk-not" in out, service.seen, default_path().exists()) == (False, [], False)


def test_doctor_asks_the_service_of_a_named_model(cli, service, monkeypatch, no_runtime_probe):
    assert cli("doctor", "--model", "openai:fake").status == 0
    monkeypatch.setenv("FOLKMOOT_MODEL", "openai:fakes")
    wrong = cli("doctor")
    assert (wrong.status, 'Did you mean "fake"' in wrong.out) == (1, True)
    assert (len(service.seen), service.requests) == (2, [])


def test_doctor_finds_a_damaged_store_and_a_wrong_name(cli, no_runtime_probe):
    default_path().parent.mkdir()
    default_path().write_bytes(b"junk" * 100)
    wrong = cli("doctor", "--model", "local:tinny")
    assert re.search(r"WRONG store .*damaged", wrong.out)
    assert re.search(r"WRONG model .*tinny", wrong.out)


def test_a_command_raises_the_garbage_collectors_threshold(cli):
    usual = gc.get_threshold()
    gc.set_threshold(700)
    try:
        cli("scenarios")
        assert gc.get_threshold() == (50_000, *usual[1:])
    finally:
        gc.set_threshold(*usual)


def test_version_and_help(cli):
    assert cli("--version").out == f"folkmoot {version('folkmoot')}\n"
    assert (cli().status, "resume" in cli().out) == (0, True)


def test_help_loads_no_command_and_cuts_no_summary(spawn):
    shown = spawn("--help", env={"PYTHONPROFILEIMPORTTIME": "1", "COLUMNS": "80"}).outcome()
    loaded = set(re.findall(r"\| +((?:folkmoot|rich|asyncio)\S*)", shown.err))
    assert loaded == {"folkmoot", "folkmoot.cli", "folkmoot.cli.app"}
    assert not re.search(r"\w\.\.\.", shown.out)
