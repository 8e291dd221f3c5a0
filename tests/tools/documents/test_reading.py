import io
import zipfile

import pytest
from pypdf import PdfWriter
from pypdf.generic import NameObject

from folkmoot.citations.checking import check_citations
from folkmoot.core.tool import ToolError
from folkmoot.tools.documents import office_zip, reading
from folkmoot.tools.documents.reading import read_bytes
from folkmoot.tools.documents.splitting import passages_of

IN_ORDER = [
    "The first official audit of the Harbour Line finds that free fares significantly changed",
    "Weekday ridership rose by 12.5 percent in the twelve months after the fare boxes were removed",
    "Most new passengers had previously walked or cycled, and the experiment did not reduce"
    " congestion on the bridges. Drivers reported fewer conflicts at the door",
    "the well-known delays at Fish Market disappeared from the timetable altogether",
    "recommend a fresh review of its finances within five years",
]


def check(quote, document):
    """The citation of a quotation by the first passage that bears it out, if any does."""
    passages = passages_of(document, "file", 200, 20)
    sources = {f"S{number}": passage for number, passage in enumerate(passages, 1)}
    citations = [check_citations(f"“{quote}” [{label}]", sources)[0] for label in sources]
    return next((each for each in citations if each.status == "verified"), citations[0])


def places(document):
    ends = [offset for offset, _ in document.marks[1:]] + [len(document.text)]
    return {
        document.locate(start, start + 1): document.text[start:end].strip()
        for (start, _), end in zip(document.marks, ends, strict=True)
    }


@pytest.mark.parametrize("maker", ["chromium", "libreoffice"])
def test_two_columns_are_read_in_order_and_can_be_quoted(sample, maker):
    document = read_bytes(sample(f"columns-{maker}.pdf"), "audit.pdf")
    for quote in IN_ORDER:
        citation = check(quote, document)
        assert (citation.status, citation.location) == ("verified", "p. 1"), quote
    assert check("1,240 passengers a week, at a cost of $3.10", document).location == "p. 2"
    assert check("the experiment did reduce congestion", document).status == "misquoted"
    assert check("at a cost of $31.0 for each trip", document).status == "misquoted"
    assert document.text.index("congestion" if maker != "chromium" else "tion on") < (
        document.text.index("Drivers")
    )
    assert "ﬁ" not in document.text


def test_a_table_in_a_pdf_is_not_taken_for_columns(sample):
    assert "Harbour 8,400 +12.5%" in read_bytes(sample("columns-by-row.pdf"), "a.pdf").text


@pytest.mark.parametrize("maker", ["chromium", "libreoffice", "reportlab"])
def test_a_chinese_pdf_can_be_quoted(sample, maker):
    document = read_bytes(sample(f"chinese-{maker}.pdf"), "审计.pdf")
    true = "客流量增长了12.5%，其中大部分新乘客是住在城西的老年居民。审计人员发现"
    assert check(true, document).status == "verified"
    assert check("免费乘车并没有减少大桥上的拥堵", document).status == "verified"
    assert check("免费乘车减少大桥上的拥堵", document).status == "misquoted"


def joined(*pdfs, **encryption):
    writer, out = PdfWriter(), io.BytesIO()
    for pdf in pdfs:
        writer.append(io.BytesIO(pdf))
    if encryption:
        writer.encrypt("", "owner", **encryption)
    writer.write(out)
    return out.getvalue()


def test_scanned_pages_among_others_are_named(sample):
    document = read_bytes(joined(sample("scanned.pdf"), sample("columns-by-row.pdf")), "a.pdf")
    assert "were not read: 1." in document.warning
    assert [passage.location for passage in passages_of(document, "a", 2000, 0)] == ["p. 2", "p. 3"]


def test_a_damaged_page_costs_no_other(sample):
    scan, text = sample("scanned.pdf"), sample("columns-by-row.pdf")
    writer, out = PdfWriter(io.BytesIO(joined(scan, scan, text))), io.BytesIO()
    writer.pages[2]["/Contents"][NameObject("/Filter")] = NameObject("/Unheard")
    writer.write(out)
    document = read_bytes(out.getvalue(), "a.pdf")
    assert list(places(document)) == ["p. 4"]
    assert "not read: 1-2. Run OCR on it. It also has damaged pages" in document.warning
    assert document.warning.endswith("not read: 3. Export it again.")


@pytest.mark.parametrize("algorithm", ["RC4-128", "AES-128", "AES-256"])
def test_a_pdf_that_opens_without_a_password_is_read(sample, algorithm):
    pdf = joined(sample("columns-by-row.pdf"), algorithm=algorithm)
    assert "Harbour" in read_bytes(pdf, "a.pdf").text


def test_docx_has_sections_tables_and_notes(sample):
    sections = places(read_bytes(sample("audit.docx"), "audit.docx"))
    assert list(sections) == ["Findings", "Routes", "footnotes"]
    assert "客流量增长了12.5%" in sections["Findings"]
    assert "Route: Hill; Riders: 2,150; Change: -3%" in sections["Routes"]
    assert sections["footnotes"] == "¹ Counted by hand in March."
    assert "¹" in sections["Findings"] + sections["Routes"]


def docx(xml, styles="<styles/>"):
    out = io.BytesIO()
    with zipfile.ZipFile(out, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("word/document.xml", xml)
        archive.writestr("word/styles.xml", styles)
    return out.getvalue()


def test_docx_is_known_without_its_name(sample):
    assert "Findings" in read_bytes(sample("audit.docx"), "42", "application/octet-stream").text


def test_tracked_changes_are_read_as_accepted():
    runs = "<r><t>It </t></r><del><r><t>fell</t></r></del><ins><r><t>rose</t></r></ins>"
    assert read_bytes(docx(f"<document><p>{runs}</p></document>"), "a.docx").text == "It rose"


def test_hidden_text_is_left_out_and_a_superscript_stays_raised():
    runs = [("", "It is "), ("<vanish/>", "not "), ('<vanish val="0"/>', "10")]
    runs += [('<vertAlign val="superscript"/>', each) for each in ("6", "th")]
    xml = "".join(f"<r><rPr>{look}</rPr><t>{text}</t></r>" for look, text in runs)
    assert read_bytes(docx(f"<body><p>{xml}</p></body>"), "a.docx").text == "It is 10⁶th"
    assert read_bytes(b"It is 10<sup>6</sup><sup>th</sup>", "a.html").text == "It is 10⁶th"


def test_an_authors_own_heading_styles_begin_sections():
    styles = """<styles><style styleId="Clause"><basedOn val="H"/></style>
        <style styleId="H"><name val="heading 1"/></style></styles>"""
    looks = {"Fees": '<pStyle val="Clause"/>', "Terms": '<outlineLvl val="0"/>', "Body": ""}
    xml = "".join(f"<p><pPr>{look}</pPr><t>{text}</t></p>" for text, look in looks.items())
    document = read_bytes(docx(f"<body>{xml}</body>", styles), "a.docx")
    assert places(document) == {"Fees": "Fees", "Terms": "Terms\n\nBody"}


@pytest.mark.parametrize(
    ("rows", "first", "text"),
    [
        (["Client,Acme", "Start,May"], "", "Client | Acme\nStart | May"),
        (["Route,Riders", "Hill,3"], "<trPr><tblHeader/></trPr>", "Route: Hill; Riders: 3"),
        (["A,B,C", "North,1,2", "^,3,4"], "", "A: North; B: 1; C: 2\nA: North; B: 3; C: 4"),
    ],
    ids=["a form", "a declared header", "a cell merged with the one above"],
)
def test_tables_in_docx(rows, first, text):
    def cell(words):
        return "<tc><tcPr><vMerge/></tcPr></tc>" if words == "^" else f"<tc><t>{words}</t></tc>"

    xml = "</tr><tr>".join("".join(map(cell, row.split(","))) for row in rows)
    assert read_bytes(docx(f"<b><tbl><tr>{first}{xml}</tr></tbl></b>"), "a.docx").text == text


def test_limits(monkeypatch):
    monkeypatch.setattr(office_zip, "LARGEST_PART", 2_000_000)
    monkeypatch.setattr(reading, "LARGEST_FILE", 1_000_000)
    with pytest.raises(ToolError, match="unpacks to more than 2 MB"):
        read_bytes(docx(f"<p>{' ' * 3_000_000}</p>"), "a.docx")
    with pytest.raises(ToolError, match="larger than 1 MB"):
        read_bytes(b"a" * 1_000_001, "a.txt")


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("scanned.pdf", None, "may be a scan"),
        ("encrypted.pdf", None, "is encrypted"),
        ("cut.pdf", b"%PDF-1.7\n1 0 obj", "is damaged"),
        ("cut.docx", b"PK\x03\x04", "is damaged"),
        ("old.docx", b"\xd0\xcf\x11\xe0", "is damaged"),
        (
            "locked.xlsx",
            b"\xd0\xcf\x11\xe0" + "EncryptedPackage".encode("utf-16-le"),
            "is encrypted",
        ),
        ("old.ppt", b"\xd0\xcf\x11\xe0", "Save it as PPTX"),
        ("rich.doc", b"{\\rtf1 Hello}", "Save it as DOCX"),
        ("entities.docx", docx('<!DOCTYPE p [<!ENTITY a "b">]><p><t>&a;</t></p>'), "is damaged"),
        ("photo.png", b"\x89PNG", "cannot be read"),
        ("binary.txt", bytes(range(256)) * 8, "is not text"),
        ("empty.md", b"", "is empty"),
        ("blank.html", b"<script>draw()</script>", "holds no text"),
        ("deep.html", b"<div>" * 20_000, "nests more than"),
        ("prose.srt", b"Just words.", "holds no subtitles"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_cannot_be_read_is_named_with_its_cause(sample, name, content, cause):
    with pytest.raises(ToolError, match=f"^{name} .*{cause}"):
        read_bytes(sample(name) if content is None else content, name)


ENCODED = {
    "The café opened. Rië Bôté, Ливе, 佰躬竞玲 ✅": ["utf-8"],
    "It’s £5 for a day’s travel.": ["cp1252"],
    "Le café de l’hôtel coûte 3 € — « très cher », dit-elle.": ["cp1252", "utf-8-sig", "utf-16"],
    "The city’s “free” buses cost £3 a head – naïve, they said.": ["cp1252", "utf-16-le", "utf-32"],
    "Die Straßenbahn fährt über die Brücke, für Schüler kostenlos.": ["cp1252", "utf-16-be"],
    "取消车费一年之后，工作日的客流量增长了百分之十二。": ["gb18030", "utf-8", "utf-16"],
    "取消車費一年之後，工作日的客流量增長了百分之十二。": ["big5", "gb18030"],
    "運賃を廃止してから一年で、平日の利用者は大きく増えました。": ["shift_jis", "euc_jp"],
    "요금을 없앤 뒤 일 년 만에 평일 승객이 크게 늘었습니다.": ["euc_kr"],
}


@pytest.mark.parametrize(
    ("text", "encoding"), [(text, each) for text, several in ENCODED.items() for each in several]
)
def test_encodings(text, encoding):
    assert read_bytes(text.encode(encoding), "a.txt").text == text


def test_a_stray_byte_or_a_colour_code_spoils_nothing_else():
    text = "工作日的客流量增长了。" * 3
    assert read_bytes(f"\x1b[32m{text}".encode() + b"\xe5", "a.txt").text == text + "\ufffd"


def test_text_is_located_by_line_whatever_ends_them():
    document = read_bytes(b"# Title\r\n\r\n\r\nOne  \r\n  two\rthree\n", "a.md")
    assert document.text == "# Title\n\nOne\n  two\nthree"
    assert document.locate(9, len(document.text)) == "lines 4-6"


def test_html_is_read_as_shown():
    page = """<title>Audit</title><style>p {}</style><nav>Home</nav><h1>Findings</h1>
        <p>Rider<b>ship</b>
        rose&nbsp;&amp; stayed.<br>Costs fell.<dialog>Cookies</dialog>
        <p hidden>Draft<ul><li>One<li>Two</ul>
        <h2>Routes</h2><table><tr><th>Route<th>Riders<tr><td>Hill<td>2,150</table>"""
    document = read_bytes(page.encode(), "a.html")
    assert places(document) == {
        "Findings": "Findings\n\nRidership rose & stayed.\nCosts fell.\n\nOne\n\nTwo",
        "Routes": "Routes\n\nRoute: Hill; Riders: 2,150",
    }
    assert read_bytes(b"<div>" * 3000 + b"deep", "a.html").text == "deep"


def test_a_page_is_read_as_its_server_or_its_head_declares():
    assert read_bytes("<p>Łódź".encode("iso8859-2"), "a.php", "text/html; charset=latin2").text == (
        "Łódź"
    )
    assert (
        read_bytes('<meta charset="iso-8859-2">Łódź'.encode("iso8859-2"), "a.html").text == "Łódź"
    )
    assert read_bytes(b"<p>a", "a.html", "text/plain; charset=nonsense").text == "<p>a"


@pytest.mark.parametrize(
    ("table", "row"),
    [
        ('Route,Cost\r\nHill,"3,5"\r\n', 2),
        ("\ufeffRoute;Cost\nHill;3,5\n;\n", 2),
        ("sep=;\nRoute;Cost\nHill;3,5", 2),
        ("Route\tCost\nHill\t3,5", 2),
        ('Costs, by route;;\n;;\n"Route"; "Cost";\n\nHill; 3,5;', 5),
    ],
)
def test_a_row_keeps_its_headers_and_its_number(table, row):
    assert places(read_bytes(table.encode(), "a.csv"))[f"row {row}"] == "Route: Hill; Cost: 3,5"


def test_a_table_with_no_header_is_given_none():
    assert read_bytes(b"Hill,3\nHarbour,4", "a.csv").text == "Hill; 3\nHarbour; 4"


@pytest.mark.parametrize(
    ("name", "content"),
    [
        (
            "a.srt",
            "1\r\n00:00:01,000 --> 00:00:03,000\r\n{\\an8}Ada: We <i>counted</i>\r\n1240\r\n\r\n"
            "2\r\n01:12:40,500 --> 01:12:42,000\r\nriders & more.\r\n",
        ),
        (
            "a.vtt",
            "WEBVTT\n\nintro\n00:01.000 --> 00:03.000 align:start\n<v Ada>We counted\n1240\n\n"
            "NOTE check\nthis\n\n01:12:40.500 --> 01:12:42.000\n"
            "1240\nriders<01:12:41.000> &amp; more.",
        ),
    ],
    ids=["srt", "vtt"],
)
def test_subtitles_are_located_by_time(name, content):
    assert places(read_bytes(content.encode(), name)) == {
        "00:00:01": "Ada: We counted\n1240",
        "01:12:40": "riders & more.",
    }
