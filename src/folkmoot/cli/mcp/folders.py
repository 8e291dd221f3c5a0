"""Keeps the files that a caller names within the folders that the server's owner allowed."""

import os
from collections.abc import Sequence
from pathlib import Path

from folkmoot.core.errors import InputError
from folkmoot.core.named_files import located, named_in
from folkmoot.core.privacy import Place, is_hidden
from folkmoot.core.tool import ToolError

_MOST_NAMED = 10


class AllowedFolders:
    def __init__(self, folders: Sequence[Path]) -> None:
        self.folders = [_real(located(str(folder), Path.cwd())) for folder in folders]
        for folder in self.folders:
            if not folder.is_dir():
                raise InputError(f'--allow-folder: there is no folder "{folder}". Check the path.')

    def paths_of(self, names: Sequence[str]) -> list[str]:
        """Absolute paths for `documents`. Raises InputError unless each may be read, and can be."""
        paths = [str(self._found(name)) for name in names]
        if paths:
            _require_readable(paths)
        return paths

    def _found(self, name: str) -> Path:
        places = [] if "\0" in name else [_real(located(name, each)) for each in self.folders]
        # Before anything is looked for, so that the error tells nothing of what is outside.
        if not (inside := [place for place in places if self._holds(place)]):
            listed = ", ".join(map(str, self.folders))
            raise InputError(
                f'"{name:.200}" is hidden, or is outside the folders that this server may read: '
                f"{listed}. Ask its owner to add a folder with --allow-folder."
            )
        path = next(filter(os.path.exists, inside), None)
        if path is None:
            raise InputError(f'there is no file or folder "{name:.200}". Patterns are not taken.')
        kinds = [each.kind for each in named_in({"documents": str(path)})]
        if kinds != ["documents"] or located(str(path), Path()) != path:
            raise InputError(f'"{name:.200}" would be read as code or as another path. Rename it.')
        if path.is_dir():
            self._refuse_links_in(path)
        return path

    def _holds(self, path: Path) -> bool:
        return any(
            path.is_relative_to(folder) and not any(map(is_hidden, path.relative_to(folder).parts))
            for folder in self.folders
        )

    def _refuse_links_in(self, folder: Path) -> None:
        from folkmoot.tools.documents.listing import list_files

        try:
            files = list_files([Place(folder)]).files
        except ToolError as error:
            raise InputError(str(error)) from None
        for file in files:
            if not self._holds(_real(Path(file))):
                raise InputError(
                    f'"{file}" is a link to a file that this server may not read. Name the other '
                    "files one by one."
                )


def _real(path: Path) -> Path:
    """Unlike `resolve`, this does not raise for links that form a loop."""
    return Path(os.path.realpath(path))


def _require_readable(paths: Sequence[str]) -> None:
    from folkmoot.tools.documents.inspection import inspect_documents

    reports = inspect_documents(paths)
    refused = [
        f"{report.name} {report.problem}"
        for report in reports
        if report.kind == "unreadable" or (not report.characters and str(report.path) in paths)
    ]
    if refused:
        raise InputError("\n".join([*refused[:_MOST_NAMED], "Name only files that can be read."]))
    for path in paths:
        if not any(each.characters and each.path.is_relative_to(path) for each in reports):
            raise InputError(f'there is no document in "{path}". Check the name, or leave it out.')
