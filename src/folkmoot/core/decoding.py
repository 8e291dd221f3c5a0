"""Bytes as text, in the encodings that editors and spreadsheets save.

Each function raises UnicodeDecodeError for bytes that it cannot take for text.
"""

import codecs
import re
import unicodedata
from contextlib import suppress

_MARKS = {
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
    codecs.BOM_UTF8: "utf-8",
}
# Among all the encodings there are, a short text is too often taken for a rare one.
_LEGACY = ["cp1252", "cp1251", "gb18030", "big5hkscs", "cp932", "euc_jis_2004", "cp949"]
_WIDER = {"iso-8859-1": "cp1252", "latin1": "cp1252", "gb2312": "gb18030", "gbk": "gb18030"}
_WIDER |= {"shift_jis": "cp932", "euc-kr": "cp949", "big5": "big5hkscs"}
"""As browsers take them."""
_WIDE = re.compile(r"[^\x00-\x7f]")
_BINARY = re.compile(r"[\x00-\x08\x0e-\x19]")
_CHINESE_WORD = re.compile(r"[^\x00-\x7f]{2}|(?<![A-Za-z])[^\x00-\x7f](?![A-Za-z])")
_NOT_CHINESE = re.compile("[\u3041-\u30fa\ue000-\uf8ff]")
"""Kana and private use, which is what Big5 and EUC-JP become."""
_NOT_KOREAN = re.compile("[\u3131-\u314e][\u314f-\u318e]")
"""A consonant and a vowel that have not become a syllable: the kana of EUC-JP."""
_PLAIN_SYLLABLE = re.compile(
    "(?![\u1101\u1104\u1108\u110a\u110d])[\u1100-\u1112]"
    "(?![\u1164\u116b\u1170])[\u1161-\u1175]"
    "[\u11a8\u11ab\u11af\u11b7\u11b8\u11bc]?(?![\u11a8-\u11c2])"
)
"""In jamo: no doubled first consonant, no rare vowel, and one of the six usual endings or none."""
_NOT_WESTERN = re.compile(r"[^\x00-\x7f\xa0‘’“”«»–—…]{4}|[ÂÃ][\xa0-\xbf]|â€")


def decoded(raw: bytes) -> str:
    """Settings or data, with plain line ends. Where a guess could be wrong, they are refused."""
    try:
        text = as_unicode(raw)
    except UnicodeDecodeError:
        if _form(raw) or not (text := _evident(raw)):
            raise
    return re.sub(r"\r+\n|\r", "\n", text.lstrip("\ufeff"))


def guessed(raw: bytes, declared: str | None = None) -> str:
    """Prose, in which a doubtful letter is better than no text. A page may declare its encoding."""
    text = as_unicode(raw, "replace")
    # Other encodings seldom pass for UTF-8, so a stray byte is no reason to look further.
    beyond_ascii = len(text) - len(text.encode("ascii", "ignore"))
    if not _form(raw) and text.count("\ufffd") * 20 > beyond_ascii:
        if declared:
            with suppress(LookupError, ValueError):
                return raw.decode(_WIDER.get(declared, declared))
        text = _evident(raw) or _likeliest(raw)
    if len(_BINARY.findall(text)) * 20 > len(text):
        raise UnicodeDecodeError("utf-8", raw[:1], 0, 1, "too many control characters")
    return text


def as_unicode(raw: bytes, errors: str = "strict") -> str:
    """UTF-8, or the UTF-16 that Windows PowerShell writes, without any byte order mark."""
    return raw.decode(_form(raw) or "utf-8", errors).lstrip("\ufeff")


def _form(raw: bytes) -> str | None:
    for mark, encoding in _MARKS.items():
        if raw.startswith(mark):
            return encoding
    if re.match(rb"[\t-~]\0|\0[\t-~]", raw):
        return "utf-16-le" if raw[0] else "utf-16-be"
    return None


def _likeliest(raw: bytes) -> str:
    from charset_normalizer import from_bytes

    # Its default threshold turns down the right encoding for Chinese or Korean mixed with English.
    readings = from_bytes(raw, cp_isolation=_LEGACY, threshold=1.0, preemptive_behaviour=False)
    likely = (each.encoding for each in readings if not _NOT_KOREAN.search(str(each)))
    return raw.decode(next(likely, "utf-8"))


def _evident(raw: bytes) -> str:
    """Korean, Chinese or Western text, or else "". A detector misreads a list of a few names."""
    with suppress(UnicodeDecodeError):
        if _is_korean(text := raw.decode("cp949")):
            return text
    with suppress(UnicodeDecodeError):
        if _is_chinese(text := raw.decode("gb18030")):
            return text
    with suppress(UnicodeDecodeError):
        if not _NOT_WESTERN.search(text := raw.decode("cp1252")):
            return text
    return ""


def _is_korean(text: str) -> bool:
    """Chinese also decodes as Korean, but to Hanja and to syllables that few words have."""
    letters = "".join(filter(str.isalpha, _WIDE.findall(text)))
    plain = _PLAIN_SYLLABLE.findall(unicodedata.normalize("NFD", letters))
    # EUC-KR spends two bytes on a syllable in use, and eight on any other.
    in_use = len(letters.encode("euc-kr", "replace")) < 2.2 * len(letters)
    return len(letters) >= 4 and in_use and len(plain) > 0.75 * len(letters)


def _is_chinese(text: str) -> bool:
    """Western accents also decode as GB18030, but to rare characters, each inside a Latin word."""
    wide = "".join(_WIDE.findall(text))
    common = len(wide.encode("gb2312", "ignore")) // 2
    fits = 2 * common >= len(wide) and len(_NOT_CHINESE.findall(wide)) * 20 <= len(wide)
    return text[0] == "\ufeff" or (fits and bool(_CHINESE_WORD.search(text)))
