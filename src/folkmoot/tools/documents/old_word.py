"""DOC, the format of Word 97 to 2003."""

import re

import office_oxide

from folkmoot.tools.documents.document import ENCRYPTED, Document, UnreadableFile
from folkmoot.tools.documents.markup import read_html

_FIRST_ROW = re.compile(r"(?<=<table>)\s*<tr>.*?</tr>", re.DOTALL)


def read_doc(data: bytes) -> Document:
    try:
        # Its plain text would join a superscript to the figure before it.
        page = office_oxide.Document.from_bytes(data, "doc").to_html()
    except office_oxide.OfficeOxideError as error:
        if "encrypt" in str(error).lower():
            raise UnreadableFile(ENCRYPTED) from None
        raise
    return read_html(_FIRST_ROW.sub(_as_header, page))


def _as_header(row: re.Match[str]) -> str:
    """Two columns are as often a form, whose first row names nothing below it."""
    return re.sub(r"(</?)td\b", r"\1th", row[0]) if row[0].count("<td") > 2 else row[0]
