"""Reads a text that a command is given in a file, or on standard input."""

import os
import sys
from pathlib import Path

from folkmoot.core.decoding import decoded
from folkmoot.core.errors import InputError
from folkmoot.scenario.reading import MOST_BYTES


def read_text(file: str) -> str:
    """`-` is standard input. Raises InputError unless there is some text."""
    piped, name = file == "-", "standard input" if file == "-" else f'"{file}"'
    try:
        if piped:
            raw = sys.stdin.buffer.read(MOST_BYTES + 1) if sys.stdin else b""
        else:
            with Path(os.path.expanduser(file)).open("rb") as stream:  # noqa: PTH111
                raw = stream.read(MOST_BYTES + 1)
    except (OSError, ValueError) as error:
        cause = getattr(error, "strerror", None) or error
        way = "Pipe the text in, or name a file" if piped else "Check its name"
        raise InputError(f"{name} cannot be read: {cause}. {way}.") from None
    if len(raw) > MOST_BYTES:
        raise InputError(
            f"{name} is larger than {MOST_BYTES // 10**6} MB, which is the limit. Give a long "
            'text to the seats as a file, among their "documents".'
        )
    try:
        text = decoded(raw).rstrip("\n") if raw else ""
    except UnicodeDecodeError:
        text = None
    if text is None or "\0" in text or text.startswith("%PDF-"):
        raise InputError(
            f"{name} is not text in a known encoding. Save it as plain UTF-8 or, if it is a PDF "
            "or an office file, name it as a document."
        )
    if not text.strip():
        raise InputError(
            f"{name} is empty. {'Check the command that feeds it' if piped else 'Fill it in'}."
        )
    return text
