"""What is printed once a run has stopped."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from folkmoot.cli.display_options import Manner
from folkmoot.cli.files import save
from folkmoot.cli.paragraph import Paragraph
from folkmoot.cli.resume_hint import command, onward
from folkmoot.cli.transcript import Transcript
from folkmoot.core.codec import encode
from folkmoot.core.events import Call, End, Event, Question, ToolResult
from folkmoot.report.caveats import caveats, with_caveats
from folkmoot.report.usage import usage_in_words
from folkmoot.report.view import View, ending_in_words


def conclude(
    events: Sequence[Event],
    end: End,
    questions: Sequence[Question],
    manner: Manner,
    workspace: Path | None = None,
) -> None:
    """Say why it stopped and what it used, save the result, and give the next command."""
    finished = end.status == "finished"
    if end.status == "failed":
        # Not wrapped, since it may hold a command to be copied.
        manner.errors.line(ending_in_words(end), "red")
    elif not manner.json and any(question.kind != "turn" for question in questions):
        manner.notices.line("Waiting for your answer.")
    elif not (manner.json and finished):
        Paragraph(manner.notices, "", 0).close(ending_in_words(end))
    for line in caveats(end) if manner.json else ():
        manner.notices.line(f"Incomplete: {line}")
    if not manner.json:
        Paragraph(manner.output, "dim", 0).close(_used(events, end))
    if manner.out and end.result is not None and end.status in ("finished", "limit"):
        text = with_caveats(end, View(events).start.protocol)
        save(manner.out, text.rstrip("\n") + "\n")
        manner.notices.line(f"The result{'' if finished else ' so far'} is in {manner.out}.")
    if workspace and any(isinstance(event, ToolResult) for event in events):
        with suppress(FileNotFoundError, NotADirectoryError, PermissionError):
            if any(workspace.iterdir()):
                manner.notices.line(f"The run's files are in {workspace}")
    for line in onward(events, end, questions, manner.kept_flags):
        manner.notices.line(line)
    if finished and not manner.json:
        again = command("show", end.run, *manner.store_flag)
        manner.output.line(f"Read it again with: {again}", "dim")


def _used(events: Sequence[Event], end: End) -> str:
    reused = sum(isinstance(event, Call) and event.reused for event in events)
    paid = [f"{usage_in_words(end.usage)}."] if end.usage.calls else []
    return " ".join([*paid, *[f"Replies from the cache: {reused:,}."] * bool(reused)])


def restate(events: Sequence[Event], end: End, manner: Manner) -> None:
    """Show the end of a run that has nothing left to do."""
    if manner.json:
        manner.output.json([encode(end)])
    else:
        transcript = Transcript(manner.output, View(events))
        transcript.result(end)
        transcript.gap()
    conclude(events, end, (), manner)
