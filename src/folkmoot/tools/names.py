"""Names that every model's API accepts for a tool."""

import re
import unicodedata
import zlib
from collections.abc import Sequence

_LONGEST = 64


def distinct_wire_names(names: Sequence[str]) -> list[str]:
    """The same names always give the same result, as a resumed run needs."""
    plain = [_plain(name) for name in names]
    return [
        wire if wire == name or _can_stand(name, wire, plain) else _marked(name, wire)
        for name, wire in zip(names, plain, strict=True)
    ]


def _plain(name: str) -> str:
    letters = "".join(
        c for c in unicodedata.normalize("NFKD", name) if not unicodedata.combining(c)
    )
    wire = "_".join(re.findall(r"[A-Za-z0-9_-]+", letters))
    # Gemini wants a letter or an underscore first.
    return (wire if re.match(r"[A-Za-z_]", wire) else f"tool_{wire}".rstrip("_"))[:_LONGEST]


def _can_stand(name: str, wire: str, all_names: list[str]) -> bool:
    return name.isascii() and len(name) <= _LONGEST and all_names.count(wire) == 1


def _marked(name: str, wire: str) -> str:
    return f"{wire[: _LONGEST - 9]}_{zlib.crc32(name.encode(errors='replace')):08x}"
