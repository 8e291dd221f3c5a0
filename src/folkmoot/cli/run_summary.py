"""What is printed once a run has stopped."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from folkmoot.cli.display_options import DisplayOptions
from folkmoot.cli.files import save
from folkmoot.cli.paragraph import Paragraph
from folkmoot.cli.result_file import contents_for, takes_memo
from folkmoot.cli.resume_hint import command, resume_hints
from folkmoot.cli.transcript import TranscriptPrinter
from folkmoot.core.codec import encode
from folkmoot.core.events import End, Event, Question, Start, ToolResult
from folkmoot.log.inner_logs import calls_in
from folkmoot.report.caveats import caveats
from folkmoot.report.language import translated
from folkmoot.report.memo import MEMO_PROTOCOLS
from folkmoot.report.usage import usage_in_words
from folkmoot.report.view import View, ending_in_words


def print_summary(
    events: Sequence[Event],
    end: End,
    questions: Sequence[Question],
    display: DisplayOptions,
    workspace: Path | None = None,
) -> None:
    """Say why it stopped and what it used, save the result, and give the next command."""
    finished = end.status == "finished"
    start = events[0] if events and isinstance(events[0], Start) else None
    ending = translated(ending_in_words(end), start.language if start else "en")
    if end.status == "failed":
        # Not wrapped, since it may hold a command to be copied.
        display.errors.line(ending, "red")
    elif not display.json and any(question.kind != "turn" for question in questions):
        display.notices.line("Waiting for your answer.")
    elif end.cause != "answered" and not (display.json and finished):
        Paragraph(display.notices, "", 0).close(ending)
    for line in caveats(end) if display.json else ():
        display.notices.line(f"Incomplete: {line}")
    if not display.json:
        Paragraph(display.output, "dim", 0).close(_used(events, end))
    protocol = start.protocol if start else ""
    memo = bool(display.out and (display.memo or takes_memo(display.out, protocol)))
    # Half a memo is no use, and would replace an earlier one.
    worth_saving = finished or (end.status == "limit" and not memo)
    if display.out and end.result is not None and worth_saving:
        save(display.out, contents_for(display.out, events, end, memo=memo))
        what = "memo" if memo else "result" if finished else "result so far"
        display.notices.line(f"The {what} is in {display.out}.")
    if workspace and any(isinstance(event, ToolResult) for event in events):
        with suppress(FileNotFoundError, NotADirectoryError, PermissionError):
            if any(workspace.iterdir()):
                display.notices.line(f"The run's files are in {workspace}")
    for line in resume_hints(events, end, questions, display.kept_flags):
        display.notices.line(line)
    if finished and not display.json:
        again = command("show", end.run, *display.store_flag)
        display.output.line(f"Read it again with: {again}", "dim")
        if protocol in MEMO_PROTOCOLS and not memo:
            export = command("export", end.run, *display.store_flag, "--out", "memo.docx")
            display.output.line(f"Save a memo with: {export}", "dim")


def _used(events: Sequence[Event], end: End) -> str:
    reused = sum(call.reused for call in calls_in(events))
    paid = f"{usage_in_words(end.usage)}." if end.usage.calls else ""
    return f"{paid} Replies from the cache: {reused:,}.".lstrip() if reused else paid


def print_finished(events: Sequence[Event], end: End, display: DisplayOptions) -> None:
    """Show the end of a run that has nothing left to do."""
    if display.json:
        display.output.json([encode(end)])
    else:
        transcript = TranscriptPrinter(display.output, View(events))
        transcript.result(end)
        transcript.gap()
    print_summary(events, end, (), display)
