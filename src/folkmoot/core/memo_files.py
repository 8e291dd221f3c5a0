"""Recognises a memo that Folkmoot saved, so that one run's opinion is not the next's evidence."""

import re
import zipfile
from pathlib import Path

_HEAD = 4000
_OPENING = re.compile(
    r"\A# .*\r?\n\r?\n\*(?:Memo of a .* language-model agents|语言模型智能体.*备忘录)"
    r'|\A<!doctype html>\s*<html[^>]*>\s*<head>\s*<meta name="generator" content="Folkmoot memo">'
)


def is_memo(file: Path) -> bool:
    """A Word document that someone has since saved is theirs."""
    suffix = file.suffix.casefold()
    try:
        if suffix == ".docx":
            with zipfile.ZipFile(file) as archive, archive.open("docProps/core.xml") as facts:
                return b"lastModifiedBy>Folkmoot<" in facts.read(_HEAD)
        if suffix in (".md", ".markdown", ".txt", ".html", ".htm"):
            with file.open("rb") as opened:
                return bool(_OPENING.match(opened.read(_HEAD).decode(errors="replace")))
    except Exception:
        # A damaged archive raises many kinds, and is named when it is read as a document.
        return False
    return False
