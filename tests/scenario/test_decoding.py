"""Korean and Chinese share their byte ranges in the encodings that spreadsheets save."""

import pytest

from folkmoot.scenario.decoding import decoded


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("name,job\n김철수,교사\n이영희,간호사\n", "cp949"),
        ("name,job\n陈明,工人\n李娜,教练\n", "gb18030"),
        ("name\n李娜\n", "gb18030"),
    ],
)
def test_a_short_table_is_read_in_its_own_language(text, encoding):
    assert decoded(text.encode(encoding)) == text
