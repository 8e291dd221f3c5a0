"""Which files a seat may not get at, through its documents or through the workspace.

A folder or a pattern sweeps up more than the user thought of: the scenario with every secret
role, its code, the store, and what was meant for one seat alone.
"""

import os
import re
import sys
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from fnmatch import fnmatchcase
from functools import cached_property, lru_cache
from pathlib import Path

from folkmoot.core.decoding import decoded
from folkmoot.core.memo_files import is_memo
from folkmoot.core.store_files import is_part_of

_LITTER = ("thumbs.db", "desktop.ini", "__macosx", "__pycache__")
_DATA = (".yaml", ".yml", ".json", ".jsonl")
_DATABASES = (".db", ".sqlite", ".sqlite3")
_STORE_MARK = b"FKMT"
"""The application id in the header of any store."""
_KEY = r"""(?:^|[{,])[ \t]*["']?(?:%s)["']?[ \t]*:"""
_SCENARIO_KEYS = [
    re.compile(_KEY % "agents" + r"\s*+(?:#.*+\s*+)*+[-\[&*]", re.MULTILINE),
    re.compile(_KEY % "topic|environment|protocol|documents|workspace", re.MULTILINE),
]
_EXPORTS = {
    ".md": re.compile(rb"\A# .*\r?\n\r?\nRun .*, seed .*\r?\n\r?\n## Transcript\b"),
    ".html": re.compile(rb"(?s)\A<!doctype html>.{0,300}default-src 'none'.*?>Run [^<]*seed "),
    ".csv": re.compile(rb"\A(?:\xef\xbb\xbf)?run,seq,time,speaker,audience,"),
    ".jsonl": re.compile(rb'\A\{(?=.*"type": ?"start")(?=.*"run": ?")(?=.*"seq": ?1\b)'),
}
"""How an exported run begins. It has what every seat said and found in private."""
_MOST_READ = 10_000_000
_EXPORT_HEAD = 300_000
_MOST_NAMES = 20

Steps = tuple[str, ...]
"""A path's names, in the form in which paths are compared."""


@dataclass(frozen=True, order=True, slots=True)
class Place:
    """A file or a folder, or the folder in which a pattern starts."""

    path: Path
    pattern: str = ""


def is_hidden(name: str) -> bool:
    name = name.casefold()
    return name.startswith((".", "~$")) or name.endswith(".env") or name in _LITTER


def steps_of(path: str | Path) -> Steps:
    """With links followed, and without the differences that some file systems overlook."""
    return _folded(os.path.realpath(path))


def _folded(path: str) -> Steps:
    return tuple(filter(None, unicodedata.normalize("NFC", path).casefold().split(os.sep)))  # noqa: PTH206


@dataclass(frozen=True)
class Privacy:
    """What one run keeps from its seats. Runs whose values are equal can share an index."""

    private: frozenset[tuple[str, Place]] = frozenset()
    """Each seat's own documents."""
    shared: frozenset[Place] = frozenset()
    links: frozenset[tuple[Steps, Place]] = frozenset()
    """Where the links among the private documents lead."""
    files: frozenset[Steps] = frozenset()
    """The code and the tables that the scenario names."""
    folders: frozenset[Steps] = frozenset()
    """The scenario's. It has more than one if it was moved."""
    stores: frozenset[Steps] = frozenset()
    names: tuple[str, ...] = ()
    roles: frozenset[str] = frozenset()
    workspaces: frozenset[Path] = frozenset()
    """The folder that the user named. A fork or a bench works in a copy of it."""

    def apart_from(self, other: "Privacy") -> "Privacy":
        """This, with another group's documents withheld too, unless these seats have them."""
        theirs = {place for _, place in other.private} | other.shared
        return replace(
            self,
            private=self.private | {("", place) for place in theirs - self.shared},
            links=self.links | other.links,
            files=self.files | other.files,
            folders=self.folders | other.folders,
            stores=self.stores | other.stores,
            names=(*self.names, *other.names),
            roles=self.roles | other.roles,
            workspaces=self.workspaces | other.workspaces,
        )

    def document_filter(self) -> Callable[[Place, Path], bool]:
        """A test of whether a file that was found at a place is withheld from its readers."""
        program = _program()

        def withheld(place: Place, file: Path) -> bool:
            if file == place.path:
                return False
            steps = steps_of(file)
            if self._is_the_runs(file, steps, self._roots[place], program):
                return True
            secret = file.is_symlink() and is_hidden(steps[-1])
            return secret or not self._gives(place, steps)

        return withheld

    def workspace_filter(self, seat: str, root: Path) -> Callable[[Path], bool]:
        """A test of whether a path in the workspace, which need not exist, is withheld."""
        program, root = _program(), root.resolve()
        readable = [*self.shared, *(place for owner, place in self.private if owner == seat)]
        # A run's own folder holds only what seats wrote, unless it is a copy of one of these.
        tops = set(map(steps_of, self.workspaces))

        def barred(path: Path, steps: Steps, top: Steps) -> bool:
            if self._is_the_runs(path, steps, top, program):
                return True
            # A workspace that lies inside a seat's documents is still everyone's.
            claims = (p for p in self._claims(steps) if not self._surrounds(p, top))
            return any(claims) and not any(
                (self._covers(place, steps) or place in self._linked.get(steps, ()))
                and self._gives(place, steps)
                for place in readable
            )

        def withheld(path: Path) -> bool:
            inner = _folded(str(path.relative_to(root)))
            return any(barred(path, top + inner, top) for top in tops)

        return withheld

    def _is_the_runs(self, file: Path, steps: Steps, top: Steps, program: set[Steps]) -> bool:
        """Whether it is the scenario, its code or the store, when looked for from `top`."""
        if steps in self.files or steps in program:
            return True
        for *folder, name in self.stores:
            if len(top) <= len(folder) < len(steps) and list(steps[: len(folder)]) == folder:
                beside = steps[len(folder)]
                if is_part_of(beside, Path(name)) or beside.startswith(f"{name}."):
                    return True
        try:
            return file.is_file() and self._holds_roles(file, steps)
        except OSError:
            return False

    def _holds_roles(self, file: Path, steps: Steps) -> bool:
        """Told by content, since no log names these files, and a copy gives away as much."""
        if steps[-1].endswith(_DATABASES):
            with file.open("rb") as opened:
                return opened.read(72)[68:] == _STORE_MARK
        if is_memo(file):
            return True
        if export := _EXPORTS.get(file.suffix.casefold()):
            with file.open("rb") as opened:
                if export.match(opened.read(_EXPORT_HEAD)):
                    return True
        facts = file.stat()
        if facts.st_size <= self._longest_role and _text(file).strip() in self.roles:
            return True
        beside = steps[:-1] in self.folders or steps_of(file.parent) in self.folders
        if not beside and not steps[-1].endswith(_DATA):
            return False
        if not _is_scenario(file, (facts.st_size, facts.st_mtime_ns, facts.st_ctime_ns)):
            return False
        return beside or any(map(_text(file).__contains__, self.names[:_MOST_NAMES]))

    def _gives(self, place: Place, steps: Steps) -> bool:
        """Whether a file of `place` goes to its readers, though other seats may name it too."""
        rank, root = self._rank(place), self._roots[place]
        if place not in self.shared:
            return all(self._rank(other) <= rank for other in self._claims(steps))
        # Where it is not plain that the shared place is the narrower, the file stays private.
        return (root == steps) or all(
            (self._roots[other], other.pattern) == (root, place.pattern)
            or (not other.pattern and root[: len(self._roots[other])] == self._roots[other])
            for other in self._claims(steps)
        )

    def _claims(self, steps: Steps) -> Iterator[Place]:
        """The private places that take in this file."""
        yield from self._linked.get(steps, ())
        for depth in range(len(steps) + 1) if self.private else ():
            yield from (p for p in self._at.get(steps[:depth], ()) if self._covers(p, steps))

    def _covers(self, place: Place, steps: Steps) -> bool:
        root = self._roots[place]
        return steps[: len(root)] == root and _matches(_folded(place.pattern), steps[len(root) :])

    def _surrounds(self, place: Place, folder: Steps) -> bool:
        return not place.pattern and folder != self._roots[place] and self._covers(place, folder)

    def _rank(self, place: Place) -> tuple[bool, int, bool]:
        """Higher is narrower: a file, then a deeper folder, then a pattern in the same folder."""
        return place.path.is_file(), len(self._roots[place]), bool(place.pattern)

    @cached_property
    def _roots(self) -> dict[Place, Steps]:
        return _Roots()

    @cached_property
    def _at(self) -> dict[Steps, set[Place]]:
        return _grouped([(self._roots[place], place) for place in {p for _, p in self.private}])

    @cached_property
    def _linked(self) -> dict[Steps, set[Place]]:
        return _grouped(list(self.links))

    @cached_property
    def _longest_role(self) -> int:
        """The most bytes that a file could take to hold one."""
        return max((4 * len(role) + 16 for role in self.roles), default=-1)


class _Roots(dict[Place, Steps]):
    def __missing__(self, place: Place) -> Steps:
        return self.setdefault(place, steps_of(place.path))


def _grouped(pairs: Sequence[tuple[Steps, Place]]) -> dict[Steps, set[Place]]:
    groups = defaultdict(set)
    for steps, place in pairs:
        groups[steps].add(place)
    return groups


def _matches(pattern: Steps, steps: Steps) -> bool:
    """Whether the pattern takes in this path, or a folder that holds it."""
    if not pattern:
        return True
    if pattern[0] == "**":
        return any(_matches(pattern[1:], steps[skip:]) for skip in range(len(steps)))
    return bool(steps) and fnmatchcase(steps[0], pattern[0]) and _matches(pattern[1:], steps[1:])


def _program() -> set[Steps]:
    """The files of the running program, in which a caller's roles and rules are written."""
    files = (getattr(module, "__dict__", {}).get("__file__") for module in [*sys.modules.values()])
    return {_module_steps(file) for file in files if isinstance(file, str)}


_module_steps = lru_cache(maxsize=20_000)(steps_of)


def _text(file: Path) -> str:
    with file.open("rb") as opened, suppress(UnicodeDecodeError):
        return decoded(opened.read(_MOST_READ), "replace")
    return ""


@lru_cache(maxsize=20_000)
def _is_scenario(file: Path, stamp: object) -> bool:
    text = _text(file)
    return "agents" in text and all(key.search(text) for key in _SCENARIO_KEYS)
