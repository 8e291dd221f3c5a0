"""The state of the embedded runtime and its model files, for `folkmoot doctor`."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

from folkmoot.core.finding import Finding
from folkmoot.core.model import ModelFault
from folkmoot.models.embedded.catalog import BUILT_IN, DEFAULT, EMBEDDER, Source, models_folder
from folkmoot.models.embedded.notices import size_in_words
from folkmoot.models.embedded.server import REINSTALL, thread_count


def diagnose() -> list[Finding]:
    """Whether a local model would run, and what it would download first. It contacts nothing."""
    folder = models_folder()
    try:
        own = {source.path for source in (*BUILT_IN.values(), EMBEDDER)}
        others = sorted(set(folder.rglob("*.gguf")) - own)
        files = [
            *(_built_in(name, source) for name, source in BUILT_IN.items()),
            _built_in("local embeddings", EMBEDDER),
            *(_present(f"local:{path.relative_to(folder).as_posix()}", path) for path in others),
            _room(folder),
        ]
    except OSError as error:
        files = [Finding(False, "model folder", f"{error}. Check the permissions of {folder}.")]
    return [_runtime(), *files]


def _runtime() -> Finding:
    # In a process of its own, as in a run: a build that does not suit the processor crashes.
    code = "import xllamacpp; print(xllamacpp.__version__)"
    try:
        threads = thread_count()
        trial = subprocess.run([sys.executable, "-P", "-c", code], capture_output=True, timeout=60)
    except (ModelFault, OSError, subprocess.TimeoutExpired) as error:
        return Finding(False, "llama.cpp", str(error))
    if trial.returncode:
        lines = trial.stderr.decode(errors="replace").strip().splitlines()
        cause = lines[-1] if lines else f"status {trial.returncode}"
        return Finding(False, "llama.cpp", f"xllamacpp does not load ({cause}). {REINSTALL}")
    version = trial.stdout.decode(errors="replace").strip()
    return Finding(True, "llama.cpp", f"xllamacpp {version} loads. Threads: {threads}.")


def _built_in(name: str, source: Source) -> Finding:
    if source.path.is_file():
        return _present(name, source.path)
    size = size_in_words(source.size or 0)
    return Finding(True, name, f"Not here yet. First use downloads {source.repo} ({size}).")


def _present(name: str, path: Path) -> Finding:
    with path.open("rb") as file:
        if file.read(4) != b"GGUF":
            return Finding(False, name, f"{path} is damaged. Delete it to download it again.")
    return Finding(True, name, f"{size_in_words(path.stat().st_size)} at {path}")


def _room(folder: Path) -> Finding:
    nearest = next((path for path in (folder, *folder.parents) if path.exists()), folder)
    free = shutil.disk_usage(nearest).free
    text = f"{folder} has {size_in_words(free)} free"
    if not DEFAULT.path.is_file():
        if not (nearest.is_dir() and os.access(nearest, os.W_OK)):
            return Finding(False, "model folder", f"{nearest} is not a folder you can write to.")
        if free < (DEFAULT.size or 0):
            return Finding(False, "model folder", f"{text}: too little for local. Make room.")
    return Finding(True, "model folder", f"{text}.")
