"""A benchmark's rows, in the shapes that AgentVerse reads and writes."""

import json
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from folkmoot.core.decoding import decoded
from folkmoot.core.errors import InputError
from folkmoot.core.events import Event, Message, Note

_FIELDS = {
    "prompt": ("test",),
    "question": ("answer_number", "answer"),
    "inputs": ("targets",),
    "concepts": (),
    "input": ("answer", "label"),
}
"""Each data set's input, and where its label may be."""
_MODULES = {"recruit": "Role Assigner", "decide": "Decision Maker", "execute": "Executor"}
_TEAMS_OWN = {"roles": "recruit", "tests": "execute", "scores": "evaluate", "passed": "evaluate"}


class TaskRow(NamedTuple):
    input: Any
    label: Any


def rows_in(file: Path) -> list[TaskRow]:
    try:
        lines = decoded(file.read_bytes()).split("\n")
    except OSError as error:
        raise InputError(f"{file} cannot be read: {error.strerror}.") from None
    except UnicodeDecodeError:
        raise InputError(f"{file} is not text in a known encoding. Save it as UTF-8.") from None
    rows = [_row(line, f"{file}:{at}") for at, line in enumerate(lines, 1) if line.strip()]
    if not rows:
        raise InputError(f"{file} has no rows. Write one JSON object on each line.")
    return rows


def _row(line: str, place: str) -> TaskRow:
    try:
        record = json.loads(line)
    except (ValueError, RecursionError):
        record = None
    if not isinstance(record, dict):
        raise InputError(f"{place}: this is not a JSON object. Write one on each line.")
    if not (key := next((key for key in _FIELDS if str(record.get(key) or "").strip()), "")):
        raise InputError(
            f"{place}: the row has no task. Put it under one of: {', '.join(_FIELDS)}."
        )
    label = next((record[name] for name in _FIELDS[key] if record.get(name) is not None), None)
    if key == "inputs" and isinstance(label, list):
        label = label[0] if label else None
    elif key == "question" and isinstance(label, str):
        label = label.rpartition("#### ")[2]
    return TaskRow(record[key], label)


def logs_of(events: Sequence[Event]) -> Iterator[dict[str, str]]:
    """Five entries a round, of an imported config or a bundled team. Any other talk is one."""
    said: dict[str, list[Message]] = {}
    rounds = 0
    for event in events:
        if isinstance(event, Message):
            said.setdefault(_stage(event), []).append(event)
        elif isinstance(event, Note) and isinstance(event.data, dict) and "accepted" in event.data:
            yield from _round(said, event.text)
            said, rounds = {}, rounds + 1
    if said and not rounds:
        yield from _round(said, "Nothing was evaluated.")


def _round(said: dict[str, list[Message]], outcome: str) -> Iterator[dict[str, str]]:
    said = said | {"decide": said.get("decide", [])[-1:]}
    texts = {stage: "\n".join(each.content for each in own) for stage, own in said.items()}
    for stage, module in _MODULES.items():
        yield {"module": module, "content": texts.get(stage, "")}
    yield {"agent": "evaluator", "content": texts.get("evaluate", "")}
    yield {"agent": "system", "content": outcome}


def _stage(message: Message) -> str:
    own = (stage for key, stage in _TEAMS_OWN.items() if key in message.metadata)
    stage: str = message.metadata.get("stage") or next(own, "")
    return stage or ("decide" if message.origin == "seat" and not message.metadata else "")


def holds_rows(file: Path, rows: Sequence[TaskRow]) -> bool:
    """Whether the results so far, if there are any, are of these rows."""
    lines = filter(bytes.strip, file.read_bytes().split(b"\n")) if file.exists() else ()
    try:
        pairs = zip(lines, rows, strict=False)
        return all(json.loads(line)["input"] == row.input for line, row in pairs)
    except (ValueError, TypeError, KeyError):
        return False


def rows_done(file: Path) -> int:
    """How many rows the file holds, once any line that a kill left unfinished is taken off."""
    if not file.exists():
        return 0
    whole, newline, last = file.read_bytes().rpartition(b"\n")
    done = sum(bool(line.strip()) for line in whole.split(b"\n"))
    if last:
        with file.open("r+b") as results:
            try:
                json.loads(last)
            except ValueError:
                results.truncate(len(whole + newline))
            else:
                results.seek(0, 2)
                results.write(b"\n")
                done += 1
    return done
