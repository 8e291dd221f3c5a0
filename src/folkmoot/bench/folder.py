"""The output folder: what it was made from, and the results that it holds so far."""

import hashlib
import json
import secrets
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import msgspec
from filelock import FileLock, Timeout

from folkmoot.bench.plan import Plan
from folkmoot.bench.results import Result
from folkmoot.bench.sources import python_files, readable_files
from folkmoot.core.codec import encode
from folkmoot.core.errors import InputError, RunError
from folkmoot.models.opening import default_name
from folkmoot.report.text import safe_json

_MANIFEST, _RESULTS = "bench.json", "results.jsonl"
_WRITTEN = (_RESULTS, "summary.json", "report.html", "observations.csv")


class Folder:
    def __init__(self, path: Path, plan: Plan, *, overwrite: bool) -> None:
        self.path, self._fingerprint = path, fingerprint(plan)
        held = {} if overwrite else self._held()
        self.id = str(held.get("id") or f"b{secrets.token_hex(3)}")
        self.seconds = float(held.get("seconds", 0))
        """How long the bench had been going before this command."""
        for name in () if held else _WRITTEN:
            (path / name).unlink(missing_ok=True)
        self.note_time(0)

    def results(self) -> list[Result]:
        """A line that was cut off is left out, and its row is read from the store again."""
        found = []
        with suppress(FileNotFoundError):
            for line in (self.path / _RESULTS).read_bytes().splitlines():
                with suppress(msgspec.DecodeError, UnicodeDecodeError):
                    found.append(msgspec.json.decode(line, type=Result))
        return found

    def add(self, results: Iterable[Result]) -> None:
        with self._writing(), (self.path / _RESULTS).open("ab") as file:
            file.write(_lines(results).encode())

    def keep_only(self, results: Iterable[Result]) -> None:
        self.write(_RESULTS, _lines(results))

    def note_time(self, more: float) -> None:
        held = {"id": self.id, "seconds": round(self.seconds + more, 3), "of": self._fingerprint}
        self.write(_MANIFEST, json.dumps(held, indent=2) + "\n")

    def write(self, name: str, text: str) -> None:
        with self._writing():
            draft = self.path / f".{name}.new"
            draft.write_bytes(text.encode())
            draft.replace(self.path / name)

    def _held(self) -> dict[str, Any]:
        anew = "Name another --out, or add --overwrite to start again."
        try:
            held: dict[str, Any] = json.loads((self.path / _MANIFEST).read_bytes())
            then = dict(held["of"])
        except (OSError, ValueError, KeyError, TypeError):
            if there := next((name for name in _WRITTEN if (self.path / name).exists()), None):
                raise InputError(
                    f"{self.path} holds a {there}, and no {_MANIFEST} to say what it is of. {anew}"
                ) from None
            return {}
        changed = [part for part, now in self._fingerprint.items() if then.get(part) != now]
        if changed and self.results():
            raise InputError(
                f"{self.path} holds the results of a different bench. Changed since then: "
                f"{', '.join(changed)}. {anew}"
            )
        # With no result yet there is nothing to mix with, as after a misspelt model.
        return {} if changed else held

    @contextmanager
    def _writing(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise RunError(f"{self.path} cannot be written to: {error.strerror}.") from None


@contextmanager
def claimed(path: Path) -> Iterator[None]:
    try:
        path.mkdir(parents=True, exist_ok=True)
        lock = FileLock(path / ".lock")
        lock.acquire(timeout=0)
    except Timeout:
        raise InputError(f"another bench is writing to {path}. Wait for it, or stop it.") from None
    except OSError as error:
        raise InputError(f"--out needs a folder to write in. {path}: {error.strerror}.") from None
    try:
        yield
    finally:
        lock.release()


def fingerprint(plan: Plan) -> dict[str, str]:
    """What a result depends on. More rows, repeats, baselines or budget change none."""
    scenarios, wishes = plan.scenarios.values(), plan.wishes
    scorer = plan.scorer and [plan.scorer.name, plan.scorer.criteria]
    parts = {
        "the scenario": [[name, _essence(each.data)] for name, each in plan.scenarios.items()],
        "the model": [each.data.get("model") or default_name() for each in scenarios],
        "its Python files": [_contents(python_files(s.data, s.folder)) for s in scenarios],
        "its documents": [_contents(readable_files(s)) for s in scenarios],
        "the data": [row.fields for row in plan.data.rows],
        "--input or --target": [plan.data.input, plan.data.target],
        "the scorer": [scorer, wishes.judge, _contents(python_files(wishes.scorer, Path.cwd()))],
        "the seed": plan.seed,
    }
    return {
        part: hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:16]
        for part, value in parts.items()
    }


def _essence(data: dict[str, Any]) -> dict[str, Any]:
    limits = {k: v for k, v in (data.get("limits") or {}).items() if k != "concurrency"}
    return {k: v for k, v in data.items() if k not in ("description", "model")} | {"limits": limits}


def _contents(files: Iterable[Path]) -> list[str]:
    try:
        return sorted(hashlib.sha256(file.read_bytes()).hexdigest() for file in files)
    except OSError as error:
        raise InputError(f"{error.filename} cannot be read: {error.strerror}.") from None


def _lines(results: Iterable[Result]) -> str:
    return "".join(f"{safe_json(encode(result))}\n" for result in results)
