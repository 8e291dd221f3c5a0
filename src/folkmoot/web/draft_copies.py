"""A stored run as a new draft, and a draft as files to keep."""

import io
import zipfile
from pathlib import Path
from typing import Any

from folkmoot.core.events import Setup, Start
from folkmoot.core.named_files import mentioned_in
from folkmoot.protocols import PROTOCOLS
from folkmoot.scenario.converting import as_yaml
from folkmoot.scenario.inputs import input_files, readable_files
from folkmoot.scenario.rewriting import keys_in, rewritten
from folkmoot.scenario.scenario import amended_data
from folkmoot.scenario.sources import folder_now
from folkmoot.web.draft_loader import Vetted
from folkmoot.web.errors import ApiError
from folkmoot.web.schemas import Draft
from folkmoot.web.upload_paths import as_list, by_name
from folkmoot.web.uploads import Uploads


def draft_of_run(start: Start, setup: Setup | None, uploads: Uploads) -> Draft:
    """With its own copy of the run's uploads. A Python program's run gives only its outline."""
    if setup is None:
        protocol = {"protocol": start.protocol} if start.protocol in PROTOCOLS else {}
        seats = [{"name": name} for name in start.agents]
        return Draft(text=_text({"topic": start.topic, "agents": seats, **protocol}))
    data, folder = setup.scenario, folder_now(setup.folder)
    models = (each.at(folder) for each in mentioned_in(data, "model"))
    files = [f for f in {*readable_files(data, folder), *models} if uploads.holding(f) == f.parent]
    for old in {file.parent for file in files} | {*filter(None, [uploads.holding(folder)])}:
        data = by_name(data, old)
    upload = uploads.create(filter(Path.is_file, files)) if files else None
    return Draft(text=_text(data), upload=upload, run=start.run)


def as_download(draft: Draft, vetted: Vetted, most_bytes: int) -> tuple[str, bytes]:
    """The suffix and the bytes of a file that `folkmoot run` takes, or of a zip that holds one."""
    text = draft.text or _text(vetted.as_written())
    data, shared = keys_in(text), vetted.with_files()[1]
    if shared:
        data["documents"] = [*as_list(data.get("documents")), *shared]
    topic, limits = draft.topic, draft.limits
    text = rewritten(text, amended_data(data, topic, draft.model, limits)[0])
    folder = vetted.folder.resolve()
    inputs = (file.resolve() for file in input_files(vetted.data, vetted.folder))
    files = {f.relative_to(folder).as_posix(): f for f in inputs if f.is_relative_to(folder)}
    if vetted.upload:
        files = {name: f for name, f in files.items() if not f.is_relative_to(vetted.upload)}
        files |= {name: vetted.upload / name for name in vetted.files}
    if not (files := {name: file for name, file in files.items() if file.is_file()}):
        return ".yaml", text.encode()
    if sum(file.stat().st_size for file in files.values()) > most_bytes:
        raise ApiError(413, f"Its files are over {most_bytes:,} bytes. Copy the YAML instead.")
    with zipfile.ZipFile(packed := io.BytesIO(), "w", strict_timestamps=False) as archive:
        archive.writestr("scenario.yaml" if "scenario.yaml" not in files else "run.yaml", text)
        for name, file in files.items():
            archive.write(file, name)
    return ".zip", packed.getvalue()


def _text(data: dict[str, Any]) -> str:
    return as_yaml(data, []).lstrip()
