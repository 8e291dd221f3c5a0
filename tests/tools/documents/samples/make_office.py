"""Makes the sample spreadsheets, slides and reports, each saved by LibreOffice. All is fictional.

The tests read the committed files and never run this.
"""

import subprocess
import tempfile
from datetime import date
from pathlib import Path

from openpyxl import Workbook
from openpyxl.cell.rich_text import CellRichText, TextBlock
from openpyxl.cell.text import InlineFont
from openpyxl.styles import Font
from pptx import Presentation
from pptx.chart.data import CategoryChartData
from pptx.enum.chart import XL_CHART_TYPE
from pptx.util import Inches

HERE = Path(__file__).parent


def budget(path: Path) -> None:
    book = Workbook()
    sheet = book.active
    sheet.title = "Budget"
    marked = CellRichText("8,935,112", TextBlock(InlineFont(vertAlign="superscript"), "3"))
    rows = [
        ["Supplier budget"],
        [],
        ["Region", "Supplier", "Cost", "Share", "Due"],
        ["North", "Acme", 4200.5, 0.125, date(2026, 3, 1)],
        [None, "Zeta", -1300, 0.875, date(2026, 4, 15)],
        [],
        ["Total", None, "=SUM(C4:C5)", "=SUM(D4:D5)", "none"],
        [],
        ["Units", 2025, None, 2026],
        [None, "H1", "H2", "H1", "H2"],
        ["Boxes", 1200000, 20, 30, marked],
        [],
        ["Tax rate", 0.2],
    ]
    for row in rows:
        sheet.append(row)
    for area in ("A1:E1", "A4:A5", "A9:A10", "B9:C9", "D9:E9"):
        sheet.merge_cells(area)
    formats = {"C4 C5 C7": '"$"#,##0.00;\\("$"#,##0.00\\)', "D4 D5 D7": "0.0%", "B13": "0%"}
    for cells, code in (formats | {"E4 E5": "d mmm yyyy", "B11": "#,##0"}).items():
        for cell in cells.split():
            sheet[cell].number_format = code
    for cell in sheet[3]:
        cell.font = Font(bold=True)
    hidden = book.create_sheet("Margins")
    hidden["A1"], hidden.sheet_state = "Walk-away price", "hidden"
    terms = book.create_sheet("条款")
    terms["B3"], terms["C3"], terms["B4"], terms["C4"] = "Client", "海港线", "Start", "May"
    book.save(path)


def deck(path: Path) -> None:
    file, box = Presentation(), [Inches(1), Inches(2), Inches(7), Inches(3)]
    first, hidden, table, chart = (file.slides.add_slide(file.slide_layouts[5]) for _ in range(4))
    first.shapes.title.text = "The offer"
    grouped = first.shapes.add_group_shape().shapes.add_textbox(*box).text_frame.paragraphs[0]
    for text, baseline in (("We ship 10", 0), ("6", 30000), (" boxes a year.", 0)):
        run = grouped.add_run()
        run.text = text
        run.font._element.set("baseline", str(baseline))
    first.notes_slide.notes_text_frame.text = "Mention the penalty clause."
    hidden.shapes.title.text = "Walk-away price"
    hidden.element.set("show", "0")
    table.shapes.title.text = "Prices"
    cells = table.shapes.add_table(3, 3, *box).table.iter_cells()
    texts = ["Region", "Supplier", "Cost", "North", "Acme", "$4200", "", "Zeta", "$1300"]
    for cell, text in zip(cells, texts, strict=True):
        cell.text = text
    grid = table.shapes[-1].table
    grid.cell(1, 0).merge(grid.cell(2, 0))
    chart.shapes.title.text = "Late deliveries"
    data = CategoryChartData(number_format="0.0%")
    data.categories = ["Spring", "Autumn"]
    data.add_series("Acme", [0.125, 0.04])
    data.add_series("Zeta", [0.3, None])
    chart.shapes.add_chart(XL_CHART_TYPE.COLUMN_CLUSTERED, *box, data)
    file.save(path)


def report(path: Path) -> None:
    names = {name: name for name in ("office", "style", "text", "table")}
    spaces = " ".join(
        f'xmlns:{prefix}="urn:oasis:names:tc:opendocument:xmlns:{name}:1.0"'
        for prefix, name in names.items()
    )
    rows = "".join(
        "<table:table-row>"
        + "".join(f"<table:table-cell><text:p>{c}</text:p></table:table-cell>" for c in row)
        + "</table:table-row>"
        for row in [("Route", "Riders", "Change"), ("Hill", "2,150", "-3%")]
    )
    heading = '<text:h text:style-name="Heading_20_1" text:outline-level="1">{}</text:h>'.format
    up = '<text:span text:style-name="up">{}</text:span>'.format
    path.write_text(
        f"""<?xml version="1.0" encoding="UTF-8"?>
        <office:document {spaces} xmlns:dc="http://purl.org/dc/elements/1.1/" office:version="1.2"
          office:mimetype="application/vnd.oasis.opendocument.text">
        <office:styles><style:style style:name="Heading_20_1" style:family="paragraph"
          style:display-name="Heading 1" style:default-outline-level="1"/></office:styles>
        <office:automatic-styles>
          <style:style style:name="up" style:family="text">
            <style:text-properties style:text-position="super 58%"/></style:style>
          <style:style style:name="unseen" style:family="text">
            <style:text-properties text:display="none"/></style:style>
        </office:automatic-styles>
        <office:body><office:text>
        <text:tracked-changes text:track-changes="false"><text:changed-region text:id="c1">
          <text:deletion><office:change-info><dc:creator>A</dc:creator>
          <dc:date>2026-01-01T00:00:00</dc:date></office:change-info><text:p>never </text:p>
          </text:deletion></text:changed-region></text:tracked-changes>
        {heading("Findings")}
        <text:p>The line carried 8,935,112<text:note text:note-class="footnote"><text:note-body
          ><text:p>Counted by hand in March.</text:p></text:note-body></text:note> riders.</text:p>
        <text:p>The filter holds 10{up("6")} cells, and costs $4,200{up("1,2")} a year.</text:p>
        <text:p>The scheme is <text:span text:style-name="unseen"
          >not </text:span>affordable.</text:p>
        <text:p>Buses are <text:change text:change-id="c1"/>late.</text:p>
        {heading("Routes")}
        <table:table><table:table-column table:number-columns-repeated="3"/>{rows}</table:table>
        </office:text></office:body></office:document>""",
        encoding="utf-8",
    )


def main(scratch: Path) -> None:
    profile = f"-env:UserInstallation={(scratch / 'office').as_uri()}"
    for write, name, kinds in (
        (budget, "budget.xlsx", "xlsx xls ods"),
        (deck, "deck.pptx", "pptx odp"),
        (report, "report.fodt", "doc docx odt epub pdf"),
    ):
        write(scratch / name)
        for kind in kinds.split():
            command = ["soffice", profile, "--headless", "--convert-to", kind, "--outdir", HERE]
            subprocess.run([*command, scratch / name], check=True)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(Path(folder))
