"""Plain text, Markdown and subtitles."""

import html
import re
from collections.abc import Iterator
from contextlib import suppress

from folkmoot.tools.documents.document import Block, Document, Unreadable, assemble

# Among all the encodings there are, a short text is too often taken for a rare one.
_ENCODINGS = ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252"]
_ENCODINGS += ["cp1251", "gb18030", "big5hkscs", "cp932", "euc_jis_2004", "cp949"]
_WIDER = dict.fromkeys(("iso-8859-1", "latin1"), "cp1252")
"""As browsers take them."""
_TIMING = re.compile(r"\s*(?:(\d{1,3}):)?(\d{1,2}):(\d{1,2})(?:[.,:]\d{1,3})?\s*-->")
_VOICE = re.compile(r"<v(?:\.[\w.]{1,80})? ([^<>]{1,80})>")
_STYLING = re.compile(r"</?[a-zA-Z\d][^<>]{0,200}>|\{\\[^{}]{0,200}\}")


def decode(data: bytes, declared: str | None = None) -> str:
    if b"\0" not in data:
        text = data.decode("utf-8-sig", "replace")
        # Other encodings seldom pass for UTF-8, so a stray byte is no reason to look further.
        if text.count("\ufffd") * 20 <= len(text) - len(text.encode("ascii", "ignore")):
            return text
    if declared:
        with suppress(LookupError, ValueError):
            return data.decode(_WIDER.get(declared, declared))

    import chardet

    found = chardet.detect(
        data, max_bytes=len(data), include_encodings=_ENCODINGS, compat_names=False
    )
    with suppress(ValueError):
        if found["encoding"]:
            return data.decode(found["encoding"])
    raise Unreadable("is not text in a known encoding. Save it as UTF-8.")


def read_text(text: str) -> Document:
    return assemble(_lines(text), "line")


def _lines(text: str) -> Iterator[Block]:
    joint = "\n"
    for number, line in enumerate(_split_lines(text), 1):
        yield Block(line, str(number), joint)
        joint = "\n" if line.strip() else "\n\n"


def _split_lines(text: str) -> list[str]:
    # Not splitlines, which counts form feeds and so disagrees with an editor's line numbers.
    return re.split(r"\r{0,2}\n|\r", text)


def read_subtitles(text: str) -> Document:
    document = assemble(_cues(text), "time")
    if not document.text:
        raise Unreadable("holds no subtitles. Check that it is an SRT or WebVTT file.")
    return document


def _cues(text: str) -> Iterator[Block]:
    lines = ["", *_split_lines(text), ""]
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
