"""The manual's tables list what the code has: nothing more, and nothing less."""

import inspect
import json
import pkgutil
import re
import tomllib
from dataclasses import fields
from typing import get_args

import pytest
import typer

import folkmoot
from folkmoot.cli.app import application
from folkmoot.core.events import STORED, PassCause
from folkmoot.protocols import PROTOCOLS
from folkmoot.scenario import bundled, json_schema
from manual.pages import PAGES, ROOT, names_in, prose, section, tables, text_of

SCHEMA = json_schema()
MAPPINGS = {"scenario": SCHEMA, **SCHEMA["$defs"]}
GUIDES = [page for page in PAGES if page.name != "reference.md"]
"""The generated reference names everything, so a mention there does not count."""
CONDUCT = ("protocols.md", "Rules of order")
# The first table under each of these headings has some of a mapping's keys.
TABLES = {
    ("scenario",): [("scenarios.md", "Keys")],
    ("Seat",): [("scenarios.md", "A seat")],
    ("Limits",): [("runs.md", "Limits")],
    ("Memory",): [("memory.md", "Memory")],
    ("Rounds",): [
        *(("protocols.md", "Rounds"), CONDUCT),
        *(("simulations.md", "Keys"), ("simulations.md", "The five rules")),
    ],
    ("Debate",): [("protocols.md", "Debate"), CONDUCT],
    ("Meeting",): [("protocols.md", "Meeting"), CONDUCT],
    ("Parliament",): [("protocols.md", "Parliament"), ("protocols.md", "Votes")],
    ("Panel",): [("protocols.md", "Panel")],
    ("Questionnaire",): [("populations.md", "The survey protocol")],
    ("Chat",): [("chat.md", "Keys")],
    ("Council",): [("decisions.md", "Keys")],
    ("CodeReview",): [("scripts.md", "Keys")],
    ("Workflow",): [("protocols.md", "Workflows")],
    ("Step",): [("protocols.md", "A step")],
    ("Team",): [("teams.md", "Keys")],
    ("ActionRule",): [("simulations.md", "Actions")],
    ("Visibility",): [("simulations.md", "Who hears whom")],
    ("Interlude",): [("simulations.md", "Interludes")],
    ("RoundPhase",): [("simulations.md", "Phases")],
    ("Happening",): [("simulations.md", "Events")],
    ("Survey", "SurveyQuestion"): [("populations.md", "Surveys")],
}
WHOLE = ("ModelSpec", "Documents")
"""Each has a table of its own, on whatever page."""
IN_PASSING = ("ToolOptions", "Price", "Generated", "Measured", "Agreement", "Sequel")
"""Their keys are explained where they are used."""
STORED_ONLY = ("Population",)


def keys_of(*kinds):
    keys = {key for kind in kinds for key in MAPPINGS[kind]["properties"]} - {"$schema"}
    return keys - {"type"} if kinds[0] in {p.__name__ for p in PROTOCOLS.values()} else keys


def members_of(value):
    return {name for name in dir(value) if not name.startswith("_")}


def spans_in(*pages):
    return [span for page in pages for span in re.findall(r"`([^`]+)`", prose(text_of(page)))]


def in_backticks(*pages):
    return set(re.findall(r"\w+", " ".join(spans_in(*pages))))


def test_every_mapping_of_a_scenario_has_its_place():
    tabled = [kind for kinds in TABLES for kind in kinds]
    assert set(MAPPINGS) == {*tabled, *WHOLE, *IN_PASSING, *STORED_ONLY}


@pytest.mark.parametrize("kinds", TABLES, ids=lambda kinds: kinds[0])
def test_the_tables_have_exactly_the_keys_and_their_defaults(kinds):
    rows = [row for place in TABLES[kinds] for row in tables(*place)[0]]
    assert names_in(rows) == keys_of(*kinds)
    rules = {key: rule for kind in kinds for key, rule in MAPPINGS[kind]["properties"].items()}
    for key, stated, *_ in rows:
        if re.fullmatch(r"`\w+`", key) and re.fullmatch(r"[\d,]+|`[\w-]+`", stated):
            default = json.dumps(rules[key.strip("`")].get("default")).strip('"')
            assert stated.strip("`").replace(",", "") == default, key


@pytest.mark.parametrize("kind", WHOLE)
def test_some_table_has_exactly_the_keys(kind):
    assert keys_of(kind) in [names_in(table) for page in PAGES for table in tables(page)]


@pytest.mark.parametrize("kind", IN_PASSING)
def test_the_other_keys_are_mentioned(kind):
    assert keys_of(kind) <= in_backticks(*GUIDES)


def test_the_protocols_bundled_scenarios_and_examples_are_listed():
    assert names_in(tables("protocols.md")[0]) == {*PROTOCOLS, "file"}
    headings = "Talks and simulations", "Teams", "Programs"
    (talks,), (teams,), (programs,) = (tables("scenarios.md", each) for each in headings)
    assert names_in(talks + teams) == {name.removesuffix("-zh") for name, *_ in bundled()}
    assert names_in(programs) == {file.stem for file in (ROOT / "examples").glob("*.*")}


def test_some_test_runs_each_example():
    tests = "".join(file.read_text(encoding="utf-8") for file in ROOT.glob("tests/**/test_*.py"))
    assert [file.name for file in ROOT.glob("examples/*.py") if f'{file.name}"' not in tests] == []


def test_the_floor_is_listed_with_what_must_be_awaited():
    (calls,) = tables("custom-protocols.md")
    assert names_in(calls) == members_of(folkmoot.Floor)
    awaited = {name for name, _ in inspect.getmembers(folkmoot.Floor, inspect.iscoroutinefunction)}
    assert names_in(row for row in calls if "await" in row[0]) == awaited & names_in(calls)
    parameters = inspect.signature(folkmoot.Floor.ask).parameters.values()
    keywords = {each.name for each in parameters if each.kind == each.KEYWORD_ONLY}
    groups = " ".join(
        re.findall(r"^- .*(?:\n  .*)*", section("custom-protocols.md", "Asking"), re.M)
    )
    named = set(re.findall(r"`(\w+)(?:=\w+)?`", groups))
    assert named - {"ask_all", "choose", "vote", "data", "value", "shortened"} == keywords


def test_a_conversations_members_and_the_exports_are_mentioned():
    assert members_of(folkmoot.Conversation) <= in_backticks("python.md")
    assert names_in(tables("python.md")[0]) <= members_of(folkmoot.Conversation)
    assert set(folkmoot.__all__) <= in_backticks(*GUIDES)


def test_the_events_are_listed_with_fields_that_they_have():
    shown, _, _, inner = tables("events.md")
    assert names_in(shown + inner) == set(STORED)
    for row in shown:
        kinds = [STORED[kind] for kind in names_in([row])]
        named = set(re.findall(r"`(\w+)`", re.sub(r"\(.*?\)", "", row[2])))
        assert named <= {field.name for kind in kinds for field in fields(kind)}, row[0]
    assert set(get_args(PassCause)) <= in_backticks("events.md")


def flags_of(command):
    own = {flag for parameter in command.params for flag in parameter.opts}
    return own.union(["--help"], *map(flags_of, getattr(command, "commands", {}).values()))


def test_commands_and_flags_in_passing_exist():
    commands = typer.main.get_command(application()).commands
    flags = {name: flags_of(command) for name, command in commands.items()}
    flags["--version"] = flags["--help"] = set()
    for span in spans_in(*PAGES):
        first, *words = span.split() or [""]
        used = {word.partition("=")[0] for word in words if re.match("--[a-z]", word)}
        if first == "folkmoot" and words:
            assert used - {words[0]} <= flags[words[0]], span
        elif first in flags:
            assert used <= flags[first], span


def test_dotted_names_in_passing_can_be_imported():
    names = {
        found[0] for span in spans_in(*PAGES) if (found := re.match(r"folkmoot\.[\w.]+", span))
    }
    entry_point_groups = {"folkmoot.rules"}
    assert [pkgutil.resolve_name(name) for name in names - entry_point_groups]


def test_the_readmes_name_the_extras():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    for readme in ROOT.glob("README*.md"):
        assert set(project["optional-dependencies"]) - {"dev"} <= set(spans_in(readme))


@pytest.mark.parametrize(
    ("owner", "page", "heading"),
    [
        (folkmoot.Conversation, "python.md", "Running a conversation"),
        (folkmoot.Agent, "python.md", "Your own agents"),
        (folkmoot.Floor, "custom-protocols.md", "The Floor"),
        (folkmoot.Work, "teams.md", "Your own stages"),
        (folkmoot.Scene, "simulations.md", "Referees"),
    ],
)
def test_calls_are_listed_with_their_real_parameters(owner, page, heading):
    cells = " ".join(row[0] for row in tables(page, heading)[-1])
    calls = re.findall(r"(\w+)\(([^.)]*)\)", cells)
    wrong = [
        f"{name}({parameter})"
        for name, listed in calls
        for parameter in re.findall(r"(?<![=\w])\w+", listed)
        if parameter not in inspect.signature(getattr(owner, name)).parameters
    ]
    assert calls and wrong == []
