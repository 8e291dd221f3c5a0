"""The scenarios that a server offers by name. Listing them runs none of their Python."""

import re
from collections.abc import Mapping
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import Any

from folkmoot.core.decoding import decoded
from folkmoot.core.errors import InputError, suggest
from folkmoot.scenario.converting import converted
from folkmoot.scenario.importing import recognises
from folkmoot.scenario.reading import read
from folkmoot.scenario.rewriting import keys_in, rewritten
from folkmoot.scenario.sources import BUNDLED, SUFFIXES
from folkmoot.text.templates import language_of
from folkmoot.web.errors import ApiError
from folkmoot.web.folder_scan import files_under
from folkmoot.web.schemas import Entry, Written
from folkmoot.web.served_model import without_models

_LARGEST = 1_000_000
_NAMES_SEATS = re.compile(r'^agents *:|"agents"\s*:', re.MULTILINE)


class Catalogue:
    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def entries(self) -> list[Entry]:
        return [entry for _, entry in self._found().values()]

    def written(self, name: str, *, models: bool = True) -> Written:
        file, entry = self.named(name)
        text = decoded(file.read_bytes())
        # Edited text is read as a scenario, so an imported config is given as one.
        if entry.protocol == "imported":
            with suppress(InputError):
                text = converted(str(file), None, None, None)
        if not models:
            with suppress(InputError):
                text = rewritten(text, without_models(keys_in(text)))
        return Written(**vars(entry), text=text)

    def named(self, name: str) -> tuple[Path, Entry]:
        # Looked up and never joined to a folder, so that no name can lead anywhere else.
        found = self._found(own="." in name)
        if name not in found:
            found = self._found()
            alike = [each for each in found if each.rpartition(".")[0] == name]
            name = alike[0] if len(alike) == 1 else name
        if name not in found:
            raise ApiError(404, f'There is no scenario "{name:.80}". {suggest(name, found)}')
        return found[name]

    def _found(self, *, own: bool = True) -> dict[str, tuple[Path, Entry]]:
        named = {file.stem: file for file in sorted(BUNDLED.glob("*.yaml"))}
        for file in files_under(self._folder) if own else ():
            if file.suffix.lower() in SUFFIXES and BUNDLED not in file.parents:
                named[file.relative_to(self._folder).as_posix()] = file
        return {
            name: (file, entry) for name, file in named.items() if (entry := _entry(name, file))
        }


def _entry(name: str, file: Path) -> Entry | None:
    try:
        facts = file.stat()
        return _read(name, file, facts.st_mtime_ns, facts.st_size)
    except (OSError, UnicodeDecodeError):
        return None


@lru_cache(maxsize=4096)
def _read(name: str, file: Path, _changed: int, size: int) -> Entry | None:
    if size > _LARGEST or not _NAMES_SEATS.search(decoded(file.read_bytes())):
        return None
    try:
        tree: Any = read(file, name).tree
    except InputError:
        # It is listed all the same, so that the editor can show what is wrong.
        tree = {"agents": []}
    if not isinstance(tree, Mapping) or not isinstance(seats := tree.get("agents"), list):
        return None
    protocol, topic = tree.get("protocol"), str(tree.get("topic", ""))
    kind = protocol.get("type") if isinstance(protocol, Mapping) else protocol
    if recognises(tree):
        kind, topic = "imported", file.parent.name
    return Entry(
        name=name,
        source="bundled" if file.parent == BUNDLED else "own",
        language=str(tree.get("language") or language_of(topic)),
        description=str(tree.get("description", "")),
        topic=topic,
        protocol=str(kind or "rounds"),
        seats=[str(seat.get("name", "{name}")) for seat in seats if isinstance(seat, Mapping)],
        needs_person=any(map(_needs_person, seats)),
    )


def _needs_person(seat: Any) -> bool:
    tools = seat.get("tools") if isinstance(seat, Mapping) else None
    asking = [(seat, "human")]
    asking += [(tool, "approval") for tool in (tools if isinstance(tools, list) else [tools])]
    return any(isinstance(e, Mapping) and str(e.get(key)).lower() == "true" for e, key in asking)
