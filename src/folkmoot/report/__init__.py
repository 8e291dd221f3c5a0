"""Stored events as Markdown, HTML, CSV and spans. Nothing here runs a protocol."""

from folkmoot.report.markdown import to_markdown
from folkmoot.report.memo import to_memo
from folkmoot.report.page import to_html
from folkmoot.report.spreadsheet import measures_to_csv, to_csv
from folkmoot.report.tracing import spans

__all__ = ["measures_to_csv", "spans", "to_csv", "to_html", "to_markdown", "to_memo"]
