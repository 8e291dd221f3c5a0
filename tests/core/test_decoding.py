"""Text is read in whatever encoding it was saved."""

import pytest

from folkmoot.core.decoding import decoded

LONG = pytest.param("a " * 200_000 + "中", id="long")


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("name,job\n김철수,교사\n이영희,간호사\n", "cp949"),
        ("name,job\n김철수,교사\n", "cp949"),
        ("topic: “버스 요금”을 없애야 하는가…\n", "cp949"),
        ("name,job\n陈明,工人\n李娜,教练\n", "gb18030"),
        ("name\n李娜\n", "gb18030"),
        ("運賃を廃止してから一年で、平日の利用者は大きく増えました。", "euc_jp"),
        ("取消車費一年之後，工作日的客流量增長了百分之十二。", "big5"),
        ("После отмены платы число пассажиров заметно выросло.", "cp1251"),
        ("topic: Şehir içi otobüsler ücretsiz olmalı mı?\n", "cp1254"),
        ("Po zniesieniu opłat liczba pasażerów wyraźnie wzrosła, a ruch się zmniejszył.", "cp1250"),
        ("姓名,職業\n陳明,工人\n李娜,教練\n", "big5"),
        ("名前,職業\n田中さくら,教師\n鈴木太郎,看護師\n", "shift_jis"),
    ],
)
def test_a_few_words_are_read_in_their_own_language(text, encoding):
    assert decoded(text.encode(encoding)) == text


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-32"])
@pytest.mark.parametrize("text", ["", "a", "é", "中", "公交应该免费。\n" * 9, LONG])
def test_unicode_is_read_at_any_length(text, encoding):
    assert decoded(text.encode(encoding)) == text


@pytest.mark.parametrize("text", ["KEY=1 +ZeVnLIqe- b", "x ~{abcd~} y"])
def test_ascii_is_not_taken_for_an_encoding_with_escapes(text):
    assert decoded(text.encode()) == text


def test_line_ends_become_plain():
    assert decoded(b"a\r\nb\rc\r\r\nd\n") == "a\nb\nc\nd\n"


def test_binary_data_is_refused():
    with pytest.raises(UnicodeDecodeError):
        decoded(bytes(range(256)), "replace")
