"""Passages of documents, and citations of them."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True, slots=True)
class Passage:
    """A piece of a document or web page, which a search returns and a seat can cite."""

    text: str
    """The passage's text."""
    source: str
    """A file's name within its corpus, or a URL."""
    location: str = ""
    """Where it is in the source, such as `p. 3`, `00:12:40` or `rows 2-9`."""
    start: int | None = None
    """The offset of `text` in the source's whole text, which tells when two passages adjoin."""


@dataclass(frozen=True, slots=True)
class Citation:
    """A reference to a passage in a message, and the result of checking it."""

    source: str
    """The label as cited, such as `S1`; another seat's is `Ada/S1`."""
    status: Literal["verified", "paraphrased", "misquoted", "unknown"]
    quote: str | None = None
    document: str | None = None
    """The file or URL that the label stands for."""
    location: str = ""
    span: tuple[int, int] | None = None
    """Where in the passage's text the quotation was found."""
    sentence: str = ""
    """The source's whole sentences around the quotation, or the nearest to a misquotation."""
