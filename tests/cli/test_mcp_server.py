"""`folkmoot mcp` as a real process, called by the official client."""

import asyncio
import json
import os
import signal
import subprocess
import sys
from contextlib import asynccontextmanager
from pathlib import Path

import pytest
from councillors import BID
from diff_cases import SMALL
from fake_service import Say, failure
from manual.pages import sample
from mcp import Client, StdioServerParameters
from stagehand import answer_for
from web_site import Held, until

from folkmoot import Conversation

QUESTION = "Should we move to the new supplier?"
MODEL = ("--model", "openai:fake")


@pytest.fixture
def echo():
    return answer_for


@pytest.fixture
def bids(tmp_path):
    (folder := tmp_path / "bids").mkdir()
    (folder / "nordpak.txt").write_text(BID)
    return folder.name


@asynccontextmanager
async def serving(*words, **options):
    arguments = ["-m", "folkmoot", "mcp", *words]
    server = StdioServerParameters(command=sys.executable, args=arguments, env=dict(os.environ))
    async with Client(server, **options) as client:
        yield client


def text_of(result):
    (block,) = result.content
    return block.text


async def schemas_of(client):
    return {tool.name: tool.input_schema for tool in (await client.list_tools()).tools}


@pytest.mark.parametrize("mode", ["auto", "legacy"])
async def test_the_official_client_calls_a_council(service, bids, mode):
    reports, quoting = [], 'It is "0.36 euros a carton" [S1].'
    service.script = lambda body: quoting if isinstance(said := answer_for(body), str) else said

    async def note(progress, total, message):
        reports.append((progress, message))

    async with serving(*MODEL, "--allow-folder", bids, mode=mode) as client:
        assert list(await schemas_of(client)) == ["decide"]
        arguments = {"question": QUESTION, "files": ["nordpak.txt"]}
        done = await client.call_tool("decide", arguments, progress_callback=note)
    facts, memo = done.structured_content, text_of(done)
    assert (done.is_error, facts["complete"], facts["status"]) == (False, True, "finished")
    assert memo.startswith(facts["result"])
    assert all(part in memo for part in ("## Recommendation", "nordpak.txt", facts["run_id"]))
    assert facts["usage"]["calls"] == len(service.requests)
    events = Conversation.open(facts["run_id"]).events
    assert [event.type for event in events].count("tally") == 1
    assert events[1].scenario["limits"] == {"tokens": 500_000, "seconds": 1800}
    steps = [step for step, _ in reports]
    assert steps == sorted(set(steps))
    assert any(facts["run_id"] in message for _, message in reports)


def test_the_manuals_client_prints_a_memo(service):
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    done = subprocess.run(
        [sys.executable, "-c", sample("mcp-server.md", "import asyncio")],
        env=os.environ | {"PATH": path, "FOLKMOOT_MODEL": "openai:fake"},
        capture_output=True,
        text=True,
        check=True,
    )
    assert done.stdout.startswith("# Should we open on Sundays?")
    assert "## Recommendation" in done.stdout


async def test_a_chat_takes_a_message_and_remembers_no_other_call(service, scenario):
    service.script = "Fine."
    async with serving(scenario(protocol="chat")) as client:
        assert list((await schemas_of(client))["talk"]["properties"]) == ["message", "budget"]
        for message in ("I am Kim.", "Who am I?"):
            done = await client.call_tool("talk", {"message": message})
            assert (done.is_error, done.structured_content["result"]) == (False, "Fine.")
    first, second = map(json.dumps, service.requests)
    assert ("Kim" in first, "Kim" in second, "Who am I?" in second) == (True, False, True)


async def test_each_scenario_is_a_tool_with_its_topic_and_variables(service, scenario):
    service.script = "Fine."
    seat = {"name": "Ada", "role": "You live in ${city}, and are ${mood}."}
    mine = scenario(seat, name="town hall.json", vars={"city": None, "mood": "calm"})
    async with serving(mine, "debate", "market", "code-review", *MODEL) as client:
        schemas = await schemas_of(client)
        assert {name: (list(s["properties"]), s["required"]) for name, s in schemas.items()} == {
            "decide": (["question", "options", "budget"], ["question"]),
            "town_hall": (["topic", "city", "mood", "budget"], ["city"]),
            "debate": (["topic", "budget"], []),
            "market": (["budget"], []),
            "code-review": (["diff", "budget"], ["diff"]),
        }
        for tool, arguments, complaint in [
            ("town_hall", {}, '"city" is missing'),
            ("town_hall", {"city": 7}, '"city" must be of the JSON type string'),
            ("town_hall", {"city": "x" * 1_000_001}, "the limit is 1,000,000"),
            ("market", {"topic": "Tea?"}, 'no argument "topic"'),
            ("decide", {"question": " "}, '"question" is empty'),
            ("decide", {"question": QUESTION, "files": [mine]}, "--allow-folder"),
            ("debat", {}, 'Did you mean "debate"'),
        ]:
            refused = await client.call_tool(tool, arguments)
            assert refused.is_error
            assert complaint in text_of(refused)
        assert service.requests == []
        done = await client.call_tool("town_hall", {"topic": "Is ${mood} good?", "city": "Leeds"})
        assert done.structured_content["result"] == "Fine."
        system = service.requests[0]["messages"][0]["content"]
        assert "Is ${mood} good?" in system
        assert "You live in Leeds, and are calm." in system
        service.script = {"findings": [], "verdict": "approve"}
        review = await client.call_tool("code-review", {"diff": SMALL})
        assert review.structured_content["result"]["verdict"] == "approve"


async def test_a_caller_can_lower_the_budget_and_not_raise_it(cli, service, scenario):
    service.script = ["One.", "Two.", "Three.", "Four."]
    talk = scenario(limits={"tokens": 90_000})
    async with serving(talk, "--budget", "turns=3", "--store", "own.db") as client:
        for budget in ({"turns": 4}, {"tokens": 90_001}, {"seconds": 1801}, {"tokens": None}):
            assert (await client.call_tool("talk", {"budget": budget})).is_error
        assert service.requests == []
        done = await client.call_tool("talk", {"budget": {"turns": 2}})
    facts, text = done.structured_content, text_of(done)
    assert (done.is_error, facts["status"], facts["result"]) == (True, "limit", "Two.")
    assert text.startswith("[Incomplete] The run stopped at a limit.")
    assert f"resume {facts['run_id']} --store STORE" in text
    flags = "--store", "own.db", "--budget", "turns=9", "--json"
    resumed = await asyncio.to_thread(cli, "resume", facts["run_id"], *flags)
    assert (resumed.of("end")[-1]["result"], len(service.requests)) == ("Four.", 4)


async def test_gaps_and_failures_come_first_and_hold_no_key(service, scenario):
    key = os.environ["OPENAI_API_KEY"]
    async with serving(scenario()) as client:
        service.script = ["One.", "Two.", f"Three, {key}.", Say("", "content_filter")]
        lacking = await client.call_tool("talk", {})
        service.script = failure(401, "invalid_api_key", f"{key} is wrong.")
        failed = await client.call_tool("talk", {})
    assert text_of(lacking).startswith("[Incomplete] Bo missed at least one turn")
    assert lacking.structured_content["gaps"] == [{"seat": "Bo", "cause": "refused"}]
    assert text_of(failed).startswith("[Failed]")
    assert failed.structured_content["result"] is None
    for result in (lacking, failed):
        assert (result.is_error, result.structured_content["complete"]) == (True, False)
        assert key not in result.model_dump_json()


async def test_cancelling_a_call_stops_its_run_and_the_server_goes_on(cli, service, scenario):
    service.script = held = Held()
    async with serving(scenario()) as client:
        call = asyncio.create_task(client.call_tool("talk", {}))
        await asyncio.to_thread(until, lambda: service.in_flight)
        call.cancel()
        await asyncio.to_thread(until, lambda: cli("show", "last", "--json").of("end"))
        await asyncio.to_thread(until, lambda: not service.in_flight)
        (end,) = cli("show", "last", "--json").of("end")
        assert (end["status"], len(service.requests)) == ("interrupted", 1)
        held.release.set()
        assert not (await client.call_tool("talk", {})).is_error


async def test_calls_past_the_limit_are_refused(service, scenario):
    service.script = held = Held()
    async with serving(scenario()) as client:
        calls = [asyncio.create_task(client.call_tool("talk", {})) for _ in range(9)]
        assert "8 calls are going" in text_of(await next(asyncio.as_completed(calls)))
        held.release.set()
        assert [done.is_error for done in await asyncio.gather(*calls)].count(False) == 8


async def test_files_stay_within_the_allowed_folders(service, bids):
    Path("private.txt").write_text("Not for the council.")
    Path("bids/.env").write_text("A=b")
    Path("bids/empty.txt").touch()
    Path("bids/linked").mkdir()
    Path("bids/linked/notes.txt").symlink_to(Path("private.txt").resolve())
    Path("bids/a\\..\\..\\private.txt").write_text("A name with a backslash.")
    Path("bids/odd.txt").symlink_to("a\\..\\..\\private.txt")
    Path("bids/tool.py:run").write_text("A name that reads as code.")
    outside = ["../private.txt", "../missing.txt", str(Path("private.txt").resolve())]
    complaints = dict.fromkeys([*outside, "linked/notes.txt", ".env", "a\0b"], "outside the") | {
        "linked": "is a link to a file",
        "odd.txt": "Rename it",
        "tool.py:run": "Rename it",
        "*/*.txt": "Patterns are not taken",
        "empty.txt": "Name only files that can be read",
    }
    async with serving(*MODEL, "--allow-folder", bids) as client:
        for name, complaint in complaints.items():
            refused = await client.call_tool("decide", {"question": QUESTION, "files": [name]})
            assert refused.is_error
            assert complaint in text_of(refused)
    assert service.requests == []


def call_by_hand(process, tool):
    hello = {"protocolVersion": "2025-06-18", "capabilities": {}}
    hello["clientInfo"] = {"name": "test", "version": "1"}
    for message in (
        {"id": 1, "method": "initialize", "params": hello},
        {"method": "notifications/initialized"},
        {"id": 2, "method": "tools/call", "params": {"name": tool}},
    ):
        process.stdin.write(json.dumps({"jsonrpc": "2.0", **message}).encode() + b"\n")
        process.stdin.flush()


def test_what_a_scenario_prints_stays_off_standard_output(spawn, own_protocol):
    talk = own_protocol("print('running')", "return 'Done.'")
    Path("mine.py").write_text(f"print('loading')\n{Path('mine.py').read_text()}")
    process = spawn("mcp", talk, stdin=subprocess.PIPE)
    call_by_hand(process, "talk")
    replies = [json.loads(process.stdout.readline()) for _ in range(2)]
    assert replies[1]["result"]["structuredContent"]["result"] == "Done."
    done = process.outcome()
    assert (done.status, done.out) == (0, "")
    assert {"loading", "running"} <= set(done.err.split())


@pytest.mark.parametrize(("way", "status"), [("close", 0), ("signal", 130)])
def test_a_server_that_is_ended_records_its_runs(cli, spawn, service, scenario, way, status):
    service.script = Held()
    process = spawn("mcp", scenario(), stdin=subprocess.PIPE)
    call_by_hand(process, "talk")
    until(lambda: service.in_flight)
    if way == "signal":
        process.send_signal(signal.SIGTERM)
        process.wait(30)
    assert process.outcome().status == status
    assert cli("show", "last", "--json").of("end")[-1]["status"] == "interrupted"


def test_what_no_call_could_run_is_refused_at_the_start(cli, service, scenario):
    person = scenario({"name": "You", "human": True}, "Bo", name="person.json")
    no_chair = scenario(name="chair.json", protocol={"type": "debate", "chair": "Cy"})
    for words, complaint in [
        (["debat"], 'Did you mean "debate"'),
        ([person], "needs a person"),
        ([no_chair], 'chair.json:1: there is no seat "Cy"'),
        ([scenario(name="decide.json")], 'two tools would be called "decide"'),
        ([scenario(vars={"budget": "low"})], 'has a variable "budget"'),
        ([*MODEL, "--budget", "cost=1"], "needs the price"),
        (["--allow-folder", "nowhere"], "there is no folder"),
    ]:
        done = cli("mcp", *words)
        assert (done.status, done.out) == (2, "")
        assert complaint in done.err
