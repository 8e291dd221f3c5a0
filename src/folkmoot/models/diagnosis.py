"""What is wrong with a model's set-up and how to mend it, for `folkmoot doctor`."""

import asyncio
import json
from dataclasses import replace

from folkmoot.core.errors import InputError, suggest
from folkmoot.core.finding import Finding
from folkmoot.core.model import ModelFault
from folkmoot.models import faults
from folkmoot.models.environment import found_keys, load_dotenv
from folkmoot.models.factory import Given, chain, default_name, is_embedded, own_problems
from folkmoot.models.faults import ErrorReply
from folkmoot.models.http import address, fetch
from folkmoot.models.providers import known_providers
from folkmoot.models.route import Route, Router
from folkmoot.models.served import ServedModel
from folkmoot.models.spec import ModelSpec
from folkmoot.models.vendors import is_installed

PROBE_SECONDS = 10.0


def survey() -> list[Finding]:
    """The keys, default model and extras of this installation. It contacts nothing."""
    findings = []
    if dotenv := load_dotenv():
        findings.append(Finding(True, ".env", f"Read {dotenv}."))
    try:
        known_providers()
    except InputError as error:
        return [*findings, Finding(False, "providers", str(error))]
    findings += [
        Finding(True, variable, f"Set. Use it with --model {provider}:MODEL.")
        for variable, provider in found_keys()
    ] or [Finding(True, "keys", "None is set. Embedded and self-hosted models need none.")]
    try:
        default = chain(None)[0]
    except InputError as error:
        findings.append(Finding(False, "default model", str(error)))
    else:
        source = "from FOLKMOOT_MODEL" if default_name() else "which FOLKMOOT_MODEL would change"
        findings += [
            Finding(False, "default model", problem) for problem in own_problems(default)
        ] or [Finding(True, "default model", f"{default.name}, {source}.")]
    extra = 'Not installed. For anthropic, gemini and others: pip install "folkmoot[vendors]"'
    findings.append(
        Finding(True, "vendors extra", "Installed." if is_installed("pydantic_ai") else extra)
    )
    return findings


async def diagnose(spec: Given) -> list[Finding]:
    """Check a model and its fallbacks. It asks each service for its list of models, which is free.

    With no model named, here or in FOLKMOOT_MODEL, it contacts nothing.
    """
    try:
        specs = chain(spec)
    except InputError as error:
        return [Finding(False, "model", str(error))]
    served = [one for each in specs if not is_embedded(each) for one in each.by_endpoint()]
    checked = await asyncio.gather(*map(_check, served))
    return list(dict.fromkeys(finding for findings in checked for finding in findings))


async def _check(spec: ModelSpec) -> list[Finding]:
    if wrong := list(own_problems(spec)):
        return [Finding(False, spec.name, problem) for problem in wrong]
    route = Router(spec).route()
    findings = [(True, f"Its key comes from {route.key_variable}.")] if route.key else []
    if route.base:
        findings.append(await _ask_service(spec, route))
    else:
        findings.append((True, "Its packages are installed. The service was not contacted."))
    model = ServedModel(spec)
    window = f"{model.window:,} tokens" if model.window else 'unknown ("context" sets it)'
    price = 'unknown ("price" sets it)' if model.cost(1, 1) is None else "known"
    findings.append((True, f"Its window is {window}, and its price is {price}."))
    return [Finding(ok, spec.name, text) for ok, text in findings]


async def _ask_service(spec: ModelSpec, route: Route) -> tuple[bool, str]:
    path, headers = _listing_request(route)
    try:
        probe = Router(replace(spec, headers=headers | spec.headers)).route()
        answer = await fetch(probe, address(probe, path), None, min(spec.timeout, PROBE_SECONDS))
    except ModelFault as fault:
        return False, str(fault)
    if isinstance(answer, ErrorReply):
        if answer.status not in (404, 405, 501):
            return False, str(answer.fault(route))
        names, whole = None, False
    else:
        names, whole = _listed(answer)
    if names is not None and {route.model, f"{route.model}:latest"} & set(names):
        return True, f"{route.base} answers, and lists the model."
    if names is None:
        return True, f"{route.base} answers, but lists no models. Should it end in /v1?"
    hint = route.quote(suggest(route.model, names)) if names else ""
    text = f'{route.base} answers, but does not list "{route.model}". {hint}'.strip()
    if not whole or route.provider.unlisted_models:
        return True, f"{text} It may take the name all the same."
    return False, f"{text} {faults.model_advice(route)}"


def _listing_request(route: Route) -> tuple[str, dict[str, str]]:
    def under(version: str) -> str:
        return "/models" if route.base.endswith(version) else f"{version}/models"

    if route.provider.api == "anthropic":
        return under("/v1"), {"anthropic-version": "2023-06-01"}
    return under("/v1beta") if route.provider.api == "google" else "/models", {}


def _listed(answer: bytes) -> tuple[list[str] | None, bool]:
    """The names in a list of models, and whether that is all of them."""
    try:
        body = json.loads(answer)
        entries = (body["data"] if "data" in body else body["models"]) or ()
        names = [(e.get("id") or e["name"]).removeprefix("models/") for e in entries]
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        return None, False
    return names, not (body.get("has_more") or body.get("nextPageToken"))
