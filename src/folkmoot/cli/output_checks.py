"""Checks that a command's output can be written, and would destroy nothing that it reads."""

import os
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import chain
from pathlib import Path

from folkmoot.core.errors import InputError
from folkmoot.core.events import End, Event, Setup, Start
from folkmoot.core.files import is_stream
from folkmoot.core.memo_files import is_memo
from folkmoot.core.named_files import named_in
from folkmoot.core.store_files import files_of
from folkmoot.models.environment import load_dotenv
from folkmoot.models.providers import users_file
from folkmoot.report.caveats import with_caveats
from folkmoot.store import default_path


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


def protect_inputs(
    outputs: Iterable[Path],
    setups: Sequence[Setup],
    others: Iterable[Path] = (),
    *,
    store: Path | None = None,
    flag: str = "--out",
) -> None:
    """Raise InputError if an output is a store's file or an input, under any name or link."""
    stores = [Path(os.path.realpath(each)) for each in (default_path(), store) if each]
    kept = [file for each in stores for file in files_of(each)]
    held, existing = {*filter(None, map(_identity, kept))}, {}
    for output in outputs:
        if Path(os.path.realpath(output)) in kept or _identity(output) in held:
            raise InputError(f"{flag} would overwrite the store, {output}. Name another place.")
        if identity := _identity(output):
            existing[identity] = output
    for source in chain(others, _inputs(setups, [*existing.values()])) if existing else ():
        if clash := existing.get(_identity(source) or (0, 0)):
            same = "" if source.absolute() == clash.absolute() else f" (it is {source})"
            raise InputError(
                f"{flag} would overwrite {clash}, which is an input{same}. Name another place or, "
                "if it is only an earlier result, delete it."
            )


def outputs_of(out: Path | None = None) -> list[Path]:
    """The files that this command writes, by `--out` or, where the system tells, by `>`."""
    streams = (Path("/dev/fd", number).resolve() for number in "12")
    return [*filter(None, [out]), *filter(Path.is_file, streams)]


def set_files(changes: Sequence[str] | None) -> Iterator[Path]:
    """The files that `--set KEY=@FILE` reads."""
    for value in (change.partition("=")[2] for change in changes or ()):
        if value.startswith("@") and not value.startswith("@@"):
            yield Path("/dev/stdin" if value == "@-" else os.path.expanduser(value[1:]))  # noqa: PTH111


def _inputs(setups: Sequence[Setup], outputs: Sequence[Path]) -> Iterator[Path]:
    from folkmoot.scenario.inputs import input_files, is_source_of

    providers = os.environ.get("FOLKMOOT_PROVIDERS")
    yield Path(providers).expanduser() if providers else users_file()
    yield from filter(None, [load_dotenv()])
    for setup in setups:
        yield from (output for output in outputs if is_source_of(output, setup.scenario))
        yield from input_files(setup.scenario, Path(setup.folder))
    # The scenario's code may import more than its text shows.
    for module in list(sys.modules.values()):
        if isinstance(file := getattr(module, "__dict__", {}).get("__file__"), str):
            yield Path(file)


def _identity(file: Path) -> tuple[int, int] | None:
    """The same for every name of one ordinary file."""
    with suppress(OSError, ValueError):
        if file.is_file():
            facts = file.stat()
            return facts.st_dev, facts.st_ino
    return None


def _holds_result(file: Path, events: Sequence[Event]) -> bool:
    if file.is_file() and is_memo(file):
        # Unless it is named as a document, no seat reads it.
        setups = (event for event in events if isinstance(event, Setup))
        named = (each.at(Path(s.folder)) for s in setups for each in named_in(s.scenario))
        return _identity(file) not in map(_identity, named)
    ends = [e for e in events if isinstance(e, End) and e.result]
    protocol = next((e.protocol for e in events if isinstance(e, Start)), "")
    results = [with_caveats(end, protocol).rstrip("\n") for end in ends]
    sizes = {len(data): data for data in (f"{text}\n".encode() for text in results)}
    with suppress(OSError):
        return (
            file.is_file() and file.stat().st_size in sizes and file.read_bytes() in sizes.values()
        )
    return False
