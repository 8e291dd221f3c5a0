"""Decides whether a stored run may go on as things now are, and what the record must say of it."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

from folkmoot.core.errors import HOW_TO_ACCEPT, FilesChangedError
from folkmoot.core.events import End, Event, Note, Record, ToolResult
from folkmoot.engine.protocol_task import Procedure
from folkmoot.engine.run import Run
from folkmoot.log.inner_logs import flattened
from folkmoot.store.file_history import files_after
from folkmoot.store.fork_files import some_of

if TYPE_CHECKING:
    from folkmoot.conversation.provenance import Provenance

_NO_WORKSPACE = {"workspace": "missing"}


def review(
    provenance: "Provenance | None",
    protocol: Procedure,
    events: Sequence[Event],
    run: Run,
    *,
    accept: bool,
) -> list[Event]:
    """What to add to `events` before going on from them. `run` is the one whose files they had.

    Raises FilesChangedError for changes that are not accepted.
    """
    notes: list[Event] = []
    if _has_lost_workspace(events, run):
        lost = f"The run's workspace, {run.checkpoints.history.workspace}, is missing."
        if not accept:
            way = f"add {HOW_TO_ACCEPT}" if provenance else "make an empty one"
            raise FilesChangedError(
                f"{lost} Put it back; a store moves together with the folders beside it. To go on "
                f"without its files, {way}."
            )
        notes.append(warning(f"{lost} The run goes on without its files.", _NO_WORKSPACE))
    if provenance is None:
        return notes
    from folkmoot.conversation.provenance import held_by, setups_in

    recorded, revision = held_by(setups_in(events)), getattr(protocol, "revision", 1)
    if changes := provenance.changes(recorded, events, run.checkpoints.history):
        revised = recorded and revision > recorded.revision
        unannounced = changes.keys() - (provenance.protocol_files() if revised else set())
        if unannounced and not accept:
            raise FilesChangedError(
                f"Run {run.start.run} was made with other files: "
                f"{_listed({name: changes[name] for name in unannounced})}. Put them back, or "
                f"add {HOW_TO_ACCEPT} to go on with them and put that on the record."
            )
        text = f"From here on the run uses changed files: {_listed(changes)}."
        notes.append(warning(text, {"changed": dict(sorted(changes.items()))}))
    if old := provenance.moved_from(events):
        new = provenance.scenario.folder
        notes.append(Note(op="post", text=f"The scenario's folder was {old}, and is now {new}."))
    return [*provenance.setup(events, protocol), *notes]


def changed_since_start(provenance: "Provenance | None", run: Run) -> str:
    """For a replay: a sentence on every change to the files, accepted or not."""
    if provenance is None:
        return ""
    from folkmoot.conversation.provenance import setups_in

    events, changes = run.journal.events, dict[str, str]()
    for setup in (each for each in setups_in(events) if each.files is not None):
        changes = provenance.changes(setup, events, run.checkpoints.history) | changes
    return f"Files have changed since the run began: {_listed(changes)}." if changes else ""


def warning(text: str, data: Any = None) -> Note:
    """Like anything from outside, it leaves a paused or finished run standing where it is."""
    return Note(op="post", text=text, data=data, warning=True)


def _listed(changes: Mapping[str, str]) -> str:
    return some_of([f"{name} ({how})" for name, how in changes.items()])


def _has_lost_workspace(events: Sequence[Event], run: Run) -> bool:
    if not events or run.checkpoints.history.workspace.is_dir():
        return False
    if isinstance(last := events[-1], End) and last.status == "finished":
        return False
    for event in reversed(flattened(events)):
        if isinstance(event, Note) and event.data == _NO_WORKSPACE:
            return False
        if isinstance(event, Record | ToolResult) and (event.files or _wrote(event, run)):
            return True
    return bool(files_after(run.checkpoints.history.until(max(events[-1].seq, len(events)))))


def _wrote(event: Record | ToolResult, run: Run) -> bool:
    """Older logs do not say when there were files, but Folkmoot's own writing shows in them."""
    if isinstance(event, Record):
        return run.start.protocol == "team" and event.name.startswith("write ")
    if event.error or not event.name.endswith("write_file"):
        return False
    tools = getattr(run.cast.agents.get(event.seat), "tools", ())
    entries = tools if isinstance(tools, list | tuple) else [tools]
    return "files" in [
        e.get("use") if isinstance(e, Mapping) else getattr(e, "use", e) for e in entries
    ]
