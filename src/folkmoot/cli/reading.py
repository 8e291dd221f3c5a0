"""The commands that read stored runs. They run no protocol and no code of the user's."""

import json as jsonlib
import sys
from collections.abc import Sequence
from enum import StrEnum
from pathlib import Path
from typing import Annotated

from typer import Option

from folkmoot.cli import flags
from folkmoot.cli.files import existing_store, find_run, require_writable, save
from folkmoot.cli.manner import Manner
from folkmoot.cli.onward import command, onward
from folkmoot.cli.paragraph import Paragraph
from folkmoot.cli.screen import Screen
from folkmoot.cli.transcript import Transcript
from folkmoot.core.codec import encode
from folkmoot.core.errors import InputError
from folkmoot.core.events import Call, Setup
from folkmoot.core.model import Turn
from folkmoot.report import to_csv, to_html, to_markdown
from folkmoot.report.text import safe_json
from folkmoot.report.usage import usage_in_words, usage_tables
from folkmoot.report.view import View, ending_in_words, local_time
from folkmoot.store import RunSummary, SqliteStore


class Format(StrEnum):
    md = "md"
    html = "html"
    jsonl = "jsonl"
    csv = "csv"


def runs(
    delete: Annotated[
        str | None, Option("--delete", metavar="RUN", help="Delete this run for good.")
    ] = None,
    json: Annotated[bool, Option("--json", help="Print one run a line, as JSON.")] = False,
    store: flags.Store = None,
) -> None:
    """List the stored runs, the latest first."""
    manner = Manner(json)
    if delete is not None:
        holder, run = find_run(delete, store)
        holder.delete(run)
        manner.notices.line(f"Deleted run {run}.")
        return
    kept = existing_store(store)
    summaries = kept.summaries() if kept else []
    if json:
        manner.output.json(map(_summary_line, summaries))
    elif summaries:
        headings = ["Run", "Started", "Status", "Messages", "Topic"]
        manner.output.table([headings, *map(_summary_row, summaries)], numeric=[3])
    else:
        manner.output.line(f"No runs yet. Start one with: {command('run', 'debate')}")


def _summary_row(summary: RunSummary) -> list[str]:
    start = summary.start
    return [start.run, local_time(start.time), summary.status, f"{summary.messages:,}", start.topic]


def _summary_line(summary: RunSummary) -> str:
    named = ("run", "time", "topic", "protocol", "parent")
    return encode(
        {name: getattr(summary.start, name) for name in named}
        | {"status": summary.status, "messages": summary.messages}
        | {"usage": summary.end and summary.end.usage}
    )


def show(
    run: flags.Run,
    seat: flags.Viewer = None,
    prompt: Annotated[
        int | None,
        Option("--prompt", metavar="SEQ", help="What this call, or this message's, sent and got."),
    ] = None,
    json: flags.Json = False,
    verbose: flags.Verbose = False,
    store: flags.Store = None,
) -> None:
    """Print a run's transcript, result and usage."""
    manner = Manner(json, verbose=verbose, store=store)
    kept, run = find_run(run, store)
    view = View(kept.events(run), seat)
    if prompt is None:
        print_run(view, kept, manner)
        return
    exchanges, lines = view.exchanges(prompt), kept.lines(run) if json else []
    for call, turns in exchanges:
        if json:
            sent = [{"role": turn.role, "content": turn.text} for turn in turns]
            manner.output.json([encode(jsonlib.loads(lines[call.seq - 1]) | {"prompt": sent})])
        else:
            _print_exchange(manner.output, call, turns)


def print_run(view: View, store: SqliteStore, manner: Manner) -> None:
    screen = manner.output
    if manner.json:
        screen.json(view.lines(store.lines(view.start.run)))
        return
    transcript, questions = Transcript(screen, view), view.questions
    for event, block in view.blocks(verbose=manner.verbose):
        transcript.draw(block, event.seq)
    for question in questions:
        transcript.question(question, f"is asked, #{question.seq}")
    if view.end:
        transcript.result(view.end)
    transcript.gap()
    Paragraph(screen, "", 0).close(ending_in_words(view.end))
    if any(isinstance(event, Setup) for event in view.events):
        for line in onward(view.events, view.end, questions, manner.store_flag):
            screen.line(line)
    for table in usage_tables(view.events):
        screen.line()
        screen.table(table, numeric=range(1, len(table[0])))
    screen.line()
    Paragraph(screen, "", 0).close(f"{usage_in_words(view.usage)}.")


def _print_exchange(screen: Screen, call: Call, turns: Sequence[Turn]) -> None:
    """Nothing is wrapped or indented, so that it reads as it was sent."""
    screen.line(f"=== call {call.seq}: {call.seat}, {call.purpose}, {call.model}", "bold")
    parts = [("settings", encode(call.settings))] if call.settings else []
    parts += [("schema", encode(call.schema))] if call.schema else []
    parts += [(turn.role, turn.text) for turn in turns]
    parts += [("reasoning", call.reasoning)] if call.reasoning else []
    used = "from the reply cache" if call.reused else usage_in_words(call.usage)
    parts.append((f"reply ({call.finish}; {used})", call.text))
    for title, text in parts:
        screen.line(f"--- {title}", "cyan")
        screen.line(text)
    screen.line()


def export(
    run: flags.Run,
    form: Annotated[Format | None, Option("--format", help="By default, --out's suffix.")] = None,
    seat: flags.Viewer = None,
    out: Annotated[
        Path | None, Option("--out", metavar="FILE", help="Write here, not to standard output.")
    ] = None,
    store: flags.Store = None,
) -> None:
    """Write a run as Markdown, an HTML page, JSON lines or CSV."""
    form = form or Format.__members__.get(out.suffix[1:].lower() if out else "")
    if form is None:
        raise InputError(f"export needs --format. Choose from: {', '.join(Format)}.")
    kept, run = find_run(run, store)
    require_writable(out, kept.path)
    events = kept.events(run)
    if form is Format.jsonl:
        text = "".join(f"{safe_json(line)}\n" for line in View(events, seat).lines(kept.lines(run)))
    else:
        writers = {Format.md: to_markdown, Format.html: to_html, Format.csv: to_csv}
        text = writers[form](events, seat)
    if out is None:
        Screen(sys.stdout).document(text)
    else:
        # Without the mark, Excel reads a CSV file in the system's own encoding.
        save(out, "\ufeff" * (form is Format.csv) + text)
