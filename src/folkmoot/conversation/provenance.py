"""Holds a scenario's files against a run's log, so that no run goes on under other rules unseen."""

import copy
import os
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any

from folkmoot.core.errors import FilesChangedError, InputError
from folkmoot.core.events import End, Event, Setup
from folkmoot.core.named_files import Named, named_in
from folkmoot.core.python_source import with_imports
from folkmoot.log.queries import latest_recap
from folkmoot.scenario import Scenario
from folkmoot.scenario.fingerprints import fingerprints, name_of
from folkmoot.scenario.overriding import Overrides, with_overrides
from folkmoot.scenario.relocation import (
    moved,
    relocated,
    require_files,
    uploads_beside,
    without_missing,
)
from folkmoot.scenario.sources import BUNDLED, PathLike, folder_now
from folkmoot.store import RunStore
from folkmoot.store.file_history import FileHistory

Changes = dict[str, str]
"""For a file's name: `edited`, `added` or `removed`."""


class Provenance:
    """A scenario, and the files that it named when it was loaded."""

    def __init__(
        self, scenario: Scenario, store: RunStore | None, outputs: Iterable[PathLike]
    ) -> None:
        self.scenario, self._store = scenario, store.path.resolve() if store else None
        self.outputs = [Path(path).expanduser().resolve() for path in outputs]

    @cached_property
    def files(self) -> dict[str, str]:
        return fingerprints(self.scenario.data, self.scenario.folder, self._store)

    def again(self, *, code: bool = True) -> "Provenance":
        """With the files as they are now; but without `code`, the Python stays as it was loaded."""
        made = copy.copy(self)
        made.files = fingerprints(self.scenario.data, self.scenario.folder, self._store)
        if not code:
            made.files |= {name: held for name, held in self.files.items() if name.endswith(".py")}
        return made

    def setup(self, events: Sequence[Event], protocol: object) -> list[Setup]:
        """The scenario as an event, unless the log already ends with the same one."""
        setups, scenario = setups_in(events), self.scenario
        made, recorded = Setup(scenario=scenario.data, folder=str(scenario.folder)), held_by(setups)
        ignored = self._ignored(events)
        files = {name: digest for name, digest in self.files.items() if name not in ignored}
        then = (recorded.files, set(recorded.ignored)) if recorded else ({}, set())
        if not setups or (then != (files, ignored) and (files or then[0] or self._has_documents)):
            revision = getattr(protocol, "revision", 1)
            return [replace(made, files=files, ignored=tuple(sorted(ignored)), revision=revision)]
        same = setups[-1].scenario == made.scenario and not self.moved_from(events)
        return [] if same else [made]

    def moved_from(self, events: Sequence[Event]) -> Path | None:
        old = next((folder_now(each.folder) for each in setups_in(events)[-1:]), None)
        return None if old in (self.scenario.folder, BUNDLED) else old

    def changes(
        self, recorded: Setup | None, events: Sequence[Event], history: FileHistory
    ) -> Changes:
        """What has happened to the files since `recorded`, apart from the run's own doing."""
        if recorded is None:
            return {}
        data, folder = self.scenario.data, self.scenario.folder
        recorded = uploads_beside(recorded, self._store) if self._store else recorded
        recorded = moved(recorded, folder_now(recorded.folder), folder)
        then, now = recorded.files or {}, self.files
        changes = {name: "edited" for name in then if now.get(name, then[name]) != then[name]}
        added, removed = now.keys() - then.keys(), then.keys() - now.keys()
        if (named := named_in(recorded.scenario)) != named_in(data):
            # Files that an override has brought in, or left out, are what the user asked for.
            before = fingerprints(recorded.scenario, folder, self._store).keys()
            added &= before
            asked = self.scenario.settings or self.scenario.file
            removed = set() if asked and set(named) - set(named_in(data)) else removed - before
        changes |= dict.fromkeys(added, "added") | dict.fromkeys(removed, "removed")
        if changes:
            for name in self._ignored(events) | self._written(changes, history):
                changes.pop(name, None)
        return changes

    def protocol_files(self) -> set[str]:
        """Those of the user's own protocol, whose changes a raised `revision` announces."""
        protocol, folder = self.scenario.data.get("protocol"), self.scenario.folder
        kind = protocol.get("type") if isinstance(protocol, dict) else protocol
        return self._code(named_in({"protocol": kind}), folder)

    @property
    def _has_documents(self) -> bool:
        named, folder = named_in(self.scenario.data), self.scenario.folder
        return any(n.kind == "documents" and BUNDLED not in n.at(folder).parents for n in named)

    def _code(self, named: Iterable[Named], folder: Path) -> set[str]:
        code = (each.at(folder) for each in named if each.kind in ("code", "script"))
        return {name for each in code for path in with_imports(each) for name in self._names(path)}

    def _names(self, path: Path) -> tuple[str, str]:
        """A file is on the record by its full path only if the scenario gives that."""
        return name_of(path, self.scenario.folder), path.as_posix()

    def _ignored(self, events: Sequence[Event]) -> set[str]:
        """The scenario's own file, which the run holds, and what its commands have written."""
        scenario, ignored = self.scenario, set[str]()
        if recorded := held_by(setups_in(events)):
            ignored.update(recorded.ignored)
        named = (each for each in named_in(scenario.data) if each.kind == "documents")
        for each in named:
            place = each.at(scenario.folder)
            root = next(up for up in (place, *place.parents) if os.path.exists(up))  # noqa: PTH110
            for path in (*self.outputs, *filter(None, [scenario.file])):
                if root in path.parents:
                    ignored.add(self._names(path)[not each.depends_on(scenario.folder)])
        return ignored

    def _written(self, changes: Changes, history: FileHistory) -> set[str]:
        """Documents that lie in the workspace, and that its tools have changed. Never code."""
        folder, written = self.scenario.folder, set[str]()
        unknown = any(checkpoint.gap for checkpoint in history.checkpoints)
        own = history.written()
        for name in changes:
            with suppress(ValueError):
                inner = (folder / name).resolve().relative_to(history.workspace.resolve())
                if unknown or inner.as_posix() in own:
                    written.add(name)
        return written - self._code(named_in(self.scenario.data), folder)


def stored_scenario(
    events: Sequence[Event],
    store: Path,
    folder: PathLike | None,
    overrides: Overrides | None,
    *,
    accept: bool,
    **amendments: Any,
) -> Scenario:
    """The scenario that a run holds, in the folder where that now is."""
    run = events[0].run
    if not (setups := setups_in(events)):
        raise InputError(
            f"Run {run} was made by a Python program and holds no scenario. To go on, run "
            f'that program again with store= and run_id="{run}".'
        )
    ends = [event for event in events if isinstance(event, End) and event.seq > setups[-1].seq]
    chat = latest_recap(events) is not None
    if overrides and ends and ends[-1].status == "finished" and not chat:
        raise InputError(f"Run {run} has finished. Fork it, and give the fork `overrides`.")
    given = None if folder is None else Path(folder).expanduser()
    setup = relocated(setups[-1], held_by(setups), store, given)
    setup = without_missing(setup) if accept else setup
    try:
        scenario = with_overrides(setup, overrides, **amendments)
    except InputError as error:
        if not (place := folder_now(setup.folder)).is_dir():
            require_files(run, setup.scenario, place)
        if overrides or not str(error).startswith("there is no file"):
            raise
        raise FilesChangedError(
            f"Run {run} cannot go on: {error} Put it back, name other code with --set, or, if its "
            "folder has moved, name that with --folder PATH (`folder=` in Python)."
        ) from None
    # Only now, since an override may have put something in the place of what is gone.
    require_files(run, scenario.data, scenario.folder)
    return scenario


def setups_in(events: Sequence[Event]) -> list[Setup]:
    return [event for event in events if isinstance(event, Setup)]


def held_by(setups: Iterable[Setup]) -> Setup | None:
    """The last that has fingerprints. Runs from before there were any have none."""
    return next((setup for setup in reversed([*setups]) if setup.files is not None), None)
