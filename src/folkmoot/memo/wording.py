"""A memo's own words, in English or Chinese."""

import re
from collections.abc import Sequence

from folkmoot.text.templates import fill, templates

_PLACE = re.compile(r"\b(pp?|slides?|rows?|lines?|chapters?)\.? (\d+(?:-\d+)?)")


class MemoWords:
    def __init__(self, language: str) -> None:
        self.language, self._templates = language, templates(language, __file__)

    def __call__(self, name: str, /, **values: object) -> str:
        return fill(self._templates[name], values)

    def __contains__(self, name: str) -> bool:
        return name in self._templates

    def listed(self, names: Sequence[str]) -> str:
        return self._templates["separator"].join(names)

    def place(self, document: str, location: str) -> str:
        """A file and a location in it. Locations are stored in English."""

        def translated(found: re.Match[str]) -> str:
            unit = f"unit.{found[1][0]}"
            return self(unit, number=found[2]) if unit in self else found[0]

        where = _PLACE.sub(translated, location)
        if where.startswith("sheet "):
            where = self("sheet", name=where.removeprefix("sheet "))
        return self("place", document=document, location=where) if where else document
