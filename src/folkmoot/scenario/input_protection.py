"""Refuses an output that would overwrite the store, or a file that the work reads."""

import os
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import chain
from pathlib import Path

from folkmoot.core.errors import InputError
from folkmoot.core.events import Setup
from folkmoot.core.store_files import files_of
from folkmoot.models.environment import load_dotenv
from folkmoot.models.providers import users_file
from folkmoot.store import default_path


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
    held, existing = {*filter(None, map(file_identity, kept))}, {}
    for output in outputs:
        if Path(os.path.realpath(output)) in kept or file_identity(output) in held:
            raise InputError(f"{flag} would overwrite the store, {output}. Name another place.")
        if identity := file_identity(output):
            existing[identity] = output
    for source in chain(others, _inputs(setups, [*existing.values()])) if existing else ():
        if clash := existing.get(file_identity(source) or (0, 0)):
            same = "" if source.absolute() == clash.absolute() else f" (it is {source})"
            raise InputError(
                f"{flag} would overwrite {clash}, which is an input{same}. Name another place or, "
                "if it is only an earlier result, delete it."
            )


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


def file_identity(file: Path) -> tuple[int, int] | None:
    """The same for every name of one ordinary file."""
    with suppress(OSError, ValueError):
        if file.is_file():
            facts = file.stat()
            return facts.st_dev, facts.st_ino
    return None
