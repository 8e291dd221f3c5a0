"""A long text for the benchmarks of documents: Python's own reference and docstrings."""

import ast
import sysconfig
import textwrap
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from pydoc_data.topics import topics

from pypdf import PdfWriter
from pypdf.generic import ContentStream, DictionaryObject, NameObject, TextStringObject

LINES_A_PAGE, LINE_WIDTH = 36, 90


def pages(count: int) -> list[list[str]]:
    """Each page's lines."""
    paragraphs = dict.fromkeys(
        " ".join(paragraph.encode("ascii", "ignore").decode().split())
        for text in _texts()
        for paragraph in text.split("\n\n")
    )
    lines = (
        line for each in paragraphs if len(each) > 100 for line in textwrap.wrap(each, LINE_WIDTH)
    )
    return [list(islice(lines, LINES_A_PAGE)) for _ in range(count)]


def _texts() -> Iterator[str]:
    yield from topics.values()
    for file in sorted(Path(sysconfig.get_path("stdlib")).glob("*.py")):
        for node in ast.walk(ast.parse(file.read_bytes())):
            if isinstance(node, ast.Module | ast.ClassDef | ast.FunctionDef):
                yield ast.get_docstring(node) or ""


def write_pdf(path: Path, count: int) -> int:
    """Returns the number of characters."""
    names = {"/Type": "/Font", "/Subtype": "/Type1", "/BaseFont": "/Helvetica"}
    font = DictionaryObject({NameObject(key): NameObject(name) for key, name in names.items()})
    fonts = DictionaryObject({NameObject("/F1"): font})
    writer, text = PdfWriter(), pages(count)
    for lines in text:
        page = writer.add_blank_page(595, 842)
        page[NameObject("/Resources")] = DictionaryObject({NameObject("/Font"): fonts})
        content = ContentStream(None, writer)
        content.set_data(b"BT /F1 11 Tf 20 TL 50 800 Td")
        for line in lines:
            content.operations += [([TextStringObject(line)], b"Tj"), ([], b"T*")]
        content.operations += [([], b"ET")]
        page.replace_contents(content)
    writer.write(path)
    return sum(len(line) for lines in text for line in lines)
