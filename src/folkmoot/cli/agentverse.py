"""AgentVerse compatibility: `convert`, and its four commands with their own flags."""

import contextlib
import json
import sys
from pathlib import Path
from typing import Annotated

from typer import Argument, Option, Typer

from folkmoot.agentverse.results import TaskRow, holds_rows, logs_of, rows_done, rows_in
from folkmoot.agentverse.task_names import task_named
from folkmoot.cli import flags, run_commands, serve
from folkmoot.cli.destinations import print_destinations
from folkmoot.cli.files import create
from folkmoot.cli.resume_hint import command
from folkmoot.cli.screen import Screen
from folkmoot.conversation import Conversation
from folkmoot.core.errors import InputError, RunError
from folkmoot.core.events import Setup
from folkmoot.core.files import append_whole, write_whole
from folkmoot.report.text import as_text
from folkmoot.scenario import Scenario, load
from folkmoot.scenario.converting import converted
from folkmoot.scenario.input_protection import protect_inputs
from folkmoot.scenario.originals import bundled_files
from folkmoot.store import default_path

agentverse = Typer(rich_markup_mode=None, add_completion=False)

_Task = Annotated[str, Option("--task", metavar="NAME", help="A folder under --tasks_dir.")]
_Tasks = Annotated[
    Path | None,
    Option("--tasks_dir", metavar="DIR", help="Without it, a bundled counterpart is run."),
]
_Topic = Annotated[str | None, Option("--topic", metavar="TEXT", help="Replace the task or topic.")]
_Debug = Annotated[bool, Option("--debug", help="Show more of what happens.")]
_FAILURES = 3
"""Rows in a row that fail before the fault is taken to be the model's, and not theirs."""


def convert(
    config: Annotated[str, Argument(metavar="CONFIG", help="A config.yaml, or its folder.")],
    out: Annotated[
        Path | None, Option("-o", "--out", metavar="FILE", help="It is never overwritten.")
    ] = None,
    topic: _Topic = None,
    model: flags.Model = None,
) -> None:
    with contextlib.redirect_stdout(sys.stderr):
        text = converted(config, out and out.resolve().parent, topic, model)
    if out is None:
        Screen(sys.stdout).document(text)
        return
    create(out, text)
    Screen(sys.stdout).line(f"Wrote {out}. Run it with: {command('run', str(out))}")


def _runner(name: str, default: str, about: str) -> None:
    @agentverse.command(name, help=about)
    def run(
        task: _Task = default,
        tasks_dir: _Tasks = None,
        topic: _Topic = None,
        model: flags.Model = None,
        seed: flags.Seed = None,
        max_turns: flags.MaxTurns = None,
        json: flags.Json = False,
        debug: _Debug = False,
    ) -> int:
        file = str(_file_of(task, tasks_dir))
        return run_commands.run(
            file, topic=topic, model=model, seed=seed, max_turns=max_turns, json=json, verbose=debug
        )


_runner("simulation", "simulation/prisoner_dilemma", "Run a simulation.")
_runner("tasksolving", "tasksolving/brainstorming", "Have a team solve a task.")


@agentverse.command("simulation-gui")
def simulation_gui(
    task: _Task = "simulation/nlp_classroom_9players",
    tasks_dir: _Tasks = None,
    server_name: Annotated[
        str, Option("--server_name", metavar="ADDRESS", help="0.0.0.0 lets other computers in.")
    ] = "127.0.0.1",
    port: flags.Port = 7860,
    model: flags.Model = None,
    share: Annotated[bool, Option("--share", hidden=True)] = False,
    debug: _Debug = False,
) -> None:
    """Serve the web page, with the task among its scenarios."""
    if share:
        raise InputError(
            "--share is unsupported: Folkmoot opens no tunnel to the internet. To let in your own "
            "network, pass --server_name 0.0.0.0."
        )
    load(file := _file_of(task, tasks_dir))
    name, store = file.name if tasks_dir else file.stem, default_path().absolute()
    Screen(sys.stderr).line(f'On the page, choose the scenario "{name}".')
    # The page offers the scenarios of the current folder.
    with contextlib.chdir(file.parent if tasks_dir else Path.cwd()):
        serve.serve(port=port, host=server_name, model=model, store=str(store))


@agentverse.command()
def benchmark(
    dataset_path: Annotated[Path, Option("--dataset_path", metavar="FILE", help="JSON lines.")],
    task: _Task = "tasksolving/responsegen",
    tasks_dir: _Tasks = None,
    output_path: Annotated[
        Path | None, Option("--output_path", metavar="DIR", help="By default, results/NAME.")
    ] = None,
    overwrite: Annotated[
        bool, Option("--overwrite", help="Start again, and do not go on from the last row.")
    ] = False,
    model: flags.Model = None,
    has_tools: Annotated[bool, Option("--has_tools", hidden=True)] = False,
    tool_tmp_path: Annotated[str | None, Option("--tool_tmp_path", hidden=True)] = None,
    debug: _Debug = False,
) -> None:
    """Solve each row of a data set, and write results.jsonl."""
    if has_tools or tool_tmp_path:
        Screen(sys.stderr).line("--has_tools and --tool_tmp_path have no effect.", "yellow")
    file, rows = _file_of(task, tasks_dir), rows_in(dataset_path)
    scenario = load(file).amended(topic=str(rows[0].input), model=model)
    Conversation.from_file(scenario)
    folder = output_path or Path("results", task.lstrip("/\\"))
    results, copy = folder / "results.jsonl", folder / "config.yaml"
    written = [results] if copy.exists() and copy.samefile(file) else [results, copy]
    setup = Setup(scenario=scenario.data, folder=str(scenario.folder))
    # The copy of the config that an earlier command left would pass for the config itself.
    protect_inputs(written, [], [file, dataset_path], flag="--output_path")
    protect_inputs([results], [setup], flag="--output_path")
    print_destinations([scenario])
    try:
        folder.mkdir(parents=True, exist_ok=True)
        done = 0 if overwrite else rows_done(results)
        another = copy.exists() and copy.read_bytes() != file.read_bytes()
        if not overwrite and (another or not holds_rows(results, rows)):
            raise InputError(
                f"{folder} holds another config, or the results of another data set. Name another "
                "--output_path, or add --overwrite to start again."
            )
        if copy in written:
            write_whole(copy, file.read_bytes())
        append_whole(results, b"")
    except OSError as error:
        raise InputError(f"{folder} cannot be written: {error.strerror}.") from None
    _solve_rows(scenario, rows, done, results)
    earlier = f", {min(done, len(rows))} of them from before" if done else ""
    Screen(sys.stdout).line(f"{results} holds all {len(rows)} row(s){earlier}.")


def _solve_rows(scenario: Scenario, rows: list[TaskRow], done: int, results: Path) -> None:
    """A failed row is written only once another has worked, since a written row is never redone."""
    held, any_worked, reason = list[str](), bool(done), ""
    for number, row in enumerate(rows[done:], done + 1):
        with Conversation.from_file(scenario, topic=str(row.input), store=default_path()) as talk:
            ended = talk.run()
            logs = list(logs_of(talk.events))
        failed, reason = ended.status not in ("finished", "limit"), ended.reason
        if failed:
            logs.append({"agent": "system", "content": f"The run failed. {reason}"})
        response = as_text(ended.result or "")
        record = {"input": row.input, "response": response, "label": row.label, "logs": logs}
        record |= {"gaps": ended.gaps} if ended.gaps else {}
        held.append(json.dumps(record) + "\n")
        Screen(sys.stderr).line(f"Row {number} of {len(rows)}, run {ended.run_id}: {reason}")
        any_worked |= not failed
        if ended.status == "failed" and any(gap["cause"] == "outage" for gap in ended.gaps):
            break
        if not failed or (any_worked and number == len(rows) and len(held) < _FAILURES):
            # With --overwrite, the old results stay until there is a new one.
            _write(results, held, afresh=len(held) == number)
            held.clear()
        elif len(held) >= _FAILURES:
            break
    if held:
        raise RunError(
            f"{len(held)} row(s) in a row failed, and are not written. {reason} Mend that, and "
            "give the same command to go on."
        )


def _write(results: Path, lines: list[str], *, afresh: bool) -> None:
    try:
        (write_whole if afresh else append_whole)(results, "".join(lines).encode())
    except OSError as error:
        raise RunError(
            f"{results} cannot be written: {error.strerror}. Mend that, and give the same command."
        ) from None


def _file_of(task: str, folder: Path | None) -> Path:
    if isinstance(found := task_named(task, folder), Path):
        return found
    Screen(sys.stderr).line(
        f'Using Folkmoot\'s bundled "{found}" in place of {task}. It is a counterpart, with '
        "prompts of its own. For the original, pass --tasks_dir.",
        "yellow",
    )
    return bundled_files()[found]
