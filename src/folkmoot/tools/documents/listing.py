"""Which files a list of paths stands for, and what each is called."""

import hashlib
import os
import re
import stat
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from folkmoot.core.errors import InputError, suggest
from folkmoot.core.privacy import Place, is_hidden
from folkmoot.core.tool import ToolError

MOST_FILES = 20_000

_WILDCARD = re.compile(r"[*?[]")


@dataclass(frozen=True, slots=True)
class File:
    name: str
    """Within its folder. Models see it, so it tells nothing of this computer."""
    size: int
    stamp: str
    """Changes whenever the file may have."""
    text: str | None = None
    """Set for a document that was given as text, and is in no file."""


@dataclass(slots=True)
class Listing:
    files: dict[str, File] = field(default_factory=dict)
    """By absolute path."""
    problems: dict[str, str] = field(default_factory=dict)
    withheld: bool = False
    """Some files were left out, as the run's own or another seat's."""


def find_place(written: str) -> Place:
    """Raises InputError unless there is something at the path."""
    path = Path(os.path.abspath(os.path.expanduser(written)))  # noqa: PTH100, PTH111
    # These never raise, whatever the path holds. A name such as `notes [old]` is no pattern.
    if os.path.exists(path):  # noqa: PTH110
        return Place(path)
    root = next(parent for parent in path.parents if os.path.exists(parent))  # noqa: PTH110
    rest = path.relative_to(root)
    if _WILDCARD.search(str(rest)):
        try:
            if next(root.glob(str(rest)), None):
                return Place(root, str(rest))
        except (ValueError, OSError):
            raise InputError(f'"{written}" is not a pattern. Write one like a/**/*.pdf.') from None
        raise InputError(f'no file matches "{written}". Check the pattern.')
    if re.match(r"https?:", written):
        raise InputError(f'"{written}" is not a file. Save the page, or use the read_page tool.')
    try:
        hint = suggest(rest.parts[0], (entry.name for entry in root.iterdir()))
    except OSError:
        hint = ""
    hint = hint if hint.startswith("Did") else "Check the path."
    raise InputError(f'there is no file or folder "{path}". {hint}')


def list_files(
    places: Sequence[Place], withheld: Callable[[Place, Path], bool] | None = None
) -> Listing:
    listing = Listing()
    for place in places:
        folder = place.path if place.path.is_dir() else place.path.parent
        for match in sorted(place.path.glob(place.pattern)) if place.pattern else [place.path]:
            if place.pattern and _hidden_by_wildcard(match.relative_to(folder), place.pattern):
                continue
            for path in _walk(match, listing) if match.is_dir() else [match]:
                if withheld and withheld(place, path):
                    listing.withheld = True
                else:
                    _add(listing, path, path.relative_to(folder).as_posix())
    return listing


def list_texts(texts: Sequence[tuple[str, str]]) -> Listing:
    """Each has a made-up path, whose folder tells it from another document of the same name."""
    listing = Listing()
    for name, text in texts:
        stamp = hashlib.sha256(text.encode(errors="replace")).hexdigest()
        path = f"{os.sep}text-{stamp[:8]}{os.sep}{printable(name)}"
        listing.files[path] = File(name, len(text), stamp, text)
    return listing


def _hidden_by_wildcard(match: Path, pattern: str) -> bool:
    return any(is_hidden(part) and part not in Path(pattern).parts for part in match.parts)


def _walk(top: Path, listing: Listing) -> Iterator[Path]:
    def refused(error: OSError) -> None:
        listing.problems[str(error.filename)] = cannot_open(error)

    for folder, folders, names in os.walk(top, onerror=refused):
        folders[:] = sorted(name for name in folders if not is_hidden(name))
        for link in filter(Path.is_symlink, (Path(folder, name) for name in folders)):
            listing.problems[str(link)] = "is a link to a folder. Add it to the paths."
        yield from (Path(folder, name) for name in sorted(names) if not is_hidden(name))


def _add(listing: Listing, path: Path, name: str) -> None:
    try:
        facts = path.stat()
    except OSError as error:
        listing.problems[str(path)] = cannot_open(error)
        return
    if not stat.S_ISREG(facts.st_mode):
        listing.problems[str(path)] = "is not an ordinary file."
        return
    stamp = f"{facts.st_size} {facts.st_mtime_ns} {facts.st_ctime_ns}"
    listing.files.setdefault(str(path), File(name, facts.st_size, stamp))
    if len(listing.files) > MOST_FILES:
        raise ToolError(f"The documents are more than {MOST_FILES:,} files. Choose fewer.")


def cannot_open(error: OSError) -> str:
    return f"cannot be opened: {error.strerror}."


def distinct_names(names: Mapping[str, str]) -> dict[str, str]:
    """Names by path. Files of one name get as many of their folders as tell them apart."""
    parts = {path: Path(path).parts[1:] for path in names}
    result = dict(names)
    for _ in range(max(map(len, parts.values()), default=0)):
        counts = Counter(result.values())
        if len(counts) == len(result):
            break
        for path, name in result.items():
            if counts[name] > 1:
                result[path] = "/".join(parts[path][-name.count("/") - 2 :])
    return {path: printable(name) for path, name in result.items()}


def printable(name: str) -> str:
    """A file's name may hold bytes that are not text."""
    return name.encode(errors="replace").decode()
