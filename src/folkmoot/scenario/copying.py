"""A bundled scenario as files that a user can keep and edit."""

from pathlib import Path

from folkmoot.core.errors import InputError, suggest
from folkmoot.scenario.inputs import input_files
from folkmoot.scenario.originals import CHINESE, FOLDER, bundled_files, original
from folkmoot.text.templates import LANGUAGES


def copy_of(name: str, language: str | None, file: Path) -> dict[Path, str]:
    """The contents of `file`, and then of the code, tables and documents that go beside it."""
    if name not in (names := bundled_files()):
        raise InputError(f'there is no bundled scenario "{name}". {suggest(name, names)}')
    if language is not None:
        if language not in LANGUAGES:
            raise InputError(
                f'there is no scenario in "{language}". {suggest(language, LANGUAGES)}'
            )
        name = name.removesuffix(CHINESE) + CHINESE * (language == "zh")
    needed = sorted(
        {each for each in input_files(original(name).data, FOLDER) if FOLDER in each.parents}
    )
    beside = {file.parent / each.relative_to(FOLDER): each.read_bytes().decode() for each in needed}
    if file in beside:
        raise InputError(f'"{name}" needs a file of its own called {file.name}. Name another file.')
    return {file: names[name].read_bytes().decode()} | beside
