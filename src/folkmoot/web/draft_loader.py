"""Turns a request's draft into a scenario that is safe to load."""

from collections.abc import Mapping
from contextlib import suppress
from copy import deepcopy
from dataclasses import replace
from pathlib import Path
from typing import Any

from folkmoot.core.codec import valid_text
from folkmoot.core.errors import InputError
from folkmoot.scenario import Scenario, load
from folkmoot.scenario.checking import checked
from folkmoot.scenario.importing import recognises
from folkmoot.scenario.overriding import with_overrides
from folkmoot.scenario.reading import YamlFile, parsed, read
from folkmoot.web.allowlist import vet, vet_model
from folkmoot.web.catalogue import Catalogue
from folkmoot.web.errors import ApiError
from folkmoot.web.schemas import Draft
from folkmoot.web.settings import Settings
from folkmoot.web.uploads import Uploads

_TEXT_NAME = "scenario.yaml"
"""What errors call a scenario that came as text."""


class DraftLoader:
    def __init__(self, settings: Settings, catalogue: Catalogue, uploads: Uploads) -> None:
        self._settings, self._catalogue, self._uploads = settings, catalogue, uploads

    def scenario(self, draft: Draft) -> Scenario:
        if draft.model is not None:
            vet_model(draft.model)
        file = None if draft.scenario is None else self._catalogue.named(draft.scenario)[0]
        upload = None if draft.upload is None else self._uploads.folder(draft.upload)
        if draft.text is not None:
            document = parsed(valid_text(draft.text).encode(), _TEXT_NAME, ".yaml")
            scenario = self._sent(document.tree, document, draft, file, upload)
        elif file is None:
            raise InputError('give "scenario", a name from /api/scenarios, or "text".')
        elif draft.seats is None and upload is None:
            scenario = load(file)
        else:
            scenario = self._sent(load(file).data, None, draft, file, upload)
        if draft.model is None and (usual := self._settings.model):
            is_edited = draft.text is not None or draft.seats is not None
            origin = (file and _keys_of(file)) if is_edited else scenario.data
            scenario = _on_model(usual, scenario, origin or {})
        if draft.vars:
            scenario = with_overrides(scenario, None, vars=draft.vars)
        return scenario.amended(
            topic=draft.topic and valid_text(draft.topic), model=draft.model, limits=draft.limits
        )

    def _sent(
        self,
        written: Any,
        document: YamlFile | None,
        draft: Draft,
        file: Path | None,
        upload: Path | None,
    ) -> Scenario:
        origin = None if file is None else _keys_of(file) if document else checked(written)[0]
        if draft.seats is not None and isinstance(written, Mapping):
            # Conditions may name seats that are gone, and a run uses none of them.
            kept = {key: value for key, value in written.items() if key != "conditions"}
            written, document = kept | {"agents": draft.seats}, None
        try:
            data, keys = checked(written)
            self._count(sum(seat.size for seat in keys.agents))
            names_uploads = vet(data, origin, upload)
        except InputError as error:
            raise (document.blame_shape(error) if document else error) from None
        if upload and not names_uploads and any(upload.iterdir()):
            vet(whole := {"documents": "."}, None, upload)
            shared = data.get("documents") or []
            data["documents"] = [*(shared if isinstance(shared, list) else [shared])]
            data["documents"].append(whole["documents"])
        folder = file.parent if file else upload or self._uploads.nowhere()
        scenario = Scenario.of(data, folder, document)
        # Only now are the tables of personas read.
        self._count(sum(seat.size for seat in scenario.keys.agents))
        return scenario

    def _count(self, seats: int) -> None:
        if seats > (most := self._settings.caps.seats):
            raise ApiError(413, f"That makes {seats:,} seats, and the limit over HTTP is {most:,}.")


def _on_model(model: str, scenario: Scenario, origin: Mapping[str, Any]) -> Scenario:
    """`model` replaces the default and the origin's models, but none that the visitor wrote."""
    replaced = [None, *map(_model_of, _holders(origin))]
    served = scenario.amended(model=model)
    if all(_model_of(holder) in replaced for holder in _holders(scenario.data)):
        return served
    data = deepcopy(served.data)
    for written, holder in zip(_holders(scenario.data), _holders(data), strict=True):
        if _model_of(written) not in replaced:
            holder["model"] = written["model"]
    return replace(served, data=data, keys=checked(data)[1])


def _holders(data: Mapping[str, Any]) -> list[Any]:
    """Every place that can name a chat model."""
    seats = data.get("agents", [])
    return [data, *seats, *(seat.get("memory") for seat in seats)]


def _model_of(holder: Any) -> Any:
    return holder.get("model") if isinstance(holder, Mapping) else None


def _keys_of(file: Path) -> dict[str, Any] | None:
    """A file with a mistake in it vouches for nothing."""
    with suppress(InputError):
        tree = read(file, file.name).tree
        return checked(load(file).data if recognises(tree) else tree)[0]
    return None
