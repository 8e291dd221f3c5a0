"""An `llm` mapping as a seat's model and settings."""

import os
import re
from functools import partial
from typing import Annotated, Any

from annotated_types import Ge, Le

from folkmoot.agentverse.config.section import Section
from folkmoot.core.options import Count
from folkmoot.models.providers import known_providers

_DEFAULT = "gpt-3.5-turbo"
_TYPES = (_DEFAULT, "gpt-35-turbo", "gpt-4", "local", "vllm", "openai", "azure_openai")
_RETIRED = re.compile(r"gpt-3\.?5.*|gpt-4(-(32k|turbo|\d{4}).*)?|(text|code)-davinci.*")
_SERVED_LOCALLY = re.compile(r"llama-2-\d+b-chat-hf|vicuna-\d+b-v1\.5")


def model_keys(llm: Section) -> dict[str, Any]:
    """With no `llm` at all, the seat has Folkmoot's default model."""
    if not llm.given:
        return {}
    keys = {"model": _model(llm)} | llm.picked(
        temperature=Annotated[float, Ge(0), Le(2)],
        max_tokens=Count,
        top_p=Annotated[float, Ge(0), Le(1)],
        presence_penalty=Annotated[float, Ge(-2), Le(2)],
        frequency_penalty=Annotated[float, Ge(-2), Le(2)],
    )
    for key in ("top_p", "presence_penalty", "frequency_penalty"):
        if not float(keys.get(key, 0)).is_integer():
            llm.differ(
                f"{key}: {keys[key]} is sent as written. AgentVerse cut it to a whole number."
            )
    stop = llm.get("stop", str | list[str], [])
    if stops := [text for text in ([stop] if isinstance(stop, str) else stop) if text]:
        keys["stop"] = stops
    if llm.get("n", Count, 1) > 1:
        llm.differ('"n" is left out, since only the first reply was ever read.')
    llm.finish("max_retry")
    return keys


def _model(llm: Section) -> Any:
    advise = partial(llm.differ, of_model=True)
    kind, name = llm.text("llm_type", _DEFAULT), llm.text("model").strip()
    if not name and kind not in (_DEFAULT, "gpt-35-turbo"):
        advise(
            f'"llm_type: {kind}" does not choose a model, so a seat with no "model" has '
            f'{_DEFAULT}, as in AgentVerse. Add "model", or pass --model.'
        )
    name = name or _DEFAULT
    prefix, colon, _ = name.partition(":")
    if name == "local" or (colon and prefix in ("local", *known_providers())):
        return name
    if _RETIRED.fullmatch(name):
        advise(
            f"The model {name} is old, and OpenAI has retired it or may have. To use another, pass "
            "--model, as in --model local or --model openai:NAME."
        )
    elif _SERVED_LOCALLY.fullmatch(name) or kind in ("local", "vllm") or kind not in _TYPES:
        if kind not in ("openai", "azure_openai") and os.environ.get("VLLM_BASE_URL"):
            return {"name": f"vllm:{name}", "base_url": "${VLLM_BASE_URL}"}
        advise(
            f"The model {name} is asked for at OPENAI_BASE_URL, and no local port is tried. Set "
            "that to your server's address, or pass --model, as in --model ollama:NAME."
        )
    azure, openai = map(os.environ.get, ("AZURE_OPENAI_API_KEY", "OPENAI_API_KEY"))
    # With no sign of either service, the error should be about the one that the file names.
    neither = not (azure or openai or os.environ.get("OPENAI_BASE_URL"))
    if (azure and not openai) or (kind == "azure_openai" and (azure or neither)):
        old = os.environ.get("AZURE_OPENAI_API_BASE")
        where = {"base_url": "${AZURE_OPENAI_API_BASE}", "api_version": "2024-02-15-preview"}
        return {"name": f"azure:{name}", **where} if old else f"azure:{name}"
    if kind == "azure_openai":
        advise("AZURE_OPENAI_API_KEY is not set, so OpenAI's variables are used instead.")
    return f"openai:{name}"
