"""The output folder: what it was made from, and the results that it holds so far."""

import hashlib
import json
import secrets
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from pathlib import Path
from typing import Any

import msgspec
from filelock import FileLock, Timeout

from folkmoot.bench.plan import BenchPlan
from folkmoot.bench.results import ArmResult
from folkmoot.bench.row_scenarios import for_row
from folkmoot.core.codec import encode
from folkmoot.core.errors import InputError, RunError
from folkmoot.core.files import append_whole, write_whole
from folkmoot.models.factory import default_name
from folkmoot.report.text import safe_json
from folkmoot.scenario import Scenario
from folkmoot.scenario.inputs import python_files, readable_files
from folkmoot.store import RunStore

FORMAT = 1
"""Of all the folder's files. A field may be added without raising it, if it has a default."""
MANIFEST, RESULTS = "bench.json", "results.jsonl"
SUMMARY, REPORT, OBSERVATIONS = "summary.json", "report.html", "observations.csv"
_WRITTEN = (RESULTS, SUMMARY, REPORT, OBSERVATIONS)
_LOCK = ".lock"
OWN_FILES = (*_WRITTEN, MANIFEST, _LOCK)
_ANEW = "Name another --out, or add --overwrite to start again."
_PARTS = {
    "scenario": "the scenario",
    "model": "the model",
    "python": "its Python files",
    "documents": "its documents",
    "data": "the data",
    "fields": "--input or --target",
    "scorer": "the scorer",
    "seed": "the seed",
    "options": "how the rows' options are read",
}
_MARKING = ("scorer", "fields", "data")
"""What may differ in a rescoring, if the tasks are still the same."""
_RESCORE = " To mark the same answers again, add --rescore."


class _Version(msgspec.Struct):
    format: int


class _Manifest(_Version):
    id: str
    seconds: float
    fingerprint: dict[str, str]


class Folder:
    def __init__(
        self, path: Path, plan: BenchPlan, *, overwrite: bool, rescoring: bool = False
    ) -> None:
        self.path, self._fingerprint = path, _fingerprint(plan)
        self._rescoring, self._next = rescoring, self._fingerprint
        self.rescored = False
        """Every result has been marked by the plan's scorer."""
        held = None if overwrite else self._held()
        if held and rescoring:
            self._fingerprint = held.fingerprint
        self.id = held.id if held else f"b{secrets.token_hex(3)}"
        self.seconds = held.seconds if held else 0.0
        """How long the bench had been going before this command."""
        with self._writing():
            for name in () if held else _WRITTEN:
                (path / name).unlink(missing_ok=True)
        self.note_time(0)

    def results(self) -> list[ArmResult]:
        return results_in(self.path)

    def settle(self) -> None:
        """Once rescored results have been written, name the scorer that they now come from."""
        if self.rescored:
            self._fingerprint = self._next
            self.note_time(0)

    def require_runs(self, store: RunStore) -> None:
        """Measures are read from the runs each time, and without those would be written over."""
        if (self.path / OBSERVATIONS).exists():
            lost = next((each.run for each in self.results() if not store.length(each.run)), None)
            if lost:
                raise InputError(
                    f"the measures in {self.path} come from run {lost}, which is not in "
                    f"{store.name}. Set FOLKMOOT_HOME as it was then. {_ANEW}"
                )

    def add(self, results: Iterable[ArmResult]) -> None:
        with self._writing():
            append_whole(self.path / RESULTS, _lines(results).encode())

    def keep_only(self, results: Iterable[ArmResult]) -> None:
        self.write(RESULTS, _lines(results))

    def note_time(self, more: float) -> None:
        held = _Manifest(FORMAT, self.id, round(self.seconds + more, 3), self._fingerprint)
        self.write(MANIFEST, json.dumps(msgspec.to_builtins(held), indent=2) + "\n")

    def write(self, name: str, text: str) -> None:
        with self._writing():
            write_whole(self.path / name, text.encode())

    def _held(self) -> _Manifest | None:
        try:
            stored = (self.path / MANIFEST).read_bytes()
            if (version := msgspec.json.decode(stored, type=_Version).format) > FORMAT:
                raise InputError(
                    f"{self.path} is in format {version}, and this Folkmoot reads up to {FORMAT}. "
                    "Upgrade Folkmoot, or name another --out."
                )
            held = msgspec.json.decode(stored, type=_Manifest)
        except (OSError, msgspec.DecodeError, UnicodeDecodeError):
            # Even a bench.json may be someone else's file, such as the scenario.
            names = (*_WRITTEN, MANIFEST)
            if there := next((name for name in names if (self.path / name).exists()), None):
                raise InputError(
                    f"{self.path} holds a {there} that no bench is known to have written. {_ANEW}"
                ) from None
            return None
        then, now = held.fingerprint, self._fingerprint
        parts = [part for part in _PARTS if not (self._rescoring and part in _MARKING)]
        changed = [_PARTS[part] for part in parts if then.get(part) != now.get(part)]
        if changed and self.results():
            raise InputError(
                f"{self.path} holds the results of a different bench. Changed since then: "
                f"{', '.join(changed)}. {_ANEW}{_RESCORE if changed == ['the scorer'] else ''}"
            )
        # With no result yet there is nothing to mix with, as after a misspelt model.
        return None if changed else held

    @contextmanager
    def _writing(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise RunError(f"{self.path} cannot be written to: {error.strerror}.") from None


def results_in(path: Path) -> list[ArmResult]:
    """A line that was cut off is left out, and its row is read from the store again."""
    found = {}
    with suppress(FileNotFoundError, NotADirectoryError):
        for line in (path / RESULTS).read_bytes().splitlines():
            with suppress(msgspec.DecodeError, UnicodeDecodeError):
                result = msgspec.json.decode(line, type=ArmResult)
                found[result.key, result.arm, result.member] = result
    return list(found.values())


def claimed(path: Path) -> AbstractContextManager[object]:
    try:
        path.mkdir(parents=True, exist_ok=True)
        return FileLock(path / _LOCK).acquire(timeout=0)
    except Timeout:
        raise InputError(f"another bench is writing to {path}. Wait for it, or stop it.") from None
    except OSError as error:
        raise InputError(f"--out needs a folder to write in. {path}: {error.strerror}.") from None


def _fingerprint(plan: BenchPlan) -> dict[str, str]:
    """What a result depends on. More rows, repeats, baselines or budget change none."""
    scenarios, options = plan.scenarios.values(), plan.options
    scorer = plan.scorer and [plan.scorer.name, plan.scorer.criteria]
    parts = {
        "scenario": [[name, _essence(plan, each)] for name, each in plan.scenarios.items()],
        "model": [each.data.get("model") or default_name() for each in scenarios],
        "python": [_contents(python_files(s.data, s.folder)) for s in scenarios],
        "documents": [_contents(readable_files(s.data, s.folder)) for s in scenarios],
        "data": [row.fields for row in plan.data.rows],
        "fields": [plan.data.input, plan.data.target],
        "scorer": [scorer, options.judge, _contents(python_files(options.scorer, Path.cwd()))],
        "seed": plan.seed,
    }
    if any(row.labels for row in plan.data.rows) or options.first_option is not None:
        parts["options"] = [options.first_option, [row.options for row in plan.data.rows]]
    return {
        part: hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:16]
        for part, value in parts.items()
    }


def _essence(plan: BenchPlan, scenario: Scenario) -> dict[str, Any]:
    data = scenario.data
    if plan.options.data and scenario.keys.based_on:
        fitted = for_row(scenario, plan.data, plan.data.rows[0]).data
        data = data | {key: fitted[key] for key in ("agents", "protocol", "rules") if key in fitted}
    limits = {k: v for k, v in (data.get("limits") or {}).items() if k != "concurrency"}
    return {k: v for k, v in data.items() if k not in ("description", "based_on", "model")} | {
        "limits": limits
    }


def _contents(files: Iterable[Path]) -> list[str]:
    try:
        return sorted(hashlib.sha256(file.read_bytes()).hexdigest() for file in files)
    except OSError as error:
        raise InputError(f"{error.filename} cannot be read: {error.strerror}.") from None


def _lines(results: Iterable[ArmResult]) -> str:
    return "".join(f"{safe_json(encode(result))}\n" for result in results)
