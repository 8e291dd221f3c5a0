"""EPUB: the book's chapters in their order, each read as HTML."""

import posixpath
import re
from collections.abc import Iterator
from urllib.parse import unquote
from zipfile import ZipFile

from folkmoot.core.decoding import decoded
from folkmoot.tools.documents.document import Block, Document, UnreadableFile, assemble
from folkmoot.tools.documents.markup import html_blocks
from folkmoot.tools.documents.office_zip import open_archive, parse

_SELF_CLOSED = re.compile(r"<(?!br\b)([a-zA-Z][\w:-]*+)([^<>]{0,2000})/>")
"""XHTML may close any tag so, and in HTML a `<title/>` would swallow the rest of the page."""


def read_epub(data: bytes) -> Document:
    archive = open_archive(data)
    chapters = list(dict.fromkeys(_chapters(archive)))
    if "META-INF/encryption.xml" in archive.namelist():
        locked = parse(archive.read("META-INF/encryption.xml")).iter("CipherReference")
        if {unquote(each.get("URI", "")) for each in locked} & set(chapters):
            raise UnreadableFile("is locked with DRM. Use a copy without it.")
    sheets = (name for name in archive.namelist() if name.endswith(".css"))
    styles = "\n".join(decoded(archive.read(name) or b" ", "replace") for name in sheets)
    blocks: list[Block] = []
    for name in chapters:
        page = _SELF_CLOSED.sub(r"<\1\2></\1>", decoded(archive.read(name), "replace"))
        blocks += html_blocks(page, styles, blocks[-1].place if blocks else "")
    return assemble(blocks, "heading")


def _chapters(archive: ZipFile) -> Iterator[str]:
    path = next(parse(archive.read("META-INF/container.xml")).iter("rootfile")).attrib["full-path"]
    package = parse(archive.read(path))
    items = {item.get("id"): item for item in package.iter("item")}
    for reference in package.iter("itemref"):
        item = items[reference.get("idref")]
        if "html" in item.get("media-type", "html"):
            within = posixpath.join(posixpath.dirname(path), unquote(item.attrib["href"]))
            yield posixpath.normpath(within)
