"""A footnote's mark or an exponent never changes a figure, and a PDF's rows and forms are read."""

import io
import zipfile

import pytest
from pypdf import PdfWriter
from pypdf.annotations import FreeText
from pypdf.generic import (
    ArrayObject,
    DecodedStreamObject,
    DictionaryObject,
    NameObject,
    NumberObject,
    TextStringObject,
)

from folkmoot.core.tool import ToolError
from folkmoot.tools.documents import pdf as pdf_reader
from folkmoot.tools.documents.reading import read_bytes, read_inline


def entry(value):
    if isinstance(value, dict) and not isinstance(value, DictionaryObject):
        return DictionaryObject({NameObject(f"/{k}"): entry(v) for k, v in value.items()})
    if isinstance(value, list):
        return ArrayObject(map(entry, value))
    if isinstance(value, str):
        return NameObject(value) if value.startswith("/") else TextStringObject(value)
    return NumberObject(value) if isinstance(value, int) else value


def pdf(drawing, *annotations, in_a_form=False):
    writer, out, stream = PdfWriter(), io.BytesIO(), DecodedStreamObject()
    resources = {"Font": {"F": {"Type": "/Font", "Subtype": "/Type1", "BaseFont": "/Helvetica"}}}
    stream.set_data(drawing.encode())
    if in_a_form:
        stream.update(entry({"Subtype": "/Form", "Resources": resources}))
        resources, stream = {"XObject": {"X": stream}}, DecodedStreamObject()
        stream.set_data(b"/X Do")
    page = writer.add_blank_page(600, 800)
    page[NameObject("/Resources")] = entry(resources)
    page.replace_contents(stream)
    for annotation in annotations:
        writer.add_annotation(0, entry(annotation))
    writer.write(out)
    return read_bytes(out.getvalue(), "a.pdf")


def at(x, y, text, size=10):
    return f"BT /F {size} Tf {x} {y} Td ({text}) Tj ET\n"


@pytest.mark.parametrize("kind", ["pdf", "doc", "docx", "odt", "epub"])
def test_the_true_figure_verifies_and_the_false_one_does_not(sample, cited, kind):
    document = read_bytes(sample(f"report.{kind}"), f"report.{kind}")
    true = [
        "carried 8,935,112 riders",
        "holds 10⁶ cells",
        "holds 10^6 cells",
        "costs $4,200 a year",
    ]
    false = ["carried 8,935,1121 riders", "holds 106 cells", "holds 10 cells", "filter holds 10"]
    false += ["and costs $4,2001,2 a year", "and costs $4,2001"]
    assert [cited(quote, document)[0] for quote in true] == ["verified"] * len(true)
    assert [cited(quote, document)[0] for quote in false] == ["misquoted"] * len(false)


@pytest.mark.parametrize(
    ("source", "quote", "status"),
    [
        ("The risk is 10⁻⁶ a year.", "risk is 10^-6 a year", "verified"),
        ("The risk is 10⁻⁶ a year.", "risk is 10⁶ a year", "misquoted"),
        ("The risk is 10⁻⁶ a year.", "risk is 10-6 a year", "misquoted"),
        ("It holds 2¹⁰ bytes.", "It holds 2^10 bytes", "verified"),
        ("It holds 2¹⁰ bytes.", "It holds 2¹", "misquoted"),
        ("It holds 2¹⁰ bytes.", "It holds 2", "misquoted"),
        ("It grows by 1.05¹⁰ in all.", "grows by 1.05 in all", "misquoted"),
        ("The hall has 40 m² of floor.", "has 40 m of floor", "misquoted"),
        ("Use rose by 12.5%³ in May.", "rose by 12.5% in May", "verified"),
        ("Use rose to 45¹.", "Use rose to 45", "verified"),
        ("Fares fell.¹² Use rose.", "Fares fell. Use rose.", "verified"),
        ("It has 8,935,112[^3] riders.", "has 8,935,112 riders", "verified"),
        ("See ³2020 for the count.", "See 32020 for the count", "misquoted"),
    ],
)
def test_a_quotation_may_drop_a_footnotes_mark_and_not_an_exponent(cited, source, quote, status):
    assert cited(quote, read_inline(source, "a"))[0] == status


@pytest.mark.parametrize("in_a_form", [False, True])
@pytest.mark.parametrize(
    "drawing",
    [
        "BT /F 10 Tf 50 700 Td (Up to 10) Tj /F 7 Tf 4 Ts (6) Tj /F 10 Tf 0 Ts ( cells) Tj ET",
        "BT /F 10 Tf 50 700 Td (Up to 10) Tj 4 Ts (6) Tj 0 Ts ( cells) Tj ET",
        "BT /F 1 Tf 10 0 0 10 50 700 Tm (Up to 10) Tj 6 0 0 6 88 704 Tm (6) Tj "
        "10 0 0 10 91.4 700 Tm ( cells) Tj ET",
        "0 1 -1 0 800 0 cm "
        + at(50, 700, "Up to 10")
        + at(88, 704, "6", 7)
        + at(92, 700, " cells"),
    ],
    ids=["a rise", "a rise alone", "a matrix alone", "turned"],
)
def test_each_way_that_a_pdf_raises_text(drawing, in_a_form):
    assert pdf(drawing, in_a_form=in_a_form).text == "Up to 10⁶ cells"


def test_a_subscript_or_a_neighbouring_cell_raises_nothing():
    water = "BT /F 10 Tf 50 700 Td (H) Tj /F 7 Tf -2 Ts (2) Tj /F 10 Tf 0 Ts (O 5) Tj ET"
    assert pdf(water).text == "H2O 5"
    assert pdf(at(50, 700, "Hill 20") + at(120, 703, "35")).text == "Hill 20 35"


@pytest.mark.parametrize(
    ("markup", "text"),
    [
        ("<sup>1,2</sup>", "10¹,²"),
        ("<sup>2.5</sup>", "10^{2.5}"),
        ("<sup>n</sup>", "10^n"),
        ('<sup><a href="#n"><b>1</b>2</a></sup>', "10¹²"),
        ('<a href="#note3">3</a>', "10³"),
        ('<span style="vertical-align: super">6</span>', "10⁶"),
        ('<style>.c1{color:red}.c2{vertical-align:super}</style><span class="c2">6</span>', "10⁶"),
        (" <math><msup><mn>2</mn><mn>8</mn></msup></math>", "10 2⁸"),
    ],
)
def test_each_way_that_html_raises_text(markup, text):
    assert read_bytes(f"<p>10{markup}".encode(), "a.html").text == text


@pytest.mark.parametrize(
    ("xml", "text"),
    [
        ('<r><t>10</t></r><r><rPr><rStyle val="Note"/></rPr><t>6</t></r>', "10⁶"),
        ('<r><t>10</t></r><r><rPr><position val="8"/></rPr><t>6</t></r>', "10⁶"),
        ("<oMath><sSup><e><t>10</t></e><sup><t>-6</t></sup></sSup></oMath>", "10⁻⁶"),
        ("<oMath><r><t>1</t></r><f><num><t>1</t></num><den><t>2</t></den></f></oMath>", "1 1/2"),
        ("<oMath><rad><deg><t>3</t></deg><e><t>27</t></e></rad></oMath>", "³√27"),
    ],
)
def test_each_way_that_word_raises_text(xml, text):
    style = '<s><style styleId="Note"><rPr><vertAlign val="superscript"/></rPr></style></s>'
    with zipfile.ZipFile(out := io.BytesIO(), "w") as archive:
        archive.writestr("word/document.xml", f"<body><p>{xml}</p></body>")
        archive.writestr("word/styles.xml", style)
    assert read_bytes(out.getvalue(), "a.docx").text == text


async def test_a_figure_with_a_mark_is_found_by_keywords(seat):
    texts = {"marked": "Austria 8,935,112³", "other": "France 67,413,000"}
    assert await seat({"texts": texts}).sources("8,935,112") == ["marked"]


def test_a_table_that_is_drawn_by_column_is_read_by_row():
    columns = [("Hill", "Port", "Ely"), ("35", "41", "7"), ("2", "0", "19")]
    drawing = "".join(
        at(50 + 90 * x, 700 - 14 * y, cell) for x in (2, 0, 1) for y, cell in enumerate(columns[x])
    )
    assert pdf(drawing).text == "Hill 35 2\nPort 41 0\nEly 7 19"


def test_columns_of_prose_and_numbered_lines_are_not_taken_for_a_table():
    left = ["the fares were cut in the spring", "2019", "and the buses filled at once", "40"]
    columns = [["1", "2", "3", "4"], left, left[::-1]]
    drawing = "".join(
        at(20 + 200 * x, 700 - 14 * y, line) for x in range(3) for y, line in enumerate(columns[x])
    )
    assert pdf(drawing).text.splitlines() == [line for column in columns for line in column]


def test_a_form_gives_its_values_beside_their_labels_or_under_their_names():
    def field(kind, x, y, **more):
        return {"Subtype": "/Widget", "FT": kind, "Rect": [x, y - 2, x + 12, y + 10], **more}

    labels = at(50, 700, "Name ____") + at(70, 680, "Insured") + at(50, 660, "From ___ to ___")
    fields = [
        field("/Tx", 100, 700, T="f1", V="Alice"),
        field("/Btn", 50, 680, T="f2", AS="/Yes"),
        field("/Tx", 80, 660, T="f3", TU="Start", V="May"),
        field("/Ch", 120, 660, T="End", V="6", Opt=[["6", "June"]]),
        field("/Tx", 50, 500, T="PIN", V="1234", Ff=1 << 13),
        FreeText(text="Typed in", rect=(50, 400, 150, 420)),
    ]
    assert pdf(labels, *fields).text.splitlines() == (
        ["Name Alice", "☒ Insured", "From ___ to ___", "Start: May", "End: June", "Typed in"]
    )


@pytest.mark.parametrize(("limit", "cause"), [("MOST_PAGES", "pages"), ("LARGEST_CONTENT", "MB")])
def test_a_pdf_has_limits(monkeypatch, limit, cause):
    monkeypatch.setattr(pdf_reader, limit, 0)
    with pytest.raises(ToolError, match=f"more than 0 {cause}"):
        pdf(at(50, 700, "Hello"))


def test_public_files(shared, cited):
    def read(name):
        return read_bytes(shared(name), name)

    footnote = read("footnote-after-figure.pdf")
    assert cited("83,190,556 8,935,112 67,413,000", footnote) == ("verified", "p. 1")
    assert cited("8,935,1123", footnote)[0] == "misquoted"
    assert "E=mc² and F=ma" in read("equations.docx").text
    assert "First Name Alice" in read("filled-form.pdf").text
    assert "بل يمكن أن يؤدي أيضًا إلى اتخاذ قرارات أكثر دقة" in read("arabic.pdf").text
    rows = read("wide-table.pdf").text.splitlines()
    assert rows[1] == (
        "06/22/2015 03/25/2016 07/01/2015 Maxim Integrated Product San Jose 150 Closure Permanent"
    )
    assert "December 2015 69 8,729 21 2 7 35 2 2" in rows


@pytest.mark.parametrize(
    ("name", "text", "encoding"),
    [
        ("a.yaml", "topic: Şehir içi otobüsler ücretsiz olmalı mı? Değil, çünkü pahalı.", "cp1254"),
        (
            "a.txt",
            "Město zrušilo jízdné a počet cestujících vzrostl o čtvrtinu, řekl úřad.",
            "cp1250",
        ),
        ("a.csv", "路線,說明\n海港線,取消車費之後客流量增長了", "big5"),
        ("a.csv", "路線,説明\n港線,運賃を廃止してから利用者は増えました", "shift_jis"),
    ],
)
def test_older_encodings_read_as_utf_8_does(name, text, encoding):
    assert read_bytes(text.encode(encoding), name) == read_bytes(text.encode(), name)
