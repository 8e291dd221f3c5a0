"""Spreadsheets are read as they are shown, and cited by sheet and row."""

import io
from datetime import date, datetime, time, timedelta

import pytest
import xlsxwriter
from openpyxl import Workbook
from openpyxl.cell.rich_text import CellRichText, TextBlock
from openpyxl.cell.text import InlineFont
from openpyxl.utils.datetime import CALENDAR_MAC_1904

from folkmoot.citations.checking import check_citations
from folkmoot.core.tool import ToolError
from folkmoot.tools.documents import grids
from folkmoot.tools.documents.reading import read_bytes
from folkmoot.tools.documents.splitting import passages_of


def workbook(rows, change=lambda sheet: None):
    book, out = Workbook(), io.BytesIO()
    for row in rows:
        book.active.append(row)
    change(book.active)
    book.save(out)
    return read_bytes(out.getvalue(), "a.xlsx")


@pytest.mark.parametrize("kind", ["xlsx", "xls", "ods"])
def test_a_budget_from_another_program(sample, cited, kind):
    document = read_bytes(sample(f"budget.{kind}"), f"budget.{kind}")
    rows = {
        document.locate(start, start + 1): document.text[start:].partition("\n")[0]
        for start, _ in document.marks
    }
    assert {place.replace("sheet Budget, row ", ""): row for place, row in rows.items()} == {
        "1": "Supplier budget",
        "3": "Region; Supplier; Cost; Share; Due",
        "4": "Region: North; Supplier: Acme; Cost: $4,200.50; Share: 12.5%; Due: 1 Mar 2026",
        "5": "Region: North; Supplier: Zeta; Cost: ($1,300.00); Share: 87.5%; Due: 15 Apr 2026",
        "7": "Region: Total; Cost: $2,900.50; Share: 100.0%; Due: none",
        "9": "Units; 2025 H1; 2025 H2; 2026 H1; 2026 H2",
        "11": "Units: Boxes; 2025 H1: 1,200,000; 2025 H2: 20; 2026 H1: 30; 2026 H2: 8,935,112³",
        "13": "Tax rate; 20%",
        "sheet 条款, row 3": "Client; 海港线",
        "sheet 条款, row 4": "Start; May",
    }
    assert document.warning.startswith("has hidden sheets, which were not read: Margins.")
    assert cited("Cost: $4,200.50; Share: 12.5%", document) == (
        "verified",
        "sheet Budget, rows 1-13",
    )
    assert cited("Cost: $4,200.50; Share: 0.125", document)[0] == "misquoted"
    assert read_bytes(sample(f"budget.{kind}"), "renamed.xlsx").text == document.text


@pytest.mark.parametrize(
    ("value", "code", "text"),
    [
        (0.1 + 0.2, "General", "0.3"),
        (123456789012, "General", "123456789012"),
        (2.675, "#,##0.00", "2.68"),
        (1234.5, "#,##0.00\\ [$€-407]", "1,234.50 €"),
        (12_345_678, '#,##0.0,,"M"', "12.3M"),
        (123, "00000", "00123"),
        (-500, "#,##0;[Red]#,##0", "-500"),
        (True, "General", "TRUE"),
        ("#DIV/0!", "0.0%", "#DIV/0!"),
        (date(2026, 3, 1), "mm-dd-yy", "2026-03-01"),
        (datetime(2026, 3, 1, 9, 5), 'yyyy"年"m"月"d"日" hh:mm', "2026年3月1日 09:05"),
        (time(10, 30), "h:mm AM/PM", "10:30 AM"),
        (timedelta(hours=30), "[h]:mm", "30:00"),
        (1e300, "0.00", "1e+300"),
        (CellRichText("10", TextBlock(InlineFont(vertAlign="superscript"), "-6")), "@", "10⁻⁶"),
    ],
)
@pytest.mark.parametrize("from_1904", [False, True])
def test_a_cell_reads_as_it_is_shown(value, code, text, from_1904):
    def change(sheet):
        sheet["A1"].number_format = code
        sheet.parent.epoch = CALENDAR_MAC_1904 if from_1904 else sheet.parent.epoch

    assert workbook([[value]], change).text == text


def test_a_formula_with_no_saved_value_is_neither_blank_nor_zero():
    rows = [["Item", "Cost"], ["Bus", 5], ["Total", "=SUM(B2:B2)"]]
    with xlsxwriter.Workbook(out := io.BytesIO()) as book:
        sheet = book.add_worksheet("Sheet")
        for number, row in enumerate(rows):
            sheet.write_row(number, 0, row)
    for document in (workbook(rows), read_bytes(out.getvalue(), "a.xlsx")):
        assert document.text.endswith("Item: Total; Cost: (not calculated: =SUM(B2:B2))")
        assert document.warning.startswith("has formulas with no saved value: Sheet!B3.")


@pytest.mark.parametrize(
    ("rows", "last"),
    [
        (
            [["By", "Ann"], ["A", "B", "C", "D", "E"], ["x", 1, 2, 3, 4]],
            "A: x; B: 1; C: 2; D: 3; E: 4",
        ),
        ([["Item", "Cost"], [], ["Bus", 5], ["Fleet"], ["Van", 7]], "Item: Van; Cost: 7"),
        ([["Item", "Cost"], ["Bus", 5], [], ["Name", "Age"], ["Ann", 30]], "Name: Ann; Age: 30"),
        (
            [["A", "B", "C"], ["x", "y", "z"], [], ["u", "v", "w"], ["p", "q", "r"]],
            "A: p; B: q; C: r",
        ),
        ([[None, 2024, 2025], ["Sales", 10, 20]], "Sales; 2024: 10; 2025: 20"),
        ([["Hill", 3, 4], ["Port", 5, 6]], "Port; 5; 6"),
        ([["Client", "Acme"], ["Fee", 500], ["Start", "May"]], "Start; May"),
        (
            [["Item", "Cost", None, "Town", "Stops"], ["Bus", 5, None, "Ely", 9]],
            "Item: Bus; Cost: 5; Town: Ely; Stops: 9",
        ),
    ],
    ids=[
        "notes above",
        "gaps and a subtitle",
        "a second table",
        "words after a gap",
        "years",
        "no header",
        "a form",
        "side by side",
    ],
)
def test_a_value_stands_under_its_own_columns_name(rows, last):
    assert workbook(rows).text.splitlines()[-1] == last


@pytest.mark.parametrize(
    ("second", "last"),
    [
        (["", "$", "(kg)"], "Item: Bus; Cost ($): 5; Weight (kg): 900"),
        (["", "n/a", "TBD"], "Item: Bus; Cost: 5; Weight: 900"),
        (["Van", "$", "kg"], "Item: Bus; Cost: 5; Weight: 900"),
    ],
)
def test_a_row_of_units_joins_the_header(second, last):
    rows = [["Item", "Cost", "Weight"], second, ["Bus", "5", "900"]]
    table = "\n".join(map(",".join, rows)).encode()
    for document in (workbook(rows), read_bytes(table, "a.csv")):
        assert document.text.splitlines()[-1] == last


def test_a_wide_row_keeps_its_names_and_its_first_cell_when_split():
    names = [f"Cost in week {week}" for week in range(60)]
    document = workbook([["Route", *names], ["Hill", *range(100, 160)]])
    passages = [p for p in passages_of(document, "a", 600, 75) if p.location.endswith("row 2")]
    assert len(passages) > 1 and all(p.text.startswith("Route: Hill; ") for p in passages)
    for size in (600, 80):
        texts = [each.text for each in passages_of(document, "a", size, size // 8)]
        assert all(any(f"{n}: {100 + at}" in t for t in texts) for at, n in enumerate(names))


@pytest.mark.parametrize(
    ("quote", "status"),
    [
        ("Supplier: Acme ... Cost: 120", "verified"),
        ("Supplier: Acme ... Supplier: Zeta; Town: Hull", "verified"),
        ("Supplier: Acme ... Cost: 900", "misquoted"),
        ("Cost: 120; 300", "verified"),
        ("Cost: 120,300", "misquoted"),
    ],
)
def test_a_quotation_cannot_mix_rows_or_join_cells(cited, quote, status):
    rows = [["Supplier", "Town", "Cost"], ["Acme", "Ely", 120, 300], ["Zeta", "Hull", 900]]
    assert cited(quote, workbook(rows))[0] == status


def test_the_sentence_of_a_quoted_cell_is_its_row():
    document = workbook([["Supplier", "Town", "Cost"], ["Acme", "Ely", 120], ["Zeta", "Hull", 9]])
    sources = {"S1": passages_of(document, "a", 600, 0)[0]}
    [citation] = check_citations('It says "Town: Ely; Cost: 120" [S1].', sources)
    assert citation.sentence == "Supplier: Acme; Town: Ely; Cost: 120"


def test_no_passage_crosses_a_sheet(sample):
    passages = passages_of(read_bytes(sample("budget.xlsx"), "a.xlsx"), "a", 5000, 0)
    assert [p.location for p in passages] == ["sheet Budget, rows 1-13", "sheet 条款, rows 3-4"]


def test_a_far_cell_costs_nothing_and_too_many_cells_are_refused(monkeypatch):
    document = workbook([["Near"]], lambda sheet: sheet.cell(1_048_576, 16_384, "Far"))
    assert document.locate(0, len(document.text)) == "sheet Sheet, rows 1-1048576"
    monkeypatch.setattr(grids, "MOST_CELLS", 5)
    with pytest.raises(ToolError, match="more than 5 cells"):
        workbook([[1, 2, 3]] * 2)


@pytest.mark.parametrize(
    "content", [b"Item\tCost\nBus\t5", b"<table><tr><th>Item<th>Cost<tr><td>Bus<td>5</table>"]
)
def test_an_export_that_is_only_called_xls(content):
    assert read_bytes(content, "export.xls").text == "Item: Bus; Cost: 5"


def test_public_workbooks(shared):
    sales = read_bytes(shared("sales.xlsm"), "sales.xlsm").text.splitlines()
    assert sales[2].startswith("Product: Widget B; Date: 2024-01-02")
    assert sales[2].endswith("Quantity: 10; Revenue: 12000")
    assert "Title: A Brief History of Time; Author: Stephen Hawking" in (
        read_bytes(shared("sections.xlsx"), "sections.xlsx").text
    )
