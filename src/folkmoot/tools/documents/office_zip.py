"""The ZIP archives that DOCX, XLSX, PPTX, ODF and EPUB files are, and the XML in them."""

import copy
import io
import re
import zipfile
from collections.abc import Iterator
from xml.etree.ElementTree import Element, TreeBuilder, XMLParser

from folkmoot.tools.documents.document import ENCRYPTED, UnreadableFile

LARGEST_PART = 50_000_000
LARGEST_UNPACKED = 200_000_000
"""Bytes, once unpacked, of one part that is not a picture or a recording, and of all parts."""
MOST_PARTS = 20_000

_MEDIA = re.compile(r"(?:^|/)(?:media|Pictures)/.*\.(?:bmp|tiff?|emf|wmf|wav|avi)$", re.IGNORECASE)


def open_archive(data: bytes) -> zipfile.ZipFile:
    """Refuses one that unpacks to too much, so that any library may then be given its bytes."""
    archive = zipfile.ZipFile(io.BytesIO(data))
    parts = archive.infolist()
    if len(parts) > MOST_PARTS:
        raise UnreadableFile(f"has more than {MOST_PARTS:,} parts. Split it.")
    largest = max((p.file_size for p in parts if not _MEDIA.search(p.filename)), default=0)
    total = sum(part.file_size for part in parts)
    for size, limit in ((largest, LARGEST_PART), (total, LARGEST_UNPACKED)):
        if size > limit:
            raise UnreadableFile(f"unpacks to more than {limit // 10**6} MB. Split it.")
    for part in parts:
        _check_size(archive, part)
    return archive


def _check_size(archive: zipfile.ZipFile, part: zipfile.ZipInfo) -> None:
    """A part may understate its size, and `ZipFile.read` would unpack all of it at once."""
    if part.flag_bits & 1:
        raise UnreadableFile(ENCRYPTED)
    if part.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise zipfile.BadZipFile("other methods unpack without regard to the size asked for")
    longer = copy.copy(part)
    longer.file_size += 1
    with archive.open(longer) as opened:
        if sum(map(len, iter(lambda: opened.read(1 << 20), b""))) > part.file_size:
            raise zipfile.BadZipFile("a part is larger than it claims")


class _LocalNames(TreeBuilder):
    def start(self, tag: str, attrs: dict[str, str], /) -> Element:
        local = {key.rpartition("}")[2]: value for key, value in attrs.items()}
        return super().start(tag.rpartition("}")[2], local)

    def end(self, tag: str, /) -> Element:
        return super().end(tag.rpartition("}")[2])

    def doctype(self, *_: object) -> None:
        raise ValueError("entities can expand without limit, and office programs declare none")


def parse(xml: bytes) -> Element:
    """Without namespaces, which differ between the strict and the transitional format."""
    parser = XMLParser(target=_LocalNames())
    parser.feed(xml)
    root: Element = parser.close()
    return root


def outermost(element: Element, *tags: str, unseen: frozenset[str]) -> Iterator[Element]:
    """The elements with these tags that lie in no other, nor in an `unseen` one."""
    for child in element:
        if child.tag in tags:
            yield child
        elif child.tag not in unseen:
            yield from outermost(child, *tags, unseen=unseen)


def value_at(element: Element, path: str, default: str = "") -> str:
    found = element.find(path)
    return default if found is None else found.get("val", default)
