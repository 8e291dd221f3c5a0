"""Says which files can be read, with no model and no embedding."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from folkmoot.core.errors import InputError
from folkmoot.core.privacy import Privacy
from folkmoot.core.tool import ToolError
from folkmoot.tools.documents.listing import distinct_names, find_place, list_files, printable
from folkmoot.tools.documents.reading_cache import Kind, read_file


@dataclass(frozen=True, slots=True)
class FileReport:
    """What a run would get from one file."""

    path: Path
    name: str
    """As citations name it."""
    characters: int
    problem: str
    """Empty, or the cause and the next step, worded to follow the file's name."""
    kind: Kind


def inspect_documents(paths: Sequence[str]) -> list[FileReport]:
    """Read files, folders and patterns as `documents` would. A later run reuses what was read.

    Raises InputError if a path is missing, or if there are too many files.
    """
    try:
        listing = list_files(
            sorted({find_place(path) for path in paths}), Privacy().document_filter()
        )
    except ToolError as error:
        raise InputError(str(error)) from None
    names = distinct_names({path: file.name for path, file in listing.files.items()})
    reports = [
        FileReport(Path(path), printable(Path(path).name), 0, problem, "unreadable")
        for path, problem in listing.problems.items()
    ]
    for path, file in listing.files.items():
        reading = read_file(path, file)
        size = len(reading.document.text)
        reports.append(FileReport(Path(path), names[path], size, reading.problem, reading.kind))
    return sorted(reports, key=lambda report: report.path)
