"""Files as evidence: read, split, indexed and searched."""

from folkmoot.tools.documents.options import DocumentOptions
from folkmoot.tools.documents.toolkit import open_documents

__all__ = ["DocumentOptions", "open_documents"]
