"""Plain text, Markdown, JSON and subtitles."""

import html
import json
import re
from collections.abc import Iterator

from folkmoot.tools.documents.document import Block, Document, UnreadableFile, assemble

_TIMING = re.compile(r"\s*(?:(\d{1,3}):)?(\d{1,2}):(\d{1,2})(?:[.,:]\d{1,3})?\s*-->")
_ESCAPES = re.compile(r"\\\\|(?:\\u[0-9a-fA-F]{4})+")
_VOICE = re.compile(r"<v(?:\.[\w.]{1,80})? ([^<>]{1,80})>")
_STYLING = re.compile(r"</?[a-zA-Z\d][^<>]{0,200}>|\{\\[^{}]{0,200}\}")


def read_text(text: str) -> Document:
    return assemble(_lines(text), "line")


def read_json(text: str) -> Document:
    """Many programs write all but ASCII as escapes, which no search or quotation would match."""
    return read_text(_ESCAPES.sub(lambda found: _unescaped(found[0]), text))


def _unescaped(escapes: str) -> str:
    characters = json.loads(f'"{escapes}"')
    return characters if characters.isprintable() and not characters.isascii() else escapes


def _lines(text: str) -> Iterator[Block]:
    joint = "\n"
    # Not splitlines, which counts form feeds and so disagrees with an editor's line numbers.
    for number, line in enumerate(text.split("\n"), 1):
        yield Block(line, str(number), joint)
        joint = "\n" if line.strip() else "\n\n"


def read_subtitles(text: str) -> Document:
    document = assemble(_cues(text), "time")
    if not document.text:
        raise UnreadableFile("holds no subtitles. Check that it is an SRT or WebVTT file.")
    return document


def _cues(text: str) -> Iterator[Block]:
    lines = ["", *text.split("\n"), ""]
    time = said = ""
    for before, line, after in zip(lines, lines[1:], lines[2:], strict=False):
        if timing := _TIMING.match(line):
            time = ":".join(f"{int(part or 0):02}" for part in timing.groups())
        elif not before and line.startswith(("NOTE", "STYLE", "REGION")):
            time = ""
        elif _TIMING.match(after) and (not before.strip() or line.strip().isdigit()):
            continue  # The next cue's number or name.
        elif time:
            words = html.unescape(_STYLING.sub("", _VOICE.sub(r"\1: ", line))).strip()
            # Automatic captions roll: each cue begins with the last line of the one before.
            if words and words != said:
                said = words
                yield Block(words, time, "\n")
