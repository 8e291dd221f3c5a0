"""The commands that take a question and files, and need no scenario."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from folkmoot.cli import flags
from folkmoot.cli.display_options import DisplayOptions
from folkmoot.cli.estimate import estimate_in_words
from folkmoot.cli.files import chosen_store, store_file
from folkmoot.cli.output_checks import outputs_of, require_writable
from folkmoot.cli.question_files import brief_of
from folkmoot.cli.set_flag import settings_of
from folkmoot.cli.terminal_run import TerminalRun
from folkmoot.conversation import Conversation
from folkmoot.conversation.conversation import scenario_of
from folkmoot.core.errors import InputError
from folkmoot.scenario import estimate
from folkmoot.scenario.question import council_for, parliament_for
from folkmoot.voting.counting import METHODS

_Question = Annotated[str, Argument(metavar="QUESTION", help="With -, it is read from a pipe.")]
_Files = Annotated[
    list[str] | None,
    Argument(metavar="[FILE]...", help="Files and folders to go by. - is text from a pipe."),
]
_Skip = Annotated[
    bool, Option("--skip-unreadable", help="Go on without the files that cannot be read.")
]
_MEMO_SUFFIXES = ("", ".md", ".markdown", ".txt", ".html", ".htm", ".docx")


def decide(
    question: _Question,
    files: _Files = None,
    models: Annotated[
        list[str] | None,
        Option("--model", metavar="MODEL", help="Up to five share the seats. The first chairs."),
    ] = None,
    options: Annotated[
        list[str] | None,
        Option("--option", metavar="TEXT", help="An option. By default the chair draws them up."),
    ] = None,
    out: Annotated[
        Path | None, Option("--out", metavar="FILE", help="Save the memo: .md, .html or .docx.")
    ] = None,
    language: Annotated[
        str | None,
        Option("--language", metavar="CODE", help="en or zh. By default, the question's."),
    ] = None,
    only_estimate: Annotated[
        bool, Option("--estimate", help="Check the files, show the estimate, and stop.")
    ] = False,
    skipping: _Skip = False,
    seed: flags.Seed = None,
    max_turns: flags.MaxTurns = None,
    budget: flags.Budget = None,
    changes: flags.Set = None,
    no_stream: flags.NoStream = False,
    json: flags.Json = False,
    verbose: flags.Verbose = False,
    store: flags.Store = None,
) -> int:
    display = DisplayOptions(json, not no_stream, verbose, max_turns, out, store)
    if out and out.suffix.lower() not in _MEMO_SUFFIXES:
        raise InputError(f"--out cannot save a memo as {out.suffix}. Use .md, .html or .docx.")
    require_writable(out, store_file(store), changes)
    asked, paths, texts = brief_of(question, files or (), skipping=skipping)
    talk = Conversation.from_file(
        council_for(
            asked, models or (), paths=paths, texts=texts, options=options or (), language=language
        ),
        limits=flags.limits_of(budget),
        overrides=settings_of(changes),
        seed=seed,
        store=chosen_store(store),
        outputs=outputs_of(out),
    )
    terminal, scenario = TerminalRun(talk, display), scenario_of(talk)
    assert scenario
    for line in estimate_in_words(estimate(scenario)):
        display.notices.line(line)
    return 0 if only_estimate else terminal.run()


def ask(
    question: _Question,
    models: Annotated[
        list[str], Option("--model", metavar="MODEL", help="A member. Give it once for each.")
    ],
    files: _Files = None,
    method: Annotated[
        str,
        Option("--method", metavar="METHOD", help=f"How to vote: {', '.join(METHODS)}."),
    ] = "plurality",
    skipping: _Skip = False,
    seed: flags.Seed = None,
    out: flags.ResultFile = None,
    json: flags.Json = False,
    store: flags.Store = None,
) -> int:
    display = DisplayOptions(json, out=out, store=store, memo=bool(files))
    require_writable(out, store_file(store))
    asked, paths, texts = brief_of(question, files or (), skipping=skipping)
    scenario = parliament_for(asked, models, method, paths=paths, texts=texts)
    talk = Conversation.from_file(
        scenario, seed=seed, store=chosen_store(store), outputs=outputs_of(out)
    )
    return TerminalRun(talk, display).run()
