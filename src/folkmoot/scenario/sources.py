"""Where scenarios come from: a file, a folder, the package, a mapping or a stored run."""

import os
from collections.abc import Mapping
from dataclasses import replace
from difflib import get_close_matches
from pathlib import Path, PureWindowsPath
from typing import Any, NamedTuple

from folkmoot.core.errors import InputError, suggest
from folkmoot.scenario import importing
from folkmoot.scenario.originals import FOLDER, bundled_files
from folkmoot.scenario.reading import YamlFile, read
from folkmoot.scenario.scenario import Scenario
from folkmoot.text.templates import LANGUAGES, language_of

PathLike = str | os.PathLike[str]

BUNDLED = FOLDER
SUFFIXES = (".yaml", ".yml", ".json")
_USUAL = [stem + suffix for stem in ("scenario", "config") for suffix in SUFFIXES]


class BundledScenario(NamedTuple):
    """A scenario that comes with Folkmoot. `load` takes its name."""

    name: str
    language: str
    description: str


def load(source: PathLike) -> Scenario:
    """Read and check a scenario. Any Python that it names is imported.

    Args:
        source: A YAML or JSON file, a folder that holds one, or a bundled scenario's name.

    Raises:
        InputError: It cannot be found or is not valid. The message gives the file and line.
    """
    document, folder = document_of(source)
    if importing.recognises(document.tree):
        return imported(document, folder)[0]
    return Scenario.of(document.tree, folder, document)


def imported(document: YamlFile, folder: Path) -> tuple[Scenario, list[str]]:
    """An AgentVerse config as a scenario, and how that differs, which is also logged."""
    try:
        data, differences, advice = importing.translated(document.tree, folder)
    except InputError as error:
        raise document.blame_shape(error) from None
    try:
        scenario = Scenario.of(data, folder)
    except InputError as error:
        raise InputError(f"{document.name}: {error}") from None
    if differences:
        lines = [f"{document.name} is read as an AgentVerse config. Note:", *differences]
        importing.warn_once("\n- ".join(lines), folder)
    return replace(scenario, model_advice=tuple(advice)), differences


def document_of(source: PathLike) -> tuple[YamlFile, Path]:
    """What the file says, and the folder that its paths start from."""
    try:
        file = _find(os.fspath(source))
    except OSError as error:
        raise InputError(f"{source}: cannot be read: {error.strerror}.") from None
    return read(file, file.name if file.parent == BUNDLED else str(file)), file.parent.resolve()


def from_data(data: Mapping[str, Any], folder: PathLike | None = None) -> Scenario:
    """Check a scenario that is given as a mapping.

    Args:
        data: The keys that a scenario file would have.
        folder: Where its paths start from. By default, the current folder.
    """
    return Scenario.of(data, Path(folder or ".").resolve())


def restore(data: Mapping[str, Any], folder: PathLike) -> Scenario:
    """Rebuild the scenario of a stored run, from the `data` and `folder` that the run holds."""
    return Scenario.of(data, folder_now(folder), new=False)


def folder_now(folder: PathLike) -> Path:
    """A run's folder. If it is in the package, that may have been moved or reinstalled since."""
    # This class reads either separator.
    return BUNDLED if PureWindowsPath(folder).parts[-3:] == BUNDLED.parts[-3:] else Path(folder)


def bundled() -> list[BundledScenario]:
    """List the scenarios that come with Folkmoot."""
    trees = {name: read(file, file.name).tree for name, file in bundled_files().items()}
    return [
        BundledScenario(name, language_of(tree["topic"]), str(tree["description"]))
        for name, tree in trees.items()
    ]


def starter(language: str = "en") -> str:
    """Give the text of a commented scenario file to begin from.

    Args:
        language: `en` or `zh`.
    """
    if language not in LANGUAGES:
        raise InputError(f'there is no starter in "{language}". {suggest(language, LANGUAGES)}')
    return (BUNDLED.parent / "starters" / f"{language}.yaml").read_text(encoding="utf-8")


def _find(source: str) -> Path:
    # Path.expanduser raises for a user that does not exist; this leaves a file that is not found.
    path = Path(os.path.expanduser(source))  # noqa: PTH111
    names = bundled_files()
    if source and path.is_dir():
        # A folder of notes that happens to be called "meeting" does not hide the bundled one.
        files = _files_in(path)
        return names[source] if not files and source in names else _only(files, source)
    if source and path.exists():
        return path
    if source in names:
        return names[source]
    beside = [str(file) for file in _files_in(path.parent)] if path.parent.is_dir() else []
    if near := get_close_matches(source, [*beside, *names], n=1):
        hint = f'Did you mean "{near[0]}"?'
    else:
        hint = f"Give a file, a folder, or one of: {', '.join(names)}."
    raise InputError(f'there is no scenario "{source}". {hint}')


def _files_in(folder: Path) -> list[Path]:
    return sorted(
        file
        for file in folder.iterdir()
        if file.suffix.lower() in SUFFIXES and not file.name.startswith(".") and file.is_file()
    )


def _only(files: list[Path], folder: str) -> Path:
    by_name = {file.name.lower(): file for file in files}
    if usual := next((by_name[name] for name in _USUAL if name in by_name), None):
        return usual
    if not files:
        raise InputError(f"{folder}: this folder holds no YAML or JSON file. Add scenario.yaml.")
    if len(files) > 1:
        listed = ", ".join(file.name for file in files[:10])
        raise InputError(
            f"{folder}: this folder holds several files that could be the scenario ({listed}). "
            "Name one, or call it scenario.yaml."
        )
    return files[0]
