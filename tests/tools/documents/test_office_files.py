"""Slides, reports and books, and what holds for every reader."""

import io
import random
import re
import select
import socket
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest
from pptx import Presentation
from pptx.chart.data import CategoryChartData
from pptx.enum.chart import XL_CHART_TYPE

from folkmoot.core.tool import ToolError
from folkmoot.tools.documents.reading import read_bytes
from folkmoot.tools.documents.splitting import passages_of

SAMPLES = Path(__file__).parent / "samples"
FILES = sorted(f.name for stem in ("budget", "deck", "report") for f in SAMPLES.glob(f"{stem}.*"))
ZIPPED = [name for name in FILES if zipfile.is_zipfile(SAMPLES / name)]


def rezipped(data, change=lambda name, part: part, **more):
    out = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(data)) as old, zipfile.ZipFile(out, "w") as new:
        for name, part in ({n: change(n, old.read(n)) for n in old.namelist()} | more).items():
            new.writestr(name, part, zipfile.ZIP_DEFLATED, 1)
    return out.getvalue()


@pytest.mark.parametrize("kind", ["pptx", "odp"])
def test_slides_have_their_groups_notes_tables_and_charts(sample, kind):
    document = read_bytes(sample(f"deck.{kind}"), f"deck.{kind}")
    slides = {p.location: p.text.replace("\n\n", "\n") for p in passages_of(document, "a", 600, 0)}
    assert list(slides) == ["slide 1", "slide 3", "slide 4"]
    assert slides["slide 1"] == (
        "The offer\nWe ship 10⁶ boxes a year.\nNotes: Mention the penalty clause."
    )
    assert slides["slide 3"].endswith("Region: North; Supplier: Zeta; Cost: $1300")
    assert slides["slide 4"].endswith("Spring; Acme: 0.125; Zeta: 0.3\nAutumn; Acme: 0.04")
    assert document.warning.startswith("has hidden slides, which were not read: 2.")


def test_a_chart_keeps_its_number_format_and_its_outer_categories():
    file, data, out = Presentation(), CategoryChartData(number_format="0.0%"), io.BytesIO()
    year = data.add_category("2025")
    for half in ("H1", "H2"):
        year.add_sub_category(half)
    data.add_series("Late", [0.125, 0.04])
    shapes = file.slides.add_slide(file.slide_layouts[6]).shapes
    shapes.add_chart(XL_CHART_TYPE.LINE, 0, 0, 99, 99, data)
    file.save(out)
    assert read_bytes(out.getvalue(), "a.pptx").text == "2025 H1; Late: 12.5%\n2025 H2; Late: 4.0%"


@pytest.mark.parametrize("kind", ["doc", "docx", "odt"])
def test_a_report_has_its_sections_tables_and_notes_and_no_unseen_text(sample, cited, kind):
    document = read_bytes(sample(f"report.{kind}"), f"report.{kind}")
    assert cited("The scheme is affordable. Buses are late.", document) == ("verified", "Findings")
    assert cited("Route: Hill; Riders: 2,150; Change: -3%", document) == ("verified", "Routes")
    assert document.text.count("Counted by hand in March.") == 1


def test_a_book_is_read_in_the_order_of_its_spine_and_not_with_drm(sample):
    def strict(name, part):
        return part.replace(b"<head>", b"<head><title/>")

    text = read_bytes(rezipped(sample("report.epub"), strict), "a.epub").text
    assert text.startswith("Findings") and text.endswith("Hill | 2,150 | -3%")
    assert "The scheme is affordable." in text
    chapter = '<e><CipherReference URI="OEBPS/sections/section0001.xhtml"/></e>'
    lock = {"META-INF/encryption.xml": chapter}
    with pytest.raises(ToolError, match="locked with DRM"):
        read_bytes(rezipped(sample("report.epub"), **lock), "a.epub")


def test_a_doc_with_a_password_is_named(sample):
    data = bytearray(sample("report.doc"))
    data[data.index(b"\xec\xa5") + 11] |= 1
    with pytest.raises(ToolError, match="is encrypted"):
        read_bytes(bytes(data), "a.doc")


def test_public_slides_and_text(shared, cited):
    chart = read_bytes(shared("chart.pptx"), "chart.pptx")
    assert cited("2021; Freshwater Ducks: 150", chart) == ("verified", "slide 1")
    text = read_bytes(shared("text.odt"), "text.odt")
    assert cited("bullet list 2.2.1", text) == ("verified", "Heading level 2: A")
    assert "X² +" in text.text


@pytest.mark.parametrize("name", ZIPPED)
def test_a_zip_bomb_is_refused_whatever_size_it_claims(sample, name):
    bomb = rezipped(sample(name), padding=bytes(50_000_001))
    with pytest.raises(ToolError, match="unpacks to more than 50 MB"):
        read_bytes(bomb, name)
    with pytest.raises(ToolError, match="is damaged"):
        read_bytes(bomb.replace((50_000_001).to_bytes(4, "little"), b"\1\0\0\0"), name)


def test_a_cell_that_is_repeated_without_end_is_refused(sample):
    def repeat(name, part):
        cell = b"<table:table-cell><text:p>%s</text:p></table:table-cell>" % (b"x" * 9999)
        row = b'<table:table-row table:number-rows-repeated="999999999">%s</table:table-row>' % cell
        return part.replace(b"</table:table>", row + b"</table:table>", 1)

    with pytest.raises(ToolError, match="more than 50,000,000 characters"):
        read_bytes(rezipped(sample("budget.ods"), repeat), "a.ods")


@pytest.mark.parametrize("name", FILES)
def test_a_damaged_file_is_named_and_nothing_else_is_raised(sample, name, capfd):
    data, chance = sample(name), random.Random(name)
    with pytest.raises(ToolError, match=f"^{name} is damaged"):
        read_bytes(data[:700], name)
    for _ in range(15):
        at = chance.randrange(len(data))
        try:
            assert read_bytes(data[:at] + chance.randbytes(40) + data[at + 40 :], name).text
        except ToolError as error:
            assert str(error).startswith(name)
    assert capfd.readouterr().out == ""


PROGRAM = """
import pathlib, sys
sys.addaudithook(lambda event, _: event.startswith("socket.") and print("CONNECTS", event))
from folkmoot.core.tool import ToolError
from folkmoot.tools.documents.inspection import inspect_documents
from folkmoot.tools.documents.reading import read_bytes
print(sorted({"pypdf", "openpyxl", "xlrd", "pptx", "odfdo", "office_oxide"} & set(sys.modules)))
for file in pathlib.Path(sys.argv[1]).iterdir():
    try:
        print(read_bytes(file.read_bytes(), file.name).text.encode())
    except ToolError:
        print("refused")
"""


def test_readers_are_imported_on_first_use_and_reach_nothing_outside_the_file(folder, sample):
    secret = folder("apart", {"secret.txt": "QUOKKA"}) / "secret.txt"
    with socket.create_server(("127.0.0.1", 0)) as server:
        address = f"http://127.0.0.1:{server.getsockname()[1]}/"
        entities = f'<!ENTITY a SYSTEM "{secret.as_uri()}"><!ENTITY b SYSTEM "{address}">'
        doctype = f'?><!DOCTYPE x SYSTEM "{address}" [{entities}]>'.encode()

        def hostile(name, part):
            if not (words := re.search(rb"Acme|Findings|Prices", part)):
                return part
            return part.replace(b"?>", doctype, 1).replace(words[0], b"&a;&b;")

        files = {name: sample(name) for name in FILES}
        files |= {f"hostile-{name}": rezipped(sample(name), hostile) for name in ZIPPED}
        files["page.html"] = f'<link rel=stylesheet href="{address}"><img src="{address}">Hi'
        command = [sys.executable, "-c", PROGRAM, folder("docs", files)]
        first, *read = subprocess.check_output(command, text=True).splitlines()
        assert select.select([server], [], [], 0)[0] == []
    assert (first, len(read)) == ("[]", len(files))
    assert len([line for line in read if line != "refused"]) > len(FILES)
    assert not re.search("CONNECTS|QUOKKA", "".join(read))
