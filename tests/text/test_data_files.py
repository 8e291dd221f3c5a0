from folkmoot.text.data_files import checked_table


def test_a_markdown_fence_is_no_row():
    rows = [*enumerate([["```csv"], ["question", "answer"], ["2+2?", "4"], ["```"]], 1)]
    assert checked_table(rows, "rows.csv", ["question"], str) == rows[1:3]
