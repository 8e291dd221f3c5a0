"""The commands that read stored runs. They run no protocol and no code of the user's."""

import sys
from collections.abc import Sequence
from enum import StrEnum
from functools import reduce
from pathlib import Path
from typing import Annotated

from typer import Option

from folkmoot.cli import flags
from folkmoot.cli.display_options import DisplayOptions
from folkmoot.cli.files import existing_store, find_run, save
from folkmoot.cli.output_checks import require_writable
from folkmoot.cli.paragraph import Paragraph
from folkmoot.cli.resume_hint import command, resume_hints
from folkmoot.cli.screen import Screen
from folkmoot.cli.show_prompt import exchange_as_json, print_exchange
from folkmoot.cli.transcript import TranscriptPrinter
from folkmoot.core.codec import encode
from folkmoot.core.errors import InputError
from folkmoot.core.events import Event, Measure, Setup
from folkmoot.log.inner_logs import log_behind
from folkmoot.report import measures_to_csv, to_csv, to_html, to_markdown, to_memo
from folkmoot.report.text import safe_json
from folkmoot.report.usage import usage_in_words, usage_tables
from folkmoot.report.view import View, local_time
from folkmoot.store import RunSummary


class Format(StrEnum):
    md = "md"
    html = "html"
    docx = "docx"
    jsonl = "jsonl"
    csv = "csv"


def runs(
    delete: Annotated[
        str | None,
        Option("--delete", metavar="RUN", help="Delete this run and its files for good."),
    ] = None,
    json: Annotated[bool, Option("--json", help="Print one run a line, as JSON.")] = False,
    store: flags.Store = None,
) -> None:
    display = DisplayOptions(json)
    if delete is not None:
        from folkmoot.cli.delete_run import delete_and_tell

        for line in delete_and_tell(*find_run(delete, store)):
            display.notices.line(line)
        return
    kept = existing_store(store)
    summaries = kept.summaries() if kept else []
    if json:
        display.output.json(map(_summary_line, summaries))
    elif summaries:
        headings = ["Run", "Started", "Status", "Messages", "Topic"]
        display.output.table([headings, *map(_summary_row, summaries)], numeric=[3])
    else:
        display.output.line(f"No runs yet. Start one with: {command('run', 'debate')}")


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
    inside: Annotated[
        list[int] | None,
        Option("--inside", metavar="SEQ", help="Show the team's talk behind this event instead."),
    ] = None,
    json: flags.Json = False,
    verbose: flags.Verbose = False,
    store: flags.Store = None,
) -> None:
    display = DisplayOptions(json, verbose=verbose, store=store)
    kept, run = find_run(run, store)
    events = reduce(log_behind, inside or (), kept.events(run))
    view, lines = View(events, seat), list[str]()
    if json:
        lines = list(map(encode, events)) if inside else kept.lines(run)
    if prompt is None:
        print_run(view, lines, display)
        return
    exchanges = view.exchanges(prompt)
    for exchange in exchanges:
        if json:
            display.output.json([exchange_as_json(lines[exchange.call.seq - 1], exchange)])
        else:
            print_exchange(display.output, exchange)


def print_run(view: View, lines: Sequence[str], display: DisplayOptions) -> None:
    """`lines` are the log's as they are stored, for `--json`."""
    screen = display.output
    if display.json:
        screen.json(view.lines(lines))
        return
    transcript, questions = TranscriptPrinter(screen, view), view.questions
    for event, block in view.blocks(verbose=display.verbose):
        transcript.draw(block, event.seq)
    for question in questions:
        transcript.question(question, f"is asked, #{question.seq}")
    if view.end:
        transcript.result(view.end)
    transcript.gap()
    Paragraph(screen, "", 0).close(view.ending)
    if any(isinstance(event, Setup) for event in view.events):
        for line in resume_hints(view.events, view.end, questions, display.store_flag):
            screen.line(line)
    for headings, *rows in usage_tables(view.events):
        # A single row would only repeat the total.
        if len(rows) > 1:
            screen.line()
            screen.table([headings, *rows], numeric=range(1, len(headings)))
    screen.line()
    Paragraph(screen, "", 0).close(f"{usage_in_words(view.usage)}.")


def export(
    run: flags.Run,
    form: Annotated[Format | None, Option("--format", help="By default, --out's suffix.")] = None,
    seat: flags.Viewer = None,
    measures: Annotated[
        bool, Option("--measures", help="Write surveys and scores as tidy CSV, not the messages.")
    ] = False,
    memo: Annotated[
        bool, Option("--memo", help="Write a memo, not the transcript. A docx always is one.")
    ] = False,
    out: Annotated[
        Path | None, Option("--out", metavar="FILE", help="Write here, not to standard output.")
    ] = None,
    store: flags.Store = None,
) -> None:
    form = form or Format.__members__.get(out.suffix[1:].lower() if out else "")
    if measures and (form not in (None, Format.csv) or seat is not None):
        raise InputError(
            "--measures writes every seat's, as CSV. It takes no other format or --as."
        )
    form = Format.csv if measures else form or (Format.md if memo else None)
    if form is None:
        raise InputError(f"export needs --format. Choose from: {', '.join(Format)}.")
    kept, run = find_run(run, store)
    events = kept.events(run)
    require_writable(out, kept.path, events=events)
    if memo or form is Format.docx:
        _export_memo(events, form, seat, out)
        return
    if measures:
        if not any(isinstance(event, Measure) for event in events):
            raise InputError(f'run {run} has no measures. A "survey" or scores would give it some.')
        text = measures_to_csv(events)
    elif form is Format.jsonl:
        text = "".join(f"{safe_json(line)}\n" for line in View(events, seat).lines(kept.lines(run)))
    else:
        writers = {Format.md: to_markdown, Format.html: to_html, Format.csv: to_csv}
        text = writers[form](events, seat)
    if out is None:
        Screen(sys.stdout).document(text)
    else:
        # Without the mark, Excel reads a CSV file in the system's own encoding.
        save(out, f"\ufeff{text}" if form is Format.csv else text)


def _export_memo(events: Sequence[Event], form: Format, seat: str | None, out: Path | None) -> None:
    if seat is not None:
        raise InputError("a memo draws on all that was said, so it takes no --as. Leave that out.")
    memo = to_memo(events, form)
    if out:
        save(out, memo)
    elif form is not Format.docx:
        Screen(sys.stdout).document(memo.decode())
    elif sys.stdout.isatty():
        raise InputError("a docx cannot be shown in a terminal. Add --out memo.docx.")
    else:
        sys.stdout.buffer.write(memo)
