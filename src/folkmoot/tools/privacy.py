"""Gathers what a run must keep from its seats: their own documents, and the scenario's files."""

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from folkmoot.core.events import Setup
from folkmoot.core.named_files import mentioned_in, named_in
from folkmoot.core.privacy import Privacy, steps_of
from folkmoot.core.python_source import with_imports
from folkmoot.core.tool import ToolError, Toolkit
from folkmoot.tools.documents.listing import list_files
from folkmoot.tools.documents.toolkit import DocumentToolkit


def privacy_of(
    roles: Mapping[str, object],
    toolkits: Mapping[str, Sequence[Toolkit]],
    setups: Sequence[Setup],
    stores: Iterable[Path],
    workspaces: Iterable[Path],
) -> Privacy:
    """`roles` is by seat. It reads the disk, so call it in a thread."""
    kits = [
        (seat, k) for seat, own in toolkits.items() for k in own if isinstance(k, DocumentToolkit)
    ]
    private = {(seat, place) for seat, kit in kits for place in kit.private}
    links = set()
    for place in {place for _, place in private}:
        # A seat with too many files is told so when it opens them.
        with suppress(ToolError):
            found = (Path(file) for file in list_files([place]).files)
            links |= {(steps_of(f), place) for f in found if place.pattern or f.is_symlink()}
    named = [
        n.at(Path(s.folder)) for s in setups for n in named_in(s.scenario) if n.kind == "workspace"
    ]
    return Privacy(
        private=frozenset(private),
        shared=frozenset(place for _, kit in kits for place in kit.shared),
        links=frozenset(links),
        files=frozenset(steps_of(file) for setup in setups for file in _files_of(setup)),
        folders=frozenset(steps_of(setup.folder) for setup in setups),
        stores=frozenset(map(steps_of, stores)),
        names=tuple(roles),
        roles=frozenset(r.strip() for r in roles.values() if isinstance(r, str) and r.strip()),
        workspaces=frozenset([*workspaces, *named]),
    )


def _files_of(setup: Setup) -> Iterator[Path]:
    """Those that it names, and the files beside them that its code imports, now or later."""
    for each in mentioned_in(setup.scenario, "code", "plugin", "script", "table"):
        if (file := each.at(Path(setup.folder))).suffix.lower() == ".py":
            yield from with_imports(file, whole_packages=True)
        if os.path.isfile(file):  # noqa: PTH113
            yield file
