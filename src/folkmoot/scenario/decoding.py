"""A file's bytes as text, in the encodings that editors save."""

import codecs
import re
from contextlib import suppress

_MARKS = {
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
    codecs.BOM_UTF8: "utf-8",
}
_WIDE = re.compile(r"[^\x00-\x7f]")
_CHINESE_WORD = re.compile(r"[^\x00-\x7f]{2}|(?<![A-Za-z])[^\x00-\x7f](?![A-Za-z])")
_NOT_WESTERN = re.compile(r"[^\x00-\x7f\xa0‘’“”«»–—…]{4}|[ÂÃ][\xa0-\xbf]|â€")


def decoded(raw: bytes) -> str:
    """Text with plain line ends. Raises UnicodeDecodeError rather than return a misreading."""
    return re.sub(r"\r+\n|\r", "\n", _text(raw).lstrip("\ufeff"))


def _text(raw: bytes) -> str:
    for mark, encoding in _MARKS.items():
        if raw.startswith(mark):
            return raw.decode(encoding)
    if b"\0" in raw[:2]:
        return raw.decode("utf-16-le" if raw[0] else "utf-16-be")
    try:
        return raw.decode("utf-8")
    except UnicodeDecodeError:
        # A detector alone misreads some files that hold only a name or two.
        with suppress(UnicodeDecodeError):
            if _is_korean(raw):
                return raw.decode("cp949")
        with suppress(UnicodeDecodeError):
            if _is_chinese(text := raw.decode("gb18030")):
                return text
        with suppress(UnicodeDecodeError):
            if not _NOT_WESTERN.search(text := raw.decode("cp1252")):
                return text
        raise


def _is_korean(raw: bytes) -> bool:
    """Hangul also decodes as common Chinese characters, so it takes their frequencies to tell."""
    wide = _WIDE.findall(raw.decode("euc-kr"))
    if len(wide) < 6 or not all("가" <= letter <= "힣" for letter in wide):
        return False
    import chardet

    found = chardet.detect(raw, include_encodings=["cp949", "gb18030"], compat_names=False)
    return found["encoding"] == "cp949"


def _is_chinese(text: str) -> bool:
    """Western accents also decode as GB18030, but to rare characters, each inside a Latin word."""
    wide = "".join(_WIDE.findall(text))
    common = len(wide.encode("gb2312", "ignore")) // 2
    return text[0] == "\ufeff" or (2 * common >= len(wide) and bool(_CHINESE_WORD.search(text)))
