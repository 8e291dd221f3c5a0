"""From the bytes of a file or a page to its text. It can take seconds: call it in a thread."""

from importlib import import_module
from pathlib import PurePosixPath

from folkmoot.core.decoding import decoded
from folkmoot.core.tool import ToolError
from folkmoot.tools.documents.document import ENCRYPTED, Document, NotADocument, UnreadableFile
from folkmoot.tools.documents.plain import read_json, read_subtitles, read_text
from folkmoot.tools.documents.tables import read_csv

LARGEST_FILE = 50_000_000
"""Bytes."""
READERS_REVISION = 7
"""Raise it when any reader's text changes, so that no cache serves the old text."""

_SUFFIXES = {
    **dict.fromkeys(("", ".txt", ".text", ".md", ".markdown", ".mdx", ".rst", ".adoc"), "text"),
    **dict.fromkeys((".org", ".tex", ".log", ".yaml", ".yml", ".xml"), "text"),
    **dict.fromkeys((".json", ".jsonl"), "json"),
    **dict.fromkeys((".diff", ".patch"), "text"),
    **dict.fromkeys((".html", ".htm", ".xhtml"), "html"),
    **dict.fromkeys((".csv", ".tsv"), "csv"),
    **dict.fromkeys((".srt", ".vtt"), "subtitles"),
    **dict.fromkeys((".docx", ".docm", ".dotx"), "docx"),
    **dict.fromkeys((".xlsx", ".xlsm", ".xltx"), "xlsx"),
    **dict.fromkeys((".pptx", ".pptm"), "pptx"),
    **dict.fromkeys((".odt", ".ods", ".odp"), "odf"),
    **{f".{kind}": kind for kind in ("pdf", "doc", "xls", "epub")},
}
_SAVE_AS = {
    **dict.fromkeys((".rtf", ".pages", ".wps", ".wpd", ".fodt"), "DOCX"),
    **dict.fromkeys((".xlsb", ".numbers", ".fods"), "XLSX"),
    **dict.fromkeys((".ppt", ".pps", ".ppsx", ".fodp"), "PPTX"),
    **dict.fromkeys((".msg", ".eml", ".mobi", ".xps", ".djvu"), "PDF"),
}
"""Documents that no reader takes, and what to make of each."""
_READERS = {
    "pdf": ("pdf", "read_pdf"),
    "docx": ("word", "read_docx"),
    "doc": ("old_word", "read_doc"),
    "xlsx": ("xlsx", "read_xlsx"),
    "xls": ("xls", "read_xls"),
    "pptx": ("slides", "read_pptx"),
    "odf": ("opendocument", "read_opendocument"),
    "epub": ("epub", "read_epub"),
}
"""The module and the function for each kind that is not text. Each is imported on first use."""
_ZIP, _OLE = b"PK\x03\x04", b"\xd0\xcf\x11\xe0"
_ZIP_MARKS = {
    "epub": b"META-INF/container.xml",
    "odf": b"META-INF/manifest.xml",
    "docx": b"word/document",
    "pptx": b"ppt/presentation.xml",
    "xlsx": b"xl/workbook.xml",
}
_OLE_MARKS = {"doc": "WordDocument".encode("utf-16-le"), "xls": "Workbook".encode("utf-16-le")}
_OLE_ENCRYPTED = "EncryptedPackage".encode("utf-16-le")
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
_UNSUPPORTED = "is of a kind that cannot be read. Use text, PDF, Office files, HTML or EPUB."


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
            also = f" It {document.warning}" if document.warning else ""
            raise UnreadableFile(f"holds no text.{also or ' If it has pictures of text, run OCR.'}")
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
    suffix = PurePosixPath(name).suffix.lower()
    by_suffix = _SUFFIXES.get(suffix)
    if suffix not in _SAVE_AS and (by_content := _by_content(data, by_suffix)):
        return by_content
    if media_type in _MEDIA_TYPES:
        return _MEDIA_TYPES[media_type]
    if media_type.startswith("text/") or media_type.endswith(("json", "xml")):
        return by_suffix if by_suffix in ("csv", "json", "subtitles") else "text"
    if suffix in _SAVE_AS:
        raise UnreadableFile(f"is in a format that cannot be read. Save it as {_SAVE_AS[suffix]}.")
    if by_suffix is None or media_type.startswith(("image/", "audio/", "video/")):
        raise NotADocument(_UNSUPPORTED)
    return by_suffix


def _by_content(data: bytes, by_suffix: str | None) -> str | None:
    """Programs give the names of Office's files to others, and people rename them."""
    if data.startswith(_OLE) and _OLE_ENCRYPTED in data:
        raise UnreadableFile(ENCRYPTED)
    if data.startswith((_ZIP, _OLE)):
        marks = _ZIP_MARKS if data.startswith(_ZIP) else _OLE_MARKS
        found = [kind for kind, mark in marks.items() if mark in data]
        # One file may be embedded in another.
        return by_suffix if by_suffix in found else next(iter(found), None)
    opening = data[:200].removeprefix(b"\xef\xbb\xbf").lstrip().lower()
    if by_suffix == "doc" and opening.startswith(b"{\\rtf"):
        raise UnreadableFile("is an RTF file, which cannot be read. Save it as DOCX.")
    if by_suffix in ("text", "doc", "xls") and opening.startswith((b"<!doctype h", b"<html")):
        return "html"
    if by_suffix == "xls" and opening.startswith(b"<table"):
        return "html"
    return "csv" if by_suffix == "xls" and b"\t" in opening and opening[:1] not in b"\t<" else None


def _read(data: bytes, kind: str) -> Document:
    if not data:
        raise UnreadableFile("is empty. Save or download it again.")
    if kind in _READERS:
        return _read_binary(data, kind)
    try:
        text = decoded(data, "replace")
    except UnicodeDecodeError:
        raise UnreadableFile("is not text in a known encoding. Save it as UTF-8.") from None
    if kind == "html":
        from folkmoot.tools.documents.markup import read_html

        return read_html(text)
    readers = {"csv": read_csv, "json": read_json, "subtitles": read_subtitles, "text": read_text}
    return readers[kind](text)


def _read_binary(data: bytes, kind: str) -> Document:
    module, function = _READERS[kind]
    reader = getattr(import_module(f"{__package__}.{module}"), function)
    try:
        document: Document = reader(data)
    except (UnreadableFile, MemoryError):
        raise
    except Exception as error:
        # Each library has its own errors for a damaged file, and lets others through.
        cause = f"is damaged, or is no {kind.upper()} file. Open it, and save it again."
        raise UnreadableFile(cause) from error
    return document
