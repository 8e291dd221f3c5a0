"""Finds what `--task` names: a config under `--tasks_dir`, or else a bundled scenario."""

from fnmatch import fnmatchcase
from pathlib import Path

from folkmoot.core.errors import InputError, suggest

_BUNDLED = {
    "simulation/nlp_classroom_*": "classroom",
    "simulation/prisoner_dilemma": "prisoners-dilemma",
    "simulation/pokemon": "town",
    "simulation/sde_team/*": "software-team",
    "tasksolving/brainstorming": "brainstorm",
    "tasksolving/humaneval": "software-team",
    "tasksolving/humaneval/*": "software-team",
    "tasksolving/mgsm/*": "maths",
    "tasksolving/gsm8k": "maths",
    "tasksolving/tool_using/24point": "24-game",
}


def task_named(task: str, folder: Path | None) -> Path | str:
    """The config in `folder` or, with no folder, the name of the task's bundled counterpart."""
    name = task.replace("\\", "/").strip("/")
    if folder is None:
        for pattern, ours in _BUNDLED.items():
            if fnmatchcase(name, pattern):
                return ours
        raise InputError(
            f'Folkmoot has no counterpart of the task "{task}". Pass --tasks_dir with the '
            f"folder that holds {name}/config.yaml, or use one of: {', '.join(_BUNDLED)}."
        )
    folder = folder.expanduser()
    if not (file := folder / name / "config.yaml").is_file():
        patterns = ("*/" * depth + "config.yaml" for depth in (1, 2, 3))
        found = sorted(each.parent for pattern in patterns for each in folder.glob(pattern))
        known = [each.relative_to(folder).as_posix() for each in found]
        hint = suggest(name, known) if known else "Check --tasks_dir."
        raise InputError(f"there is no {file}. {hint}")
    return file
