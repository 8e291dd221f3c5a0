"""The words by which keyword search knows a text."""

import re
import unicodedata
from itertools import pairwise

TOKENIZER = "porter unicode61 remove_diacritics 2 categories 'L* N* M*'"

_UNSPACED = "\u0e00-\u0e7f\u3041-\u30fa\u30fc\u3400-\u9fff\U00020000-\U0003134f"
_RUN = re.compile(f"[{_UNSPACED}\uac00-\ud7a3]+")
_WRAPPED = re.compile(f"(?<=[{_UNSPACED}])\n(?=[{_UNSPACED}])")
_HYPHENATED = re.compile(r"\b([^\W\d]{1,40}) ?[-‐]\n([^\W\d]{1,40})")
_THOUSANDS = re.compile(r"(?<=\d),(?=\d{3}\b)")
_SUPERSCRIPT = re.compile(r"(?<=\d)(?=[⁰¹²³⁴-⁹])|(?<=[⁰¹²³⁴-⁹])(?=\d)")
_INVISIBLE = re.compile("\u00ad\n?|[\u200b\u2060]")
# Statements seldom hold these, so their rarity would be taken for importance.
_ASKING = re.compile(
    r"\b(?:what|which|when|where|why|how|does|do|did)\b|为什么|什么|多少|怎么样?|如何|是否|[吗呢哪]"
)


def terms_of(text: str) -> str:
    """Text for FTS5's tokenizer, which would take a Chinese sentence for one word."""
    text = _SUPERSCRIPT.sub(" ", text)
    text = _INVISIBLE.sub("", unicodedata.normalize("NFKC", text).casefold())
    if "\n" in text:
        # A hyphen at a line's end may or may not belong to the word.
        text = _WRAPPED.sub("", _HYPHENATED.sub(r"\1\2 \1 \2", text))
    return _RUN.sub(_characters_and_pairs, _THOUSANDS.sub("", text))


def terms_of_query(query: str) -> str:
    bare = _ASKING.sub(" ", query.casefold())
    return terms_of(bare if any(map(str.isalnum, bare)) else query)


def _characters_and_pairs(run: re.Match[str]) -> str:
    return " ".join(["", *run[0], *map("".join, pairwise(run[0])), ""])
