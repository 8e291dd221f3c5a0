"""PDF: the text of each page."""

import io
import logging

from pypdf import PdfReader
from pypdf.errors import DependencyError

from folkmoot.tools.documents.document import Block, Document, Unreadable, assemble

# Without a handler, Python prints each flaw that pypdf works around.
logging.getLogger("pypdf").addHandler(logging.NullHandler())


def read_pdf(data: bytes) -> Document:
    try:
        reader = PdfReader(io.BytesIO(data))
        if reader.is_encrypted and not reader.decrypt(""):
            raise Unreadable("is encrypted. Save a copy without the password.")
        pages = [page.extract_text() for page in reader.pages]
    except Unreadable:
        raise
    except DependencyError:
        raise Unreadable("is encrypted. Save a copy without the password.") from None
    except Exception as error:
        raise Unreadable("is damaged, or is not a PDF. Export it again.") from error
    if not any(page.strip() for page in pages):
        raise Unreadable("has no text, and may be a scan. Run OCR on it.")
    return assemble((Block(text, str(number)) for number, text in enumerate(pages, 1)), "page")
