"""Loads a scenario with a caller's changes, such as `--set` flags."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from folkmoot.core.errors import InputError
from folkmoot.core.events import Setup
from folkmoot.core.model import Model
from folkmoot.models import ModelSpec
from folkmoot.scenario.checking import check_length
from folkmoot.scenario.importing import recognises
from folkmoot.scenario.overlay import Overlay, Setting, SettingsOverlay
from folkmoot.scenario.scenario import (
    Scenario,
    amended_data,
    blamed,
    check_condition_keys,
    fitted,
    model_beside,
)
from folkmoot.scenario.sources import document_of, load, restore
from folkmoot.scenario.variables import missing_from

Overrides = Mapping[str, Any] | Sequence[Setting]


def with_overrides(
    source: str | os.PathLike[str] | Scenario | Setup,
    overrides: Overrides | None,
    *,
    topic: str | None = None,
    model: str | Mapping[str, Any] | ModelSpec | Model | None = None,
    limits: Mapping[str, Any] | None = None,
    condition: Mapping[str, Any] | None = None,
    vars: Mapping[str, Any] | None = None,
) -> Scenario:
    """Load a file's, a run's or another scenario, and apply the caller's changes.

    A bench's `condition` is applied first, then `topic`, `model` and `limits`, then `overrides`.
    Only the outcome is checked, so overrides can mend a scenario that is not valid without them.
    """
    if vars is not None and not isinstance(vars, Mapping):
        raise InputError('vars are a mapping of names to values, as in {"city": "Leeds"}.')
    if vars:
        given = [Setting(f"vars.{k}", value, f'vars["{k}"]') for k, value in vars.items()]
        overrides = [*given, *settings_from(overrides or ())]
    if not overrides:
        if isinstance(source, Setup):
            source = restore(source.scenario, source.folder)
        loaded = source if isinstance(source, Scenario) else load(source)
        loaded = loaded.overridden(condition) if condition else loaded
        return loaded.amended(topic=topic, model=model, limits=limits)
    settings, document, before = settings_from(overrides), None, None
    if not isinstance(source, Scenario | Setup):
        document, folder = document_of(source)
        if recognises(document.tree) or not isinstance(document.tree, Mapping):
            source = load(source)
    if isinstance(source, Scenario):
        before, data, folder, document = source, source.data, source.folder, source._document
    elif isinstance(source, Setup):
        data, folder = source.scenario, Path(source.folder)
    elif document:
        data = document.tree
    data, amended = amended_data(Overlay(data, condition or {}).draft, topic, model, limits)
    overlay = SettingsOverlay(data, settings)
    amended += before._amended if before else ()
    # With a seat removed, the others are no longer where the file has them.
    if any(at[:1] == ("agents",) and len(at) == 2 for at in overlay.origins):
        amended += (("agents",),)
    try:
        made = restore(overlay.data, folder)
        check_length(made.data)
        check_condition_keys(made.data, made.keys)
        made = replace(made, topic_advice=before.topic_advice) if before else made
        # A run keeps the parts that it began with.
        made = made if isinstance(source, Setup) else fitted(made, before)
    except InputError as error:
        raise blamed(error, error.path, document, amended, overlay.origins) from None
    return replace(
        made,
        _document=document,
        _model=model_beside(before._model if before else None, model),
        _amended=amended,
        model_advice=before.model_advice if before else (),
        settings=overlay.origins,
    )


def with_recorded_values(source: str | os.PathLike[str], setup: Setup | None) -> Scenario:
    """A file's scenario, whose required variables have the values that a stored run gave them."""
    scenario, recorded = load(source), setup.scenario.get("vars", {}) if setup else {}
    values = {name: recorded[name] for name in missing_from(scenario.keys) if name in recorded}
    return with_overrides(scenario, None, vars=values)


def settings_from(overrides: Overrides) -> list[Setting]:
    if isinstance(overrides, Mapping):
        return [Setting(str(k), value, f'overrides["{k}"]') for k, value in overrides.items()]
    if isinstance(overrides, list | tuple) and all(isinstance(s, Setting) for s in overrides):
        return list(overrides)
    raise InputError('overrides are a mapping of keys to values, as in {"protocol.rounds": 2}.')
