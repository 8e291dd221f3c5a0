"""What `--out` saves of a run: its result as it is, or a memo."""

from collections.abc import Sequence
from pathlib import Path

from folkmoot.core.events import End, Event, Start
from folkmoot.report.caveats import with_caveats
from folkmoot.report.memo import to_memo

_FORMS = {".docx": "docx", ".html": "html", ".htm": "html"}
_PAGES = {("html", "debate"), ("html", "meeting")}


def memo_form(file: Path) -> str:
    return _FORMS.get(file.suffix.lower(), "md")


def takes_memo(file: Path, protocol: str) -> bool:
    """Another protocol's result may itself be a web page, or Markdown that a program reads."""
    form = memo_form(file)
    return protocol == "council" or form == "docx" or (form, protocol) in _PAGES


def contents_for(file: Path, events: Sequence[Event], end: End, *, memo: bool) -> bytes:
    start = events[0]
    assert isinstance(start, Start)
    if memo:
        return to_memo(events, memo_form(file))
    return (with_caveats(end, start.protocol, start.language).rstrip("\n") + "\n").encode()
