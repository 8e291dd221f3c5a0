"""The commands as released. A line may be added or grow, and nothing may be taken from one."""

import re

import typer
from manual.pages import sample

from folkmoot.cli.app import application

DRIVING = "--model --max-turns --budget --set --cache --out --no-stream --json -v/--verbose"
TASK = "--task --tasks_dir --model --debug"
UNLISTED = {"--share", "--has_tools", "--tool_tmp_path"}
"""AgentVerse has these. They are taken only in order to say that they do nothing here."""
PROMISED = {
    "run": f"SCENARIO --topic --seed --expect --store {DRIVING}",
    "decide": "QUESTION [FILE]... --model --option --out --language --estimate --skip-unreadable "
    "--seed --max-turns --budget --set --no-stream --json -v/--verbose --store",
    "ask": "QUESTION [FILE]... --model --method --skip-unreadable --seed --out --json --store",
    "resume": f"RUN --say --as --to --expect --store --accept-changes --folder {DRIVING}",
    "fork": f"RUN --at --say --as --store --accept-changes --folder {DRIVING}",
    "replay": "RUN --scenario --json --store --folder",
    "runs": "--delete --json --store",
    "show": "RUN --as --inside --prompt --json -v/--verbose --store",
    "export": "RUN --format --as --memo --measures --out --store",
    "scenarios": "",
    "new": "FILE --language --from",
    "check": "SCENARIO --schema --set",
    "doctor": "--model --store",
    "serve": "--port --host --allow-host --model --max-runs --store",
    "mcp": "[SCENARIO]... --model --allow-folder --budget --store",
    "bench": "SCENARIO --data --out --input --target --scorer --judge --baselines --limit "
    "--repeats --vary --set --model --seed --budget --cache --overwrite --dry-run --engine "
    "--address --first-option --by --rescore",
    "tune": "SCENARIO --data --out --most-accurate --max-cost --input --target --first-option "
    "--scorer --limit --set --seed --budget --cache --overwrite --dry-run --engine --address",
    "convert": "CONFIG -o/--out --topic --model",
    "agentverse simulation": f"{TASK} --topic --seed --max-turns --json",
    "agentverse tasksolving": f"{TASK} --topic --seed --max-turns --json",
    "agentverse simulation-gui": f"{TASK} --server_name --port --share",
    "agentverse benchmark": f"{TASK} --dataset_path --output_path --overwrite --has_tools "
    "--tool_tmp_path",
}


def commands(group, path=()):
    for name, command in group.commands.items():
        if hasattr(command, "commands"):
            yield from commands(command, (*path, name))
        else:
            yield " ".join((*path, name)), command


def test_the_commands_and_their_flags_are_the_promised_ones():
    def spelling(each):
        return "/".join(each.opts) if each.param_type_name == "option" else each.metavar

    found = commands(typer.main.get_command(application()))
    assert {name: set(map(spelling, command.params)) for name, command in found} == {
        name: set(words.split()) for name, words in PROMISED.items()
    }


def test_the_manual_has_each_command_with_exactly_its_flags():
    synopsis = sample("cli.md", "folkmoot decide QUESTION").replace("\n    ", " ")
    listed = {
        name: set(re.findall(r"(?<![\w-])--?[a-z][a-z_-]*", rest))
        for name, rest in re.findall(r"^folkmoot (\w+(?: [a-z][\w-]*)?)(.*)", synopsis, re.M)
    }
    assert listed == {
        name: {word.partition("/")[0] for word in words.split() if word.startswith("-")} - UNLISTED
        for name, words in PROMISED.items()
    }
