import subprocess
import sys

import pytest

from folkmoot.core.errors import InputError
from folkmoot.core.options import json_schema
from folkmoot.core.tool import ToolError
from folkmoot.tools import open_toolkit, problems, survey
from folkmoot.tools.names import distinct_wire_names
from folkmoot.tools.options import ToolOptions

SERVER = {"use": "mcp", "command": ["server"]}
REMOTE = {"use": "mcp", "url": "http://localhost/mcp"}


def counts():
    yield 1


@pytest.mark.parametrize(
    ("entry", "path", "words"),
    [
        ("calculater", (), 'Did you mean "calculator"'),
        ({"use": "pyhton"}, ("use",), 'Did you mean "python"'),
        ({"use": "python", "timout": 3}, ("timout",), 'Did you mean "timeout"'),
        ({"use": "python", "timeout": 0}, ("timeout",), "greater than 0"),
        ({"use": "calculator", "memory": 64}, ("memory",), "only for python"),
        ({"use": "web_search", "provider": "tavli"}, ("provider",), 'Did you mean "tavily"'),
        ({"use": "web_search", "url": "localhost"}, ("url",), "must be an address"),
        ({"use": "web_search", "search": "mine"}, ("search",), "not a function"),
        ({"use": "web_search", "search": len, "provider": "tavily"}, ("search",), "replaces"),
        ({"use": "files", "only": ["read"]}, ("only", 0), "read_file"),
        ({"use": "mine.py:add"}, ("use",), "pass the function itself"),
        ({"name": "x"}, ("use",), "missing"),
        ("mcp", (), '"command" or "url"'),
        ({**SERVER, **REMOTE}, ("use",), '"command" or "url"'),
        ({"use": "mcp", "command": "npx server"}, ("command",), "must be a list"),
        ({**SERVER, "headers": {"A": "b"}}, ("headers",), 'goes with "url"'),
        ({**REMOTE, "headers": {"A": "b\nc"}}, ("headers", "A"), "on one line"),
        (counts, (), "cannot yield"),
        (7, (), "not 7"),
        ("", (), "not ''"),
    ],
)
def test_a_bad_entry_names_its_place_and_the_remedy(entry, path, words):
    with pytest.raises(InputError, match=words) as raised:
        open_toolkit(entry)
    assert raised.value.path == path
    assert problems(entry) == [str(raised.value)]


@pytest.mark.parametrize(
    ("entry", "path"),
    [
        ({**SERVER, "env": {"GITHUB_TOKEN": "hunter22"}}, ("env", "GITHUB_TOKEN")),
        ({**SERVER, "env": {"DATABASE": "postgres://me:hunter22@db/x"}}, ("env", "DATABASE")),
        ({"use": "mcp", "command": ["server", "--api-key", "hunter22"]}, ("command", 2)),
        ({"use": "mcp", "command": ["server", "--token=hunter22"]}, ("command", 1)),
        ({"use": "mcp", "command": ["server", "Authorization: Bearer hunter22"]}, ("command", 1)),
        ({**REMOTE, "headers": {"Authorization": "hunter22"}}, ("headers", "Authorization")),
        ({"use": "mcp", "url": "http://localhost/mcp?api_key=hunter22"}, ("url",)),
        ({"use": "web_search", "url": "http://me:hunter22@localhost"}, ("url",)),
    ],
)
def test_a_written_credential_is_refused_and_not_repeated(entry, path):
    with pytest.raises(InputError, match="holds a credential") as raised:
        ToolOptions(**entry).refuse_secrets()
    assert raised.value.path == path
    assert "hunter22" not in str(raised.value)


def test_variables_and_ordinary_arguments_are_not_credentials():
    command = ["npx", "-y", "@scope/server", "--token", "${T}", "--no-auth", "notes", "--port=80"]
    options = ToolOptions(use="mcp", command=command, env={"MY_KEY": "${K}", "LEVEL": "info"})
    assert options.refuse_secrets() is None


def test_every_key_is_described_for_editors():
    keys = json_schema(ToolOptions)["properties"]
    assert all(key["description"] for key in keys.values())
    assert keys["use"]["type"] == "string"


def test_opening_imports_nothing_heavy():
    code = (
        "import sys, folkmoot.tools as t\n"
        f"for entry in (*t.options.BUILT_IN, len, {SERVER}): t.open_toolkit(entry)\n"
        "print({'aiohttp', 'mcp', 'pydantic_monty', 'numpy', 'pypdf'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


async def test_settings_replace_a_tools_own(bench):
    settings = {"name": "sums", "description": "Adds.", "approval": True, "timeout": 5}
    tool = await bench.tool({"use": "calculator", "idempotent": False, **settings})
    assert {key: getattr(tool, key) for key in settings} == settings
    assert not tool.idempotent


async def test_a_name_is_a_prefix_where_there_are_several_tools(bench):
    entry = {"use": "files", "name": "team", "description": "Shared.", "only": ["read_file"]}
    tool = await bench.tool(entry)
    assert tool.name == "team_read_file"
    assert tool.description.startswith("Shared. Read")


@pytest.mark.parametrize(
    ("entry", "words"),
    [
        ({"use": "web_search"}, "TAVILY_API_KEY or SEARXNG_URL"),
        ({"use": "web_search", "provider": "tavily"}, "Set TAVILY_API_KEY"),
        ({"use": "mcp", "command": ["folkmoot-no-such-program"]}, "not a program"),
        ({"use": "mcp", "url": "${FOLKMOOT_UNSET}"}, "FOLKMOOT_UNSET is not set"),
    ],
)
async def test_what_is_not_set_up_is_an_error_unless_optional(bench, entry, words):
    with pytest.raises(ToolError, match=words) as raised:
        await bench.tools(entry)
    assert problems(entry) == [str(raised.value)]
    assert await bench.tools({**entry, "optional": True}) == {}
    assert problems({**entry, "optional": True}) == []
    [warning] = bench.warnings
    assert words in warning


def test_the_survey_shows_no_key(bench, monkeypatch):
    assert all(finding.ok for finding in survey())
    monkeypatch.setenv("TAVILY_API_KEY", "hunter22")
    assert "Tavily" in str(survey())
    assert "hunter22" not in str(survey())
    monkeypatch.setenv("SEARXNG_URL", "nonsense")
    assert [finding.subject for finding in survey() if not finding.ok] == ["web search"]


def test_wire_names_are_safe_and_distinct():
    names = ["a_b", "a.b", "a b", "查询", "搜索", "café", "9x", "x" * 70, "x" * 71, "get.time", ""]
    wire = distinct_wire_names(names)
    assert len(set(wire)) == len(names)
    assert all(name.isascii() and name.isidentifier() and len(name) <= 64 for name in wire)
    assert (wire[0], wire[9]) == ("a_b", "get_time")
