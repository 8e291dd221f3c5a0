"""A set of documents, as a scenario file or a caller writes it."""

import os
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Annotated, Any

from annotated_types import Ge, Le

from folkmoot.core.errors import InputError
from folkmoot.core.options import Options, Text, parse

WHOLE_TOKENS = 8000


@dataclass(frozen=True)
class DocumentOptions(Options):
    """Documents that a seat can search, and how they are split."""

    paths: list[Text] = field(default_factory=list)
    """Files, folders, or patterns such as `reports/**/*.pdf`."""
    size: Annotated[int, Ge(50), Le(20_000)] = 600
    """The most characters in a passage. It is cut further if the embedding model needs that."""
    overlap: Annotated[int, Ge(0)] | None = None
    """The most characters that a passage repeats from the one before. By default, size / 8."""
    results: Annotated[int, Ge(1), Le(50)] | None = None
    """How many passages a search gives. By default, 5."""
    description: Text | None = None
    """What the model is told of the `document_search` tool."""
    retriever: Text | Callable[..., Any] | None = None
    """Your own search, `file.py:function`, from a query and a limit to a list of passages."""
    texts: dict[Text, str] = field(default_factory=dict)
    """Documents that are written here and not in files: each one's name, and its text."""
    whole: Annotated[int, Ge(0)] = WHOLE_TOKENS
    """The most tokens of short files that go into a seat's prompt whole. With 0, none do."""

    def __post_init__(self) -> None:
        object.__setattr__(self, "paths", _as_texts(self.paths))
        if not (self.paths or self.texts) and self.retriever is None:
            raise InputError('documents need "paths", "texts" or a "retriever". Give one.')
        if self.overlap is not None and self.overlap > self.size / 2:
            raise InputError(
                f'"overlap" can be half of "size", {self.size // 2}, at most.', "overlap"
            )


def read_entry(entry: object) -> DocumentOptions:
    """From options, their mapping, a path, a list of paths or a retriever."""
    if isinstance(entry, Mapping):
        entry = {**entry, "paths": _as_texts(entry.get("paths", []))}
    elif isinstance(entry, str | os.PathLike | list | tuple):
        entry = {"paths": _as_texts(entry)}
    elif callable(entry):
        entry = {"retriever": entry}
    elif not isinstance(entry, DocumentOptions):
        raise InputError(f"documents must be paths, a mapping or a function, not {entry!r:.60}.")
    options = parse(DocumentOptions, entry)
    if isinstance(options.retriever, str):
        raise InputError(
            '"retriever" can be named only in a scenario file. Pass the function.', "retriever"
        )
    return options


def _as_texts(paths: Any) -> Any:
    if isinstance(paths, str | os.PathLike):
        paths = [paths]
    if not isinstance(paths, list | tuple):
        return paths
    return [os.fspath(path) if isinstance(path, os.PathLike) else path for path in paths]
