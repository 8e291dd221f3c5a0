"""Reads a unified diff into numbered lines, and splits those into parts that fit a prompt."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import groupby
from typing import Literal, NamedTuple

from folkmoot.text.tokens import estimate

Unseen = Literal["binary", "truncated", "absent"]

_COLOUR = re.compile(r"\x1b\[[\d;]*m")
_HUNK = re.compile(r"@(@+) ((?:-\d{1,9}(?:,\d{1,9})? ){1,20})\+(\d{1,9})(?:,(\d{1,9}))? @@")
_STARTS_FILE = re.compile(r"diff -|Index: ")
_BINARY = re.compile(
    r"(?:Binary files|Files) (?:.{1,999} and )?(.{1,999}) differ\s*$|Binary files? (.+)|二进制文件"
    r"|GIT binary patch|Cannot display: file marked as a binary"
)
_ABSENT = re.compile(r"Only in (.+)|Submodule (\S+) (?:\w+\.\.|contains )|\* Unmerged path (.+)")
# A pointer to contents that are kept elsewhere: a submodule's commit, or a file in Git LFS.
_POINTER = re.compile(r"\+(?:Subproject commit [0-9a-f]{7}|oid sha256:[0-9a-f]{64}$)")
_NEEDS_NO_HUNK = re.compile(r"(?:rename|copy) to |new mode |deleted file mode ")
_EMPTY_FILE = re.compile(r"index \w+\.\.(?:e69de29|473a0f4)")
_PROMISES_HUNK = re.compile(r"index |--- |\+\+\+ |similarity index (?!100%)")
_CUT_NOTICE = re.compile(
    r"(?i)\W*(?:\w+ ){0,4}(?:truncated|omitted|too large)\b|\[?(?:\.\.\.|…)\]?$"
)


class DiffLine(NamedTuple):
    file: str
    """Empty for text before the first file, such as a commit message."""
    hunk: int
    """Lines with the same number are best read together."""
    number: int | None
    """Its place in the new file, if it is there."""
    text: str

    def __str__(self) -> str:
        return self.text if self.number is None else f"{self.number} {self.text}"

    @property
    def size(self) -> int:
        """In tokens, with the mark that it gets in a prompt."""
        return estimate(str(self)) + 1


@dataclass(slots=True)
class Diff:
    lines: list[DiffLine] = field(default_factory=list)
    """Every line of the text, in order."""
    unseen: list[tuple[str, Unseen]] = field(default_factory=list)
    """The files whose change the text does not show in full, and why."""

    @property
    def files(self) -> list[str]:
        return list(dict.fromkeys(line.file for line in self.lines if line.file))


def read_diff(text: str) -> Diff:
    """What git, diff -u or svn wrote. Text that is no diff has no files."""
    if re.search(r"(?m)^\x1b\[[\d;]*m(?:diff -|@@|--- )", text):
        text = _COLOUR.sub("", text)
    lines = text.replace("\r\n", "\n").removesuffix("\n").split("\n")
    return _Reader().read(lines)


class _Reader:
    def __init__(self) -> None:
        self._diff = Diff()
        self._file, self._hunk, self._number = "", 0, 0
        self._header: list[str] | None = None
        """The current file's lines, until its first hunk."""
        self._left: list[int] = []
        """How many lines of each old side, and then of the new, the hunk has still to show."""

    def read(self, lines: Sequence[str]) -> Diff:
        for index, line in enumerate(lines):
            if self._is_open and not (_STARTS_FILE.match(line) or _HUNK.match(line)):
                self._body(line)
            else:
                self._outside(line, lines[index + 1 : index + 3])
        last = lines[-1]
        if not self._is_open and last and ("diff --git ".startswith(last) or last[0] == "@"):
            self._lacks("truncated")
        self._end_file()
        return self._diff

    @property
    def _is_open(self) -> bool:
        return any(count > 0 for count in self._left)

    def _body(self, line: str) -> None:
        # Editors and mailers strip the space from an empty line of context.
        marks = line[: len(self._left) - 1].ljust(len(self._left) - 1)
        if marks.strip("+- "):
            self._add(line)
            return
        removed = "-" in marks
        for side, mark in enumerate(marks):
            self._left[side] -= mark == ("-" if removed else " ")
        self._left[-1] -= not removed
        self._add(line, None if removed else self._number)
        self._number += not removed
        if _POINTER.match(line):
            self._lacks("absent")

    def _outside(self, line: str, following: Sequence[str]) -> None:
        is_pair = line.startswith("--- ") and following[:1] and following[0].startswith("+++ ")
        if hunk := _HUNK.match(line):
            self._end_hunk()
            counts = (side.partition(",")[2] for side in hunk[2].split())
            self._left = [int(count or 1) for count in (*counts, hunk[4])]
            self._hunk += self._header is None
            self._file, self._header, self._number = self._file or "?", None, int(hunk[3])
        elif _STARTS_FILE.match(line):
            self._begin_file(_name_in(line))
        elif is_pair and self._header is None:
            new = following[0]
            self._begin_file(_path((line if new.startswith("+++ /dev/null") else new)[4:]))
        elif binary := _BINARY.match(line):
            if self._header is None:
                self._begin_file(_path(binary[1] or binary[2] or line))
            self._header = None
            self._lacks("binary")
        elif absent := _ABSENT.match(line):
            self._begin_file(next(filter(None, absent.groups())))
            self._header = None
            self._lacks("absent")
        elif self._left and line.startswith(("+", " ")):
            # The hunk is longer than it says, as when it has been edited by hand.
            self._body(line)
            return
        elif self._left and (_CUT_NOTICE.match(line) or line.startswith("@@")):
            self._lacks("truncated")
        elif line.startswith(("commit ", "From ")) or line == "-- ":
            self._end_file()
            self._hunk += 1
        if self._header is not None:
            self._header.append(line)
        self._add(line)

    def _add(self, line: str, number: int | None = None) -> None:
        self._diff.lines.append(DiffLine(self._file, self._hunk, number, line))

    def _begin_file(self, name: str) -> None:
        self._end_file()
        self._file, self._header, self._hunk = name or "?", [], self._hunk + 1

    def _end_hunk(self) -> None:
        if self._is_open:
            self._lacks("truncated")
        self._left = []

    def _end_file(self) -> None:
        self._end_hunk()
        if self._header is not None and not _is_whole(self._header):
            self._lacks("truncated")
        self._file, self._header = "", None

    def _lacks(self, why: Unseen) -> None:
        if self._file and (self._file, why) not in self._diff.unseen[-3:]:
            self._diff.unseen.append((self._file, why))


def _is_whole(header: Sequence[str]) -> bool:
    """Whether a file with no hunk has none to show: it is renamed, empty, or has a new mode."""
    if any(line.startswith(("--- ", "+++ ")) for line in header):
        return False
    if any(_EMPTY_FILE.match(line) or line.startswith("deleted file mode ") for line in header):
        return True
    return any(map(_NEEDS_NO_HUNK.match, header)) and not any(map(_PROMISES_HUNK.match, header))


def _name_in(header: str) -> str:
    line = header.rstrip()
    if line.startswith(("Index: ", "diff --cc ")):
        return line.split(" ", 1 + line.startswith("diff"))[-1]
    start = max(line.rfind(" b/"), line.rfind(' "b/'))
    return _path(line[start + 1 :] if start > 0 else line.rpartition(" ")[2])


def _path(written: str) -> str:
    name = written.partition("\t")[0].rstrip()
    if name.startswith('"') and name.isascii():
        # Git writes the bytes of an unusual name as octal escapes.
        octal = re.sub(r"\\([0-3][0-7]{2})", lambda code: chr(int(code[1], 8)), name.strip('"'))
        name = octal.encode("latin-1").decode(errors="replace")
    return re.sub(r"^[ab]/", "", name.strip('"'))


def split(lines: Sequence[DiffLine], room: int) -> list[list[DiffLine]]:
    """Parts of at most `room` tokens, cut between files if possible, then hunks, then lines.

    A line is never cut, so one that is longer than `room` is a part by itself.
    """
    parts, used = list[list[DiffLine]](), room
    for piece in _pieces(lines, room, ("file", "hunk")):
        size = size_of(piece)
        if used + size > room:
            parts.append([])
            used = 0
        parts[-1] += piece
        used += size
    return parts


def size_of(lines: Sequence[DiffLine]) -> int:
    return sum(line.size for line in lines)


def _pieces(
    lines: Sequence[DiffLine], room: int, seams: Sequence[str]
) -> Iterator[Sequence[DiffLine]]:
    if not seams:
        yield from ([line] for line in lines)
        return
    for _, group in groupby(lines, key=lambda line: getattr(line, seams[0])):
        piece = list(group)
        yield from [piece] if size_of(piece) <= room else _pieces(piece, room, seams[1:])
