"""The old encodings of China, Japan and Korea share their byte ranges."""

import pytest

from folkmoot.core.decoding import decoded, guessed


@pytest.mark.parametrize("read", [decoded, guessed])
@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("name,job\n김철수,교사\n이영희,간호사\n", "cp949"),
        ("name,job\n김철수,교사\n", "cp949"),
        ("topic: “버스 요금”을 없애야 하는가…\n", "cp949"),
        ("name,job\n陈明,工人\n李娜,教练\n", "gb18030"),
        ("name\n李娜\n", "gb18030"),
    ],
)
def test_a_few_words_are_read_in_their_own_language(read, text, encoding):
    assert read(text.encode(encoding)) == text


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("運賃を廃止してから一年で、平日の利用者は大きく増えました。", "euc_jp"),
        ("取消車費一年之後，工作日的客流量增長了百分之十二。", "big5"),
        ("После отмены платы число пассажиров заметно выросло.", "cp1251"),
    ],
)
def test_what_takes_a_guess_is_read_as_prose_and_refused_as_settings(text, encoding):
    assert guessed(text.encode(encoding)) == text
    with pytest.raises(UnicodeDecodeError):
        decoded(text.encode(encoding))


def test_a_declared_encoding_is_taken_as_widely_as_browsers_take_it():
    assert guessed("喆".encode("gbk"), "gb2312") == "喆"
