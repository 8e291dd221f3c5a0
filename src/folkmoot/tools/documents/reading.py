"""From the bytes of a file or a page to its text. It can take seconds: call it in a thread."""

from pathlib import PurePosixPath

from folkmoot.core.decoding import decoded
from folkmoot.core.tool import ToolError
from folkmoot.tools.documents.document import Document, NotADocument, UnreadableFile
from folkmoot.tools.documents.plain import read_subtitles, read_text
from folkmoot.tools.documents.tables import read_csv

LARGEST_FILE = 50_000_000
"""Bytes."""
READERS_REVISION = 3
"""Raise it when any reader's text changes, so that no cache serves the old text."""

_SUFFIXES = {
    **dict.fromkeys(("", ".txt", ".text", ".md", ".markdown", ".mdx", ".rst", ".adoc"), "text"),
    **dict.fromkeys((".org", ".tex", ".log", ".json", ".jsonl", ".yaml", ".yml", ".xml"), "text"),
    **dict.fromkeys((".html", ".htm", ".xhtml"), "html"),
    **dict.fromkeys((".csv", ".tsv"), "csv"),
    **dict.fromkeys((".srt", ".vtt"), "subtitles"),
    ".pdf": "pdf",
    ".docx": "docx",
}
_MEDIA_TYPES = {
    "text/html": "html",
    "application/xhtml+xml": "html",
    "text/csv": "csv",
    "text/tab-separated-values": "csv",
    "text/vtt": "subtitles",
    "application/x-subrip": "subtitles",
    "application/pdf": "pdf",
    "application/vnd.openxmlformats-officedocument.wordprocessingml.document": "docx",
}
_UNSUPPORTED = "is of a kind that cannot be read. Use text, HTML, PDF, DOCX, CSV or subtitles."


def read_bytes(data: bytes, name: str, media_type: str | None = None) -> Document:
    """Read a file called `name`, or a page whose Content-Type header is `media_type`.

    Raises ToolError, which names the file, the cause and the next step.
    """
    try:
        _check_size(len(data))
        kind = _kind(data, name, (media_type or "").partition(";")[0].strip().lower())
        document = _read(data, kind)
        if not document.text and kind == "html":
            raise UnreadableFile("holds no text. It may need a browser, which runs its scripts.")
        if not document.text:
            raise UnreadableFile("holds no text.")
    except UnreadableFile as cause:
        raise ToolError(f"{name} {cause}") from cause
    return document


def read_inline(text: str, name: str) -> Document:
    """Read a document that was given as text, line by line. Raises ToolError."""
    try:
        _check_size(len(text))
        if not (document := read_text(text)).text:
            raise UnreadableFile("is empty. Give it some text, or leave it out.")
    except UnreadableFile as cause:
        raise ToolError(f"{name} {cause}") from cause
    return document


def check_file(name: str, size: int) -> None:
    """Raise the ToolError that `read_bytes` would, where that takes no look at the bytes."""
    try:
        _kind(b"", name, "")
        _check_size(size)
    except UnreadableFile as cause:
        raise ToolError(f"{name} {cause}") from cause


def _check_size(size: int) -> None:
    if size > LARGEST_FILE:
        raise UnreadableFile(f"is larger than {LARGEST_FILE // 10**6} MB. Split it.")


def _kind(data: bytes, name: str, media_type: str) -> str:
    if data.startswith(b"%PDF-"):
        return "pdf"
    if data.startswith(b"PK\x03\x04") and b"word/document" in data:
        return "docx"
    if media_type in _MEDIA_TYPES:
        return _MEDIA_TYPES[media_type]
    by_suffix = _SUFFIXES.get(PurePosixPath(name).suffix.lower())
    if media_type.startswith("text/") or media_type.endswith(("json", "xml")):
        return by_suffix if by_suffix in ("csv", "subtitles") else "text"
    if by_suffix is None or media_type.startswith(("image/", "audio/", "video/")):
        raise NotADocument(_UNSUPPORTED)
    if by_suffix == "text" and data[:200].lstrip().lower().startswith((b"<!doctype h", b"<html")):
        return "html"
    return by_suffix


def _read(data: bytes, kind: str) -> Document:
    if not data:
        raise UnreadableFile("is empty.")
    if kind == "pdf":
        from folkmoot.tools.documents.pdf import read_pdf

        return read_pdf(data)
    if kind == "docx":
        from folkmoot.tools.documents.word import read_docx

        return read_docx(data)
    try:
        text = decoded(data, "replace")
    except UnicodeDecodeError:
        raise UnreadableFile("is not text in a known encoding. Save it as UTF-8.") from None
    if kind == "html":
        from folkmoot.tools.documents.markup import read_html

        return read_html(text)
    return {"csv": read_csv, "subtitles": read_subtitles, "text": read_text}[kind](text)
