"""Gets a model's GGUF file onto this computer, by download and if need be by conversion."""

import shutil
from collections.abc import Sequence
from contextlib import AbstractContextManager, suppress
from pathlib import Path
from typing import TYPE_CHECKING

from folkmoot.core.model import ModelFault
from folkmoot.models.embedded.background import Check
from folkmoot.models.embedded.catalog import DEFAULT, SMALL, TINY, Source
from folkmoot.models.embedded.notices import ProgressBar, say, size_in_words
from folkmoot.models.environment import found_keys

if TYPE_CHECKING:
    from folkmoot.models.embedded.hub import RemoteFile

PATIENCE = 10.0
"""Seconds for the hub to answer."""
_PATIENCE_WITH_A_SPARE = 2.0
_INSTEAD = {
    SMALL: "It holds a simple conversation in English.\nFor a better one, or for Chinese,",
    TINY: "It only shows the machinery: it is too small to make sense.\nFor a real conversation,",
}


class Unavailable(ModelFault):
    """The hub did not deliver a model."""

    def __init__(self, source: Source, reason: str, *, refused: bool) -> None:
        lines = [f"Cannot download {source.name} ({source.repo}): {reason}."]
        if refused and source.size is None:
            lines.append("- Check the name. A private or gated model needs HF_TOKEN.")
        lines += [
            "- To use a mirror, set HF_ENDPOINT, for example to https://hf-mirror.com.",
            f"- To work offline, bring a GGUF file and {source.own_file}, or copy "
            f"{source.path} from a computer that has it.",
        ]
        if source.embeds:
            lines.append('- To search by keywords alone, set "embeddings: none".')
        if source is DEFAULT and (refused or SMALL.path.is_file()):
            lines.append(f"- For another model, which speaks English, pass --model {SMALL.name}.")
        if source in (DEFAULT, SMALL) and (refused or TINY.path.is_file()):
            lines.append(f"- To see the machinery with a toy model, pass --model {TINY.name}.")
        super().__init__("lasting", "\n".join(lines))
        self.reason = reason
        self.refused = refused


def obtain_or_fall_back(check: Check) -> Source:
    """Get the default model or, where it cannot be had, the best one that can. Returns which."""
    source, spares = DEFAULT, [SMALL, TINY]
    while True:
        at_hand = [spare for spare in spares if spare.path.is_file()]
        # A download that has begun shows that the hub is worth the full wait.
        hurry = at_hand and not any(source.path.parent.rglob("*.part"))
        try:
            return obtain(source, check, _PATIENCE_WITH_A_SPARE if hurry else PATIENCE)
        except Unavailable as fault:
            # A hub that is out of reach for one model is out of reach for all.
            if not (spares := spares if fault.refused else at_hand):
                raise
            name = "the default model" if source is DEFAULT else source.name
            failure = f"Cannot download {name} ({source.repo}): {fault.reason}."
        source = spares.pop(0)
        say(
            f"{failure}\nUsing {source.name} instead. {_INSTEAD[source]} set HF_ENDPOINT to a "
            "mirror or pass --model."
        )


def obtain(source: Source, check: Check, patience: float | None = None) -> Source:
    """Make `source.path` exist. When it already does, nothing is contacted."""
    try:
        if source.path.is_file():
            return source
        if source.repo is None:
            raise ModelFault(
                "lasting",
                f"There is no model file at {source.path}. Check the path or, for a file on the "
                "hub, write local:OWNER/REPO/FILE.gguf.",
            )
        if source is DEFAULT:
            for key, provider in found_keys():
                say(f"Found {key}. To use it and download nothing, pass --model {provider}:MODEL.")
        _fetch(source, source.repo, check, patience or PATIENCE)
    except OSError as error:
        raise ModelFault(
            "lasting",
            f"Cannot use {source.path}: {error.strerror or error}. Check the folder's "
            f"permissions and free space, or {source.own_file}.",
        ) from None
    return source


def _fetch(source: Source, repo: str, check: Check, patience: float) -> None:
    from folkmoot.models.embedded import hub

    try:
        files = hub.look_up(repo, source.files, patience)
        with _alone(source.path, check):
            # Another process may have done the work while this one waited.
            if source.path.is_file():
                return
            if source.converted:
                checkpoint = source.path.with_suffix(".checkpoint")
                checkpoint.mkdir(exist_ok=True)
                _download(source, [(file, checkpoint / file.name) for file in files], check)
                _convert(source, checkpoint, check)
            else:
                _download(source, [(files[0], source.path)], check)
    except hub.HubError as error:
        raise Unavailable(source, str(error), refused=error.refused) from None


def _alone(path: Path, check: Check) -> AbstractContextManager[object]:
    """Take the lock on `path`. The system frees it when a process dies."""
    from filelock import FileLock, Timeout

    path.parent.mkdir(parents=True, exist_ok=True)
    lock = FileLock(path.with_name(f"{path.name}.lock"))
    told = False
    while True:
        check()
        with suppress(Timeout):
            return lock.acquire(timeout=0.5)
        if not told:
            say(f"Waiting for another download of {path.name}.")
        told = True


def _download(source: Source, files: "Sequence[tuple[RemoteFile, Path]]", check: Check) -> None:
    from folkmoot.models.embedded import hub

    wanted = [(file, target) for file, target in files if not target.is_file()]
    if not wanted:
        return
    total = sum(file.size for file, _ in wanted)
    needed = total - sum(hub.bytes_at_hand(file, target) for file, target in wanted)
    folder = source.path.parent
    if (free := shutil.disk_usage(folder).free) < needed:
        raise ModelFault(
            "lasting",
            f"{source.name} needs {size_in_words(needed)}, and {folder} has "
            f"{size_in_words(free)} free. Make room, or {source.own_file}.",
        )
    say(f"Downloading {source.repo} ({size_in_words(total)}) from {hub.host()} to {folder}")
    if source.embeds:
        say('It lets seats search by meaning. To do without it, set "embeddings: none".')
    bar, finished = ProgressBar(total), 0

    def progress(done: int) -> None:
        check()
        bar.show(finished + done)

    try:
        for file, target in wanted:
            hub.download(file, target, progress)
            finished += file.size
    finally:
        bar.close()


def _convert(source: Source, checkpoint: Path, check: Check) -> None:
    from folkmoot.models.embedded.convert import convert

    say("Converting it for llama.cpp. This happens once.")
    part = source.path.with_name(f"{source.path.name}.part")
    try:
        convert(checkpoint, part, check, source.precision)
        part.replace(source.path)
    except (ValueError, KeyError, TypeError) as error:
        shutil.rmtree(checkpoint)
        raise ModelFault(
            "lasting",
            f"The download of {source.repo} cannot be converted ({error!r:.120}), and has been "
            "deleted. Run again; if HF_ENDPOINT names a mirror, try another.",
        ) from None
    finally:
        part.unlink(missing_ok=True)
    shutil.rmtree(checkpoint)
