"""Reads the question and the files that `ask` and `decide` are given, before any call is made."""

import sys
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from folkmoot.cli.screen import Screen
from folkmoot.cli.text_input import read_text
from folkmoot.core.errors import InputError
from folkmoot.report.text import counted, some_names

_PIPED = "standard input"
_MOST_NAMED = 10


class Brief(NamedTuple):
    question: str
    paths: list[str]
    texts: dict[str, str]


def brief_of(question: str, files: Sequence[str], *, skipping: bool) -> Brief:
    """With `skipping`, a file that cannot be read is left out, where otherwise it is refused."""
    if [question, *files].count("-") > 1:
        raise InputError("standard input can be read only once. Give - once, and name the rest.")
    if question == "-":
        question = read_text("-").strip()
    elif not question.strip():
        raise InputError("the question is empty. Put it first, in quotation marks.")
    elif len(question) < 250 and "\0" not in question and Path(question).exists():
        raise InputError(
            f'"{question}" is a file or a folder, and the question comes first. To read the '
            "question from a file, give - and pipe the file in."
        )
    paths = [file for file in files if file != "-"]
    if paths:
        _inspect(paths, skipping)
    return Brief(question, paths, {_PIPED: read_text("-")} if "-" in files else {})


def _inspect(paths: Sequence[str], skipping: bool) -> None:
    from folkmoot.tools.documents.inspection import inspect_documents

    reports = inspect_documents(paths)
    named = {Path(path).expanduser().resolve() for path in paths}
    # A picture in a folder is no mistake. One that was named is.
    refused = [
        f"{report.name} {report.problem}"
        for report in reports
        if report.kind == "unreadable" or (not report.characters and report.path in named)
    ]
    readable = [report.name for report in reports if report.characters]
    if refused and not (skipping and readable):
        more = [f"And {len(refused) - _MOST_NAMED:,} more."] * (len(refused) > _MOST_NAMED)
        way = " To go on without what cannot be read, add --skip-unreadable." * bool(readable)
        lines = [*refused[:_MOST_NAMED], *more, f"No model has been called.{way}"]
        raise InputError("\n".join(lines))
    for path in paths:
        place = Path(path).expanduser().resolve()
        inside = (r for r in reports if r.characters and r.path.is_relative_to(place))
        if not readable or (place.is_dir() and not skipping and not any(inside)):
            raise InputError(f'there is no document in "{path}". Check the name, or leave it out.')
    Screen(sys.stderr).line(
        f"Read {counted(len(readable), 'file')}: {some_names(readable)}.", "dim"
    )
