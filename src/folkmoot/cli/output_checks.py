"""Checks that a command's output can be written, and would destroy nothing that it reads."""

import os
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from folkmoot.core.errors import InputError
from folkmoot.core.events import End, Event, Setup, Start
from folkmoot.core.files import is_stream
from folkmoot.core.memo_files import is_memo
from folkmoot.core.named_files import named_in
from folkmoot.report.caveats import with_caveats
from folkmoot.scenario.input_protection import file_identity, protect_inputs


def require_writable(
    file: Path | None,
    store: Path,
    changes: Sequence[str] | None = (),
    events: Sequence[Event] = (),
    scenario: str = "",
) -> None:
    """Checked beforehand, so that a typing mistake does not cost a run.

    `changes` are the `--set` flags, and `events` the run's log, whose scenarios name its inputs.
    """
    if file is None:
        return
    real = Path(os.path.realpath(file))
    if real.is_dir() or not (is_stream(file) or real.parent.is_dir()):
        why = "it is a folder" if real.is_dir() else f"there is no folder {file.parent}"
        raise InputError(f"--out cannot write {file}: {why}.")
    # What the run itself saved at an earlier stop may since have become one of its documents.
    setups = [] if _holds_result(file, events) else [e for e in events if isinstance(e, Setup)]
    protect_inputs([file], setups, [Path(scenario), *set_files(changes)], store=store)
    needed = [file] if is_stream(file) else filter(Path.exists, (real, real.parent))
    if not all(os.access(path, os.W_OK) for path in needed):
        raise InputError(f"--out cannot write {file}: you lack the permission, there or above it.")


def outputs_of(out: Path | None = None) -> list[Path]:
    """The files that this command writes, by `--out` or, where the system tells, by `>`."""
    streams = (Path("/dev/fd", number).resolve() for number in "12")
    return [*filter(None, [out]), *filter(Path.is_file, streams)]


def set_files(changes: Sequence[str] | None) -> Iterator[Path]:
    """The files that `--set KEY=@FILE` reads."""
    for value in (change.partition("=")[2] for change in changes or ()):
        if value.startswith("@") and not value.startswith("@@"):
            yield Path("/dev/stdin" if value == "@-" else os.path.expanduser(value[1:]))  # noqa: PTH111


def _holds_result(file: Path, events: Sequence[Event]) -> bool:
    if file.is_file() and is_memo(file):
        # Unless it is named as a document, no seat reads it.
        setups = (event for event in events if isinstance(event, Setup))
        named = (each.at(Path(s.folder)) for s in setups for each in named_in(s.scenario))
        return file_identity(file) not in map(file_identity, named)
    ends = [e for e in events if isinstance(e, End) and e.result]
    starts = [event for event in events if isinstance(event, Start)]
    results = [with_caveats(e, s.protocol, s.language).rstrip("\n") for s in starts for e in ends]
    sizes = {len(data): data for data in (f"{text}\n".encode() for text in results)}
    with suppress(OSError):
        return (
            file.is_file() and file.stat().st_size in sizes and file.read_bytes() in sizes.values()
        )
    return False
