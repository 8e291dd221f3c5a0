"""Goes through one page's blocks in order, in one folder, and runs or checks each."""

import ast
import asyncio
import csv
import io
import json
import re
import runpy
import shutil
from contextlib import closing, redirect_stdout
from functools import cache
from pathlib import Path

from jsonschema import Draft202012Validator
from ruamel.yaml import YAML

from folkmoot import Conversation, Result
from folkmoot.models.providers import known_providers
from folkmoot.scenario import json_schema
from manual.enclosure import enclosure
from manual.pages import ROOT, blocks
from manual.terminal import Terminal, commands

FILES = Path(__file__).with_name("files")
_WAITING = 3
_FIGURE = re.compile(r"(?<![\w.])(?!0\\ )\d+(?:(?:,|\\\.)\d+)*")
"""In escaped text. A label such as S1 is no figure, and a plain 0 is meant exactly."""


def follow(page, text, monkeypatch, folder):
    """What went wrong on a page, as one entry for each block that failed."""
    desk, name = folder / "desk", page.partition(".")[0]
    desk.mkdir()
    monkeypatch.chdir(desk)
    if (FILES / name).is_dir():
        shutil.copytree(FILES / name, desk, dirs_exist_ok=True)
    script = runpy.run_path("replies.py")["reply"] if Path("replies.py").exists() else None
    found, problems = blocks(text), []
    # A scenario may name a file that the page shows further down.
    for block in reversed(found):
        if block.file:
            _save(block.file, block.code)
    with (
        enclosure(monkeypatch, folder, script) as place,
        closing(Terminal(place, monkeypatch, folder)) as terminal,
    ):
        reader = _Reader(page, terminal, monkeypatch)
        for block in found:
            start = len(terminal.printed)
            try:
                reader.take(block)
                assert not place.escapes, f"it tried to reach {place.escapes}"
            except Exception as error:
                printed = terminal.printed[start:][-600:]
                problems.append(f"{page}:{block.line}: {type(error).__name__}: {error}\n{printed}")
                place.escapes.clear()
    return problems


class _Reader:
    def __init__(self, page, terminal, monkeypatch):
        self._page, self._terminal, self._monkeypatch = page, terminal, monkeypatch
        self._names = {"__name__": "__main__"}
        self._latest = 0
        """Where the output of the last block that ran begins."""

    def take(self, block):
        assert set(block.marks) <= {"file", "exit", "checked by"}, f"unknown mark: {block.marks}"
        if block.file:
            _save(block.file, block.code)
        if test := block.marks.get("checked by"):
            path, _, name = test.partition("::")
            source = (ROOT / path).read_text(encoding="utf-8")
            assert f"def {name}(" in source, f"there is no {test}"
            assert self._page in source, f"{path} does not read {self._page}"
            return
        take = getattr(self, f"_take_{block.language}", None)
        assert take, f'nothing runs or checks a block marked "{block.language}"'
        if block.language != "text":
            self._latest = len(self._terminal.printed)
        take(block)

    def _take_python(self, block):
        source, out = self._terminal.localised(block.code), io.StringIO()
        code = compile(source, self._page, "exec", ast.PyCF_ALLOW_TOP_LEVEL_AWAIT)
        with redirect_stdout(out):
            if awaiting := eval(code, self._names):
                asyncio.run(awaiting)
        self._terminal.printed += out.getvalue()
        # A failed run is a status and a failed agent a pass, so neither would raise.
        for name, value in list(self._names.items()):
            if isinstance(value, Conversation | Result):
                events = getattr(value, "events", ())
                raised = [e.reason for e in events if e.type == "pass" and e.cause == "exception"]
                if value.status == "failed" or raised:
                    del self._names[name]
                    raise AssertionError(
                        f"`{name}` failed: {raised or getattr(value, 'reason', '')}"
                    )

    def _take_sh(self, block):
        statuses = [self._terminal.enter(command) for command in commands(block.code)]
        statuses = [status for status in statuses if status is not None]
        assert statuses, "none of its commands is run or checked"
        _expect(block, statuses)

    def _take_yaml(self, block):
        keys = YAML(typ="safe", pure=True).load(block.code)
        assert isinstance(keys, dict), "it is not a mapping"
        if "topic" in keys or block.file:
            name = block.file or _save(f"example.{block.language}", block.code)
            _expect(block, [self._terminal.folkmoot("run", name)[0]])
        else:
            keys = _completed(keys)
            name = _save("fragment.json", json.dumps(keys))
            _expect(block, [self._terminal.folkmoot("check", name)[0]])
        if "topic" in keys and "exit" not in block.marks:
            _validator().validate(keys)

    def _take_json(self, block):
        value = json.loads(block.code)
        if isinstance(value, dict) and {"topic", "agents"} <= value.keys() and "type" not in value:
            self._take_yaml(block)

    def _take_jsonl(self, block):
        assert [json.loads(line) for line in block.code.splitlines()]

    def _take_csv(self, block):
        assert len({len(row) for row in csv.reader(io.StringIO(block.code))}) == 1

    def _take_toml(self, block):
        path = Path(_save(block.file or f"providers-{block.line}.toml", block.code)).resolve()
        self._monkeypatch.setenv("FOLKMOOT_PROVIDERS", str(path))
        known_providers()

    def _take_text(self, block):
        """Output of the block before. Figures and spacing may differ, and `...` is any text."""
        printed = " ".join(self._terminal.printed[self._latest :].split())
        assert block.code.strip(". \n"), "it shows nothing"
        position = 0
        for line in block.code.splitlines():
            parts = (re.escape(" ".join(part.split())) for part in line.split("..."))
            pattern = _FIGURE.sub(r"\\d[\\d,.]*", ".*?".join(parts))
            found = re.compile(rf"(?<!\d){pattern}").search(printed, position)
            assert found, f"`{line}` is not in what the block before printed: {printed[-1500:]}"
            position = found.end()


def _expect(block, statuses):
    """A mark gives the last command's exit status. The others finish, or wait for a person."""
    if "exit" in block.marks:
        assert statuses.pop() == int(block.marks["exit"]), "it has another exit status"
    assert set(statuses) <= {0, _WAITING}, f"the exit statuses are {statuses}"


def _completed(fragment):
    """A scenario around some of its own keys, a seat's or a protocol's."""
    whole = {"topic": "Buses", "agents": [{"name": "Ada"}, {"name": "Bo"}]}
    schema = _validator().schema
    if fragment.keys() <= schema["properties"].keys():
        return whole | fragment
    if fragment.keys() <= schema["$defs"]["Seat"]["properties"].keys():
        return whole | {"agents": [{"name": "Ada"} | fragment, {"name": "Bo"}]}
    return whole | {"protocol": fragment}


@cache
def _validator():
    return Draft202012Validator(json_schema())


def _save(name, code):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_text(code, encoding="utf-8")
    return name
