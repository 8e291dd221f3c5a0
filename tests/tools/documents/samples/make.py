"""Makes the sample PDF and DOCX files with other programs. Their contents are fictional.

Needs LibreOffice, Chromium, the WenQuanYi Micro Hei and Carlito fonts, reportlab and Pillow.
The tests read the committed files and never run this.
"""

import os
import subprocess
import tempfile
import textwrap
from pathlib import Path

from PIL import Image, ImageDraw
from reportlab.pdfbase import pdfmetrics
from reportlab.pdfbase.cidfonts import UnicodeCIDFont
from reportlab.pdfgen.canvas import Canvas

HERE = Path(__file__).parent
ENGLISH = [
    "The first official audit of the Harbour Line finds that free fares significantly changed how"
    " the city's office staff travel. Weekday ridership rose by 12.5 percent in the twelve months"
    " after the fare boxes were removed.",
    "The effect on traffic was smaller than its supporters had fore\u00adcast. Most new"
    " pas\u00adsen\u00adgers had pre\u00advi\u00adous\u00adly walked or cy\u00adcled, and the"
    " ex\u00adper\u00adi\u00adment did not re\u00adduce con\u00adges\u00adtion on the bridges.",
    "Drivers reported fewer conflicts at the door, and boarding was so much more efficient that"
    " the well-known delays at Fish Market disappeared from the timetable altogether.",
    "The auditors conclude that the scheme is affordable only while the parking levy lasts, and"
    " recommend a fresh review of its finances within five years.",
]
LAST_PAGE = "The night service carried 1,240 passengers a week, at a cost of $3.10 for each trip."
CHINESE = [
    "海港线取消车费一年之后，工作日的客流量增长了12.5%，其中大部分新乘客是住在城西的老年居民。",
    "审计人员发现，免费乘车并没有减少大桥上的拥堵，因为多数人原来步行或者骑自行车出门。",
]
KOREAN = "야간 버스는 일주일에 승객 1,240명을 태웠고, 운전기사의 만족도도 높아졌다."
TABLE = [("Route", "Riders", "Change"), ("Harbour", "8,400", "+12.5%"), ("Hill", "2,150", "-3%")]


def chromium(name: str, page: str, scratch: Path) -> None:
    source = scratch / "page.html"
    source.write_text(f"<meta charset=utf-8><title>Audit</title>{page}", encoding="utf-8")
    flags = ["--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync"]
    flags += ["--disable-background-networking", "--disable-component-update"]
    flags += ["--no-pdf-header-footer", f"--user-data-dir={scratch / 'chromium'}"]
    if hasattr(os, "geteuid") and os.geteuid() == 0:
        flags.append("--no-sandbox")
    subprocess.run(["chromium", *flags, f"--print-to-pdf={HERE / name}", source], check=True)


def libreoffice(stem: str, body: str, formats: list[str], scratch: Path) -> None:
    spaces = " ".join(
        f'xmlns:{prefix}="urn:oasis:names:tc:opendocument:xmlns:{name}:1.0"'
        for prefix, name in [(n, n) for n in ("office", "style", "text", "table")]
        + [("fo", "xsl-fo-compatible")]
    )
    source = scratch / f"{stem}.fodt"
    source.write_text(
        f"""<?xml version="1.0" encoding="UTF-8"?>
        <office:document {spaces} office:version="1.2"
          office:mimetype="application/vnd.oasis.opendocument.text">
        <office:styles><style:default-style style:family="paragraph">
          <style:text-properties fo:font-family="Carlito" fo:font-size="14pt"
            style:font-family-asian="WenQuanYi Micro Hei"/>
          <style:paragraph-properties fo:text-align="justify" fo:margin-bottom="3mm"/>
        </style:default-style><style:style style:name="Heading_20_1" style:family="paragraph"
          style:display-name="Heading 1"/></office:styles>
        <office:automatic-styles>
          <style:style style:name="two" style:family="section"><style:section-properties>
            <style:columns fo:column-count="2" fo:column-gap="1cm"/>
          </style:section-properties></style:style>
          <style:style style:name="page" style:family="paragraph">
            <style:paragraph-properties fo:break-before="page"/></style:style>
        </office:automatic-styles>
        <office:body><office:text>{body}</office:text></office:body></office:document>""",
        encoding="utf-8",
    )
    profile = f"-env:UserInstallation={(scratch / 'office').as_uri()}"
    for kind in formats:
        command = ["soffice", profile, "--headless", "--convert-to", kind, "--outdir", HERE]
        subprocess.run([*command, source], check=True)


def each(template: str, texts) -> str:
    return "".join(template.format(text) for text in texts)


def with_reportlab() -> None:
    # Drawn a row at a time, across both columns, so the file's order is not the reading order.
    lines = textwrap.wrap(" ".join(ENGLISH).replace("\u00ad", ""), 44)
    half = (len(lines) + 1) // 2
    canvas = Canvas(str(HERE / "columns-by-row.pdf"))
    canvas.drawString(60, 790, "Audit of the Harbour Line")
    for row in range(half):
        for x, line in zip((60, 320), lines[row::half], strict=False):
            canvas.drawString(x, 750 - 16 * row, line)
    canvas.showPage()
    canvas.drawString(60, 790, LAST_PAGE)
    for row, cells in enumerate(TABLE):
        for column, cell in enumerate(cells):
            canvas.drawString(60 + 130 * column, 750 - 16 * row, cell)
    canvas.save()

    pdfmetrics.registerFont(UnicodeCIDFont("STSong-Light"))
    canvas = Canvas(str(HERE / "chinese-reportlab.pdf"))
    canvas.setFont("STSong-Light", 14)
    for row, line in enumerate(textwrap.wrap("".join(CHINESE), 18)):
        canvas.drawString(60, 750 - 20 * row, line)
    canvas.save()

    canvas = Canvas(str(HERE / "encrypted.pdf"), encrypt="a password")
    canvas.drawString(60, 750, LAST_PAGE)
    canvas.save()

    picture = Image.new("1", (500, 60), 1)
    ImageDraw.Draw(picture).text((10, 20), LAST_PAGE)
    picture.save(HERE / "scanned.pdf")


def main(scratch: Path) -> None:
    columns = "<div style='columns: 2; text-align: justify; font: 14pt {}'>{}</div>"
    last = f"<p style='break-before: page; font: 14pt Carlito'>{LAST_PAGE}"
    english = columns.format("Carlito", each("<p>{}", ENGLISH))
    chromium("columns-chromium.pdf", english + last, scratch)
    chinese = columns.format('"WenQuanYi Micro Hei"', each("<p>{}", CHINESE))
    chromium("chinese-chromium.pdf", chinese, scratch)

    paragraph = "<text:p>{}</text:p>"
    section = '<text:section text:name="body" text:style-name="two">{}</text:section>'
    last = f'<text:p text:style-name="page">{LAST_PAGE}</text:p>'
    english = section.format(each(paragraph, ENGLISH))
    libreoffice("columns-libreoffice", english + last, ["pdf"], scratch)
    chinese = section.format(each(paragraph, CHINESE)) + paragraph.format(KOREAN)
    libreoffice("chinese-libreoffice", chinese, ["pdf"], scratch)

    heading = '<text:h text:style-name="Heading_20_1" text:outline-level="1">{}</text:h>'
    cell = f"<table:table-cell>{paragraph}</table:table-cell>"
    rows = each("<table:table-row>{}</table:table-row>", (each(cell, row) for row in TABLE))
    table = '<table:table><table:table-column table:number-columns-repeated="3"/>{}</table:table>'
    note = (
        '<text:note text:note-class="footnote"><text:note-body>'
        "<text:p>Counted by hand in March.</text:p></text:note-body></text:note>"
    )
    body = heading.format("Findings") + each(paragraph, [ENGLISH[0] + note, CHINESE[0]])
    libreoffice("audit", body + heading.format("Routes") + table.format(rows), ["docx"], scratch)
    with_reportlab()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(Path(folder))
