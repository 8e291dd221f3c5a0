"""Takes typography and TeX out of an answer, so that one spelling is left to read."""

import re
import unicodedata

# A full-width comma parts two numbers, unless it stands where a thousands separator would.
_GROUPED = re.compile(r"(?<![\d.])\d{1,3}(?:，\d{3})+(?![\d是加减乘除])")
_RAISED = "⁰¹²³⁴⁵⁶⁷⁸⁹⁻"


def plain(text: str) -> str:
    # NFKC alone would turn "10²" into 102, "m²" into m2 and "2½" into 21/2.
    text = re.sub(rf"(?<=\d)[{_RAISED}]+", r"^{\g<0>}", re.sub(r"(?<=[^\W\d])[²³]", "", text))
    text = re.sub("[¼-¾⅐-⅞]", r" \g<0>", text)
    text = _GROUPED.sub(lambda found: found[0].replace("，", ","), text).replace("，", ", ")
    return re.sub("[−–]", "-", unicodedata.normalize("NFKC", text)).replace("⁄", "/")


def untexed(text: str) -> str:
    text = re.sub(r"\\[dt]?frac\{([^{}]*)\}\{([^{}]*)\}", r"\1/\2", text)
    text = re.sub(r"\\(?:text|math)[a-z]*\{([^{}]*)\}", r"\1", text)
    return re.sub(r"\\[,!]|\\?\$|\\(?=[% ])|\\[()\[\]]", "", text.replace("{,}", ","))
