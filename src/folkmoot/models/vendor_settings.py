"""A request's settings as pydantic-ai takes them, less those that the model would refuse."""

from collections.abc import Iterable, Iterator
from typing import Any, cast

from pydantic_ai.models import Model as SdkModel
from pydantic_ai.models import ModelRequestParameters
from pydantic_ai.profiles.anthropic import ANTHROPIC_THINKING_BUDGET_MAP
from pydantic_ai.settings import ModelSettings

from folkmoot.core.model import ModelFault, Request
from folkmoot.models.accepted_settings import left_out
from folkmoot.models.route import Route

_SAMPLING = ("temperature", "top_p", "top_k")
_PENALTIES = ("presence_penalty", "frequency_penalty")
_VERSION = "anthropic-version"
_LAST_WITH_SAMPLING = "2023-06-01"
_FIRST_WITHOUT_SAMPLING = "2026-10-21"
_LEAST_THINKING_BUDGET = 1024


def settings_for(
    model: SdkModel, route: Route, request: Request
) -> tuple[ModelSettings, tuple[str, ...]]:
    """The settings, and a note for each that was left out."""
    settings: dict[str, Any] = dict(request.settings)
    if stop := settings.pop("stop", None):
        settings["stop_sequences"] = [stop] if isinstance(stop, str) else list(stop)
    body = {name: value for name, value in route.body.items() if name not in request.settings}
    headers = dict(route.headers)
    notes: list[str] = []
    if level := settings.pop("reasoning", None):
        body.pop("thinking", None)
        notes += _set_thinking(model, route, settings, level)
    if route.provider.api == "anthropic":
        notes += _fit_anthropic(model, route, [settings, body], headers)
    elif model.profile.get("openai_supports_reasoning"):
        notes += _fit_openai(model, route, settings, body, level)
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
        notes += _leave_out(route, [settings], asked - set(kept or ()), why)
    return cast(ModelSettings, settings), tuple(notes)


def _set_thinking(
    model: SdkModel, route: Route, settings: dict[str, Any], level: Any
) -> Iterator[str]:
    profile, cap = model.profile, settings.get("max_tokens")
    always = profile.get("thinking_always_enabled")
    if not (always or profile.get("supports_thinking")):
        yield left_out(route, "reasoning", "this model is not known to reason")
    elif level == "none":
        settings["thinking"] = False
        if always:
            yield f"{route.name} cannot stop reasoning, so it reasons as little as it can."
    elif not (cap and _has_thinking_budget(model, route)):
        settings["thinking"] = level
    elif cap <= _LEAST_THINKING_BUDGET:
        why = f'it needs a "max_tokens" above {_LEAST_THINKING_BUDGET:,}'
        yield left_out(route, "reasoning", why)
    else:
        # The budget must lie below the cap, and should leave room for an answer.
        room = max(_LEAST_THINKING_BUDGET, cap * 3 // 4)
        budget = min(ANTHROPIC_THINKING_BUDGET_MAP[level], room)
        thinking = {"type": "enabled", "budget_tokens": budget}
        if route.provider.api == "anthropic":
            settings["anthropic_thinking"] = thinking
        else:
            settings["bedrock_additional_model_requests_fields"] = {"thinking": thinking}


def _has_thinking_budget(model: SdkModel, route: Route) -> bool:
    """Whether it is one of the Claude models that take a number of tokens in place of a level."""
    profile = model.profile
    if route.provider.api == "anthropic":
        return not profile.get("anthropic_supports_adaptive_thinking")
    is_claude = profile.get("bedrock_thinking_variant") == "anthropic"
    return is_claude and not profile.get("bedrock_supports_adaptive_thinking")


def _fit_anthropic(
    model: SdkModel, route: Route, places: list[dict[str, Any]], headers: dict[str, str]
) -> Iterator[str]:
    if model.profile.get("anthropic_disallows_sampling_settings"):
        yield from _leave_out(route, places, _SAMPLING, "this model takes none")
    elif headers.get(_VERSION, "") >= _FIRST_WITHOUT_SAMPLING:
        why = f'the {_VERSION} in "headers" takes none, whereas {_LAST_WITH_SAMPLING} does'
        yield from _leave_out(route, places, _SAMPLING, why)
    elif any(name in place for place in places for name in _SAMPLING):
        # The SDK would ask for a version of the API that has no sampling settings.
        headers.setdefault(_VERSION, _LAST_WITH_SAMPLING)


def _fit_openai(
    model: SdkModel, route: Route, settings: dict[str, Any], body: dict[str, Any], level: str | None
) -> Iterator[str]:
    profile, reasoning = model.profile, body.get("reasoning")
    effort = reasoning.get("effort") if isinstance(reasoning, dict) else level
    efforts: Any = profile.get("openai_reasoning_efforts")
    can_stop = (
        "none" in efforts if efforts else profile.get("openai_supports_reasoning_effort_none")
    )
    reasons = effort != "none" if effort else profile.get("thinking_enabled_by_default")
    if reasons or not can_stop:
        why = "it takes none while it reasons"
        yield from _leave_out(route, [settings], _SAMPLING + _PENALTIES, why)
    elif effort:
        # pydantic-ai does not look in the body, and would take the model to be reasoning.
        settings["openai_reasoning_effort"] = effort


def _leave_out(
    route: Route, places: list[dict[str, Any]], names: Iterable[str], why: str
) -> Iterator[str]:
    for place in places:
        for name in sorted(place.keys() & names):
            del place[name]
            yield left_out(route, name, why)
