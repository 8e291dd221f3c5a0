"""Turns a request's draft into a scenario that is safe to load."""

from collections.abc import Mapping
from contextlib import suppress
from copy import deepcopy
from pathlib import Path
from typing import Any, NamedTuple

from folkmoot.conversation.provenance import held_by, setups_in
from folkmoot.core.codec import valid_text
from folkmoot.core.errors import InputError
from folkmoot.core.events import Setup
from folkmoot.scenario import Scenario, load
from folkmoot.scenario.checking import checked
from folkmoot.scenario.importing import recognises
from folkmoot.scenario.overriding import with_overrides
from folkmoot.scenario.personas import populated
from folkmoot.scenario.question import council_for
from folkmoot.scenario.reading import YamlFile, parsed, read
from folkmoot.scenario.refitting import refitted
from folkmoot.scenario.relocation import relocated
from folkmoot.scenario.sources import folder_now
from folkmoot.store import RunStore
from folkmoot.web.allowlist import vet, vet_model
from folkmoot.web.catalogue import Catalogue
from folkmoot.web.errors import ApiError
from folkmoot.web.schemas import Draft
from folkmoot.web.served_model import by_default_on, without_models
from folkmoot.web.settings import Settings
from folkmoot.web.upload_paths import by_name, share_out
from folkmoot.web.uploads import Uploads

_TEXT_NAME = "scenario.yaml"
"""What errors call a scenario that came as text."""


class DraftOrigin(NamedTuple):
    """The file or the run that a draft was edited from. The draft may keep what that has."""

    keys: dict[str, Any] | None = None
    folder: Path | None = None


class Vetted(NamedTuple):
    """A draft's keys, found harmless. Nothing of them has been loaded."""

    data: dict[str, Any]
    folder: Path
    upload: Path | None
    files: list[str]
    """The names of the upload's."""
    document: YamlFile | None

    def with_files(self) -> tuple[dict[str, Any], list[str]]:
        """The data as a run holds it, and the uploaded files that it leaves to everyone."""
        data = deepcopy(self.data)
        return data, share_out(data, self.folder, self.upload, self.files) if self.upload else []

    def as_written(self) -> dict[str, Any]:
        """The data as a form shows it: fitted to its topic, as the run will be."""
        data = self.data
        with suppress(InputError):
            full, keys = populated(*checked(data), self.folder)
            fitted = deepcopy(refitted(full, keys, self.folder).data)
            for seat, filled, own in zip(*(d["agents"] for d in (fitted, full, data)), strict=True):
                if "personas" in own and seat.get("personas") == filled["personas"]:
                    seat["personas"] = own["personas"]
            # A run with no documents drops this, but the user may have yet to add theirs.
            data = fitted | {key: data[key] for key in data.keys() & {"evidence"}}
        return dict(by_name(data, self.upload) if self.upload else data)


class DraftLoader:
    def __init__(
        self, settings: Settings, catalogue: Catalogue, uploads: Uploads, store: RunStore
    ) -> None:
        self._settings, self._catalogue, self._uploads = settings, catalogue, uploads
        self._store = store

    def scenario(self, draft: Draft, vetted: Vetted | None = None) -> Scenario:
        """Give `vetted` if this draft has been vetted already."""
        if draft.model is not None:
            vet_model(draft.model)
        usual = self._settings.model if draft.model is None else None
        own = (draft.text, draft.seats, draft.upload, draft.question)
        if draft.scenario is not None and all(each is None for each in own):
            scenario = load(self._catalogue.named(draft.scenario)[0]).amended(model=usual)
        else:
            vetted = vetted or self.vetted(draft)
            scenario = Scenario.of(vetted.with_files()[0], vetted.folder, vetted.document)
            # Only now are the tables of personas read.
            self._count(sum(seat.size for seat in scenario.keys.agents))
            scenario = by_default_on(usual, scenario) if usual else scenario
        if draft.vars:
            scenario = with_overrides(scenario, None, vars=draft.vars)
        return scenario.amended(
            topic=draft.topic and valid_text(draft.topic), model=draft.model, limits=draft.limits
        )

    def vetted(self, draft: Draft) -> Vetted:
        upload = None if draft.upload is None else self._uploads.folder(draft.upload)
        files = [file.name for file in self._uploads.files(draft.upload)] if draft.upload else []
        written, document, origin = self._written(draft, has_files=bool(files))
        if draft.seats is not None and isinstance(written, Mapping):
            # Conditions may name seats that are gone, and a run uses none of them.
            kept = {key: value for key, value in written.items() if key != "conditions"}
            written, document = kept | {"agents": draft.seats}, None
        try:
            data, keys = checked(written)
            self._count(sum(seat.size for seat in keys.agents))
            vet(data, origin.keys, upload)
            # The files that it does not name are read too.
            vet({"documents": [*files]}, None, upload)
        except InputError as error:
            raise (document.blame_shape(error) if document else error) from None
        folder = origin.folder or upload or self._uploads.nowhere()
        return Vetted(data, folder, upload, files, document)

    def setup_of(self, run: str) -> Setup | None:
        """A stored run's scenario, with its paths as they are now."""
        setups = setups_in(self._store.events_of(run, "setup"))
        return relocated(setups[-1], held_by(setups), self._store.path, None) if setups else None

    def _written(
        self, draft: Draft, *, has_files: bool
    ) -> tuple[Any, YamlFile | None, DraftOrigin]:
        if draft.question is not None:
            if draft.text is not None or draft.scenario is not None:
                raise InputError(
                    '"question" makes its own scenario. Leave out "text" and "scenario".'
                )
            return _council(draft, has_files=has_files), None, DraftOrigin()
        file = None if draft.scenario is None else self._catalogue.named(draft.scenario)[0]
        if draft.text is not None:
            document = parsed(valid_text(draft.text).encode(), _TEXT_NAME, ".yaml")
            origin = DraftOrigin(_keys_of(file), file.parent) if file else self._of_run(draft.run)
            return document.tree, document, origin
        if file is None:
            raise InputError('give "scenario", a name from /api/scenarios, "text" or "question".')
        data = load(file).data
        offered = without_models(data) if self._settings.model else data
        return offered, None, DraftOrigin(data, file.parent)

    def _of_run(self, run: str | None) -> DraftOrigin:
        """A run that has been deleted vouches for nothing."""
        if not (setup := run and self.setup_of(run)):
            return DraftOrigin()
        folder = folder_now(setup.folder)
        return DraftOrigin(setup.scenario, None if self._uploads.holding(folder) else folder)

    def _count(self, seats: int) -> None:
        if seats > (most := self._settings.caps.seats):
            raise ApiError(413, f"That makes {seats:,} seats, and the limit over HTTP is {most:,}.")


def _council(draft: Draft, *, has_files: bool) -> dict[str, Any]:
    """The scenario of `folkmoot decide`."""
    if not (question := valid_text(draft.question or "").strip()):
        raise InputError("the question is empty. Write what is to be decided.", "topic")
    data = council_for(question, options=draft.options or ()).data
    return data | {"evidence": "required"} if has_files else data


def _keys_of(file: Path) -> dict[str, Any] | None:
    """A file with a mistake in it vouches for nothing."""
    with suppress(InputError):
        tree = read(file, file.name).tree
        return checked(load(file).data if recognises(tree) else tree)[0]
    return None
