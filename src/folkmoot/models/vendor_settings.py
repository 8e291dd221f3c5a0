"""A request's settings as pydantic-ai takes them, less those that the model would refuse."""

import logging
from typing import Any, cast

from pydantic_ai.models import Model as SdkModel
from pydantic_ai.models import ModelRequestParameters
from pydantic_ai.settings import ModelSettings

from folkmoot.core.model import ModelFault, Request
from folkmoot.models.route import Route

_log = logging.getLogger("folkmoot")

_SAMPLING = ("temperature", "top_p", "top_k")
_PENALTIES = ("presence_penalty", "frequency_penalty")
_VERSION = "anthropic-version"
_LAST_WITH_SAMPLING = "2023-06-01"
_FIRST_WITHOUT_SAMPLING = "2026-10-21"

_warned: set[tuple[str, str]] = set()


def settings_for(model: SdkModel, route: Route, request: Request) -> ModelSettings:
    settings: dict[str, Any] = dict(request.settings)
    if stop := settings.pop("stop", None):
        settings["stop_sequences"] = [stop] if isinstance(stop, str) else list(stop)
    body = {name: value for name, value in route.body.items() if name not in request.settings}
    headers = dict(route.headers)
    _leave_out(route, [settings], tuple(model.unsupported_settings), "its API has no such setting")
    if route.provider.api == "anthropic":
        _fit_anthropic(model, route, [settings, body], headers)
    elif model.profile.get("openai_supports_reasoning"):
        _fit_reasoning(model, route, settings, body)
    settings["cache"] = True
    if request.tools and not request.may_call:
        settings["tool_choice"] = "none"
    if "max_retries" not in model.unsupported_settings:
        settings["max_retries"] = 0
    if headers:
        settings["extra_headers"] = headers
    if body and route.provider.api != "google":
        if "extra_body" in model.unsupported_settings:
            raise ModelFault("lasting", f'{route.name} takes no "body". Remove it.')
        settings["extra_body"] = body
    if asked := settings.keys() & _SAMPLING:
        # What conflicts with the rest of the request, pydantic-ai drops without a word.
        kept, _ = model.prepare_request(cast(ModelSettings, settings), ModelRequestParameters())
        why = "it conflicts with the model's thinking or with another setting"
        _leave_out(route, [settings], tuple(asked - set(kept or ())), why)
    return cast(ModelSettings, settings)


def _fit_anthropic(
    model: SdkModel, route: Route, places: list[dict[str, Any]], headers: dict[str, str]
) -> None:
    if model.profile.get("anthropic_disallows_sampling_settings"):
        _leave_out(route, places, _SAMPLING, "this model takes none")
    elif headers.get(_VERSION, "") >= _FIRST_WITHOUT_SAMPLING:
        why = f'the {_VERSION} in "headers" takes none, whereas {_LAST_WITH_SAMPLING} does'
        _leave_out(route, places, _SAMPLING, why)
    elif any(name in place for place in places for name in _SAMPLING):
        # The SDK would ask for a version of the API that has no sampling settings.
        headers.setdefault(_VERSION, _LAST_WITH_SAMPLING)


def _fit_reasoning(
    model: SdkModel, route: Route, settings: dict[str, Any], body: dict[str, Any]
) -> None:
    profile, reasoning = model.profile, body.get("reasoning")
    effort = reasoning.get("effort") if isinstance(reasoning, dict) else None
    efforts: Any = profile.get("openai_reasoning_efforts")
    can_stop = (
        "none" in efforts if efforts else profile.get("openai_supports_reasoning_effort_none")
    )
    reasons = effort != "none" if effort else profile.get("thinking_enabled_by_default")
    if reasons or not can_stop:
        _leave_out(route, [settings], _SAMPLING + _PENALTIES, "it takes none while it reasons")
    elif effort:
        # pydantic-ai does not look in the body, and would take the model to be reasoning.
        settings["openai_reasoning_effort"] = effort


def _leave_out(
    route: Route, places: list[dict[str, Any]], names: tuple[str, ...], why: str
) -> None:
    for place in places:
        for name in sorted(place.keys() & set(names)):
            del place[name]
            if (route.name, name) not in _warned:
                _warned.add((route.name, name))
                shown = name.removesuffix("_sequences")
                _log.warning('%s is called without "%s": %s.', route.name, shown, why)
