"""The table of providers: the bundled one, and the user's additions to it."""

import os
import tomllib
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cache
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from folkmoot.core.errors import InputError, suggest
from folkmoot.core.options import Count, Options, parse
from folkmoot.models.spec import JsonMode, ModelSpec

CHAT = "chat"


@dataclass(frozen=True, kw_only=True)
class Provider(Options):
    """One table of providers.toml. Only the keys in docs/providers.md are promised to users."""

    api: str = CHAT
    """`chat`, or the name of a provider in pydantic-ai."""
    base_url: str = ""
    base_url_env: str = ""
    """The variable that replaces `base_url`."""
    host_env: str = ""
    """A variable in the form of OLLAMA_HOST, which counts if `base_url_env` is not set."""
    path: str = ""
    """Added to an address that has no path."""
    hosts: list[str] = field(default_factory=list)
    """Other HTTPS hosts that may get the key; `*` is a wildcard."""
    keys: list[str] = field(default_factory=list)
    key_header: str = ""
    max_tokens_field: str = "max_tokens"
    json: JsonMode = "schema"
    strict: bool = False
    """Send OpenAI's `strict` where a schema qualifies."""
    stream_usage: bool = True
    """Send `stream_options`."""
    tools: bool = True
    tool_choice: bool = True
    """It obeys `tool_choice: none`. Otherwise a request for words carries no tools."""
    tools_with_format: bool = True
    """A tool can be called while a `response_format` is enforced."""
    images: bool = False
    reasoning_on: dict[str, Any] = field(default_factory=lambda: {"reasoning_effort": "{level}"})
    """The fields that ask for low, medium or high reasoning. Empty if there is no such setting."""
    reasoning_off: dict[str, Any] = field(default_factory=lambda: {"reasoning_effort": "none"})
    reasoning_filler: str | None = None
    """The `reasoning_content` to send with a call that has none."""
    reasoning_every_turn: bool = False
    """In a request with tools, every assistant turn needs a `reasoning_content`."""
    headers: dict[str, str] = field(default_factory=dict)
    body: dict[str, Any] = field(default_factory=dict)
    context: Count | None = None
    context_env: str = ""
    """The variable that replaces `context`."""
    cloud_suffixes: list[str] = field(default_factory=list)
    """How the names end of models that run at `hosts`, to which `context` does not apply."""
    embeddings_url: str = ""
    """The base of /embeddings, where `api` is not `chat`."""
    embeddings_context: Count = 512
    embeddings_batch: Count = 32
    prices: str = ""
    """Its id in genai-prices."""
    unlisted_models: bool = False
    """It takes names that /models does not list."""
    spent_codes: list[str] = field(default_factory=list)
    """Error codes that mean an empty account."""
    throttle_codes: list[str] = field(default_factory=list)
    overflow_codes: list[str] = field(default_factory=list)
    no_model_codes: list[str] = field(default_factory=list)
    needs: list[str] = field(default_factory=list)
    """Modules that must be installed."""
    key_advice: str = ""
    model_advice: str = ""
    start_advice: str = ""


def known_providers() -> Mapping[str, Provider]:
    """Every provider by name. Raises InputError if the user's file is wrong."""
    return _providers(os.environ.get("FOLKMOOT_PROVIDERS", ""))


def find_provider(spec: ModelSpec) -> tuple[Provider, str]:
    """The provider that `spec` names, and the model's name as that provider knows it."""
    providers = known_providers()
    prefix, colon, model = (part.strip() for part in spec.name.partition(":"))
    if not colon and spec.base_url:
        return providers["compatible"], prefix
    provider = providers.get(prefix.lower())
    if provider and model:
        return provider, model
    if provider:
        raise InputError(f'"{spec.name}" names no model. Write "{prefix}:MODEL".', "name")
    if not colon:
        raise InputError(
            f'the model "{spec.name:.60}" names no provider. Write provider:name, such as '
            '"ollama:qwen3", or "local" for the embedded model.',
            "name",
        )
    hint = suggest(prefix.lower(), ["local", *providers])
    if spec.base_url:
        hint += f' For any Chat Completions server, write "compatible:{spec.name:.60}".'
    raise InputError(f'unknown provider "{prefix:.60}". {hint}', "name")


def for_embeddings(provider: Provider, name: str) -> Provider:
    """The provider as its /embeddings endpoint is reached: in OpenAI's form, whatever its `api`."""
    # The table's extra fields are those of a chat request.
    provider = replace(provider, body={})
    if url := provider.embeddings_url:
        return replace(provider, api=CHAT, base_url=url, path=urlsplit(url).path, key_header="")
    if provider.api == CHAT:
        return provider
    raise InputError(
        f'the provider of "{name:.60}" has no /embeddings endpoint. Write "local" for the embedded '
        'model, or "compatible:MODEL" with a "base_url".',
        "name",
    )


def users_file() -> Path:
    import platformdirs

    return platformdirs.user_config_path("folkmoot", appauthor=False) / "providers.toml"


@cache
def _providers(named_file: str) -> dict[str, Provider]:
    tables = _read(Path(__file__).with_name("providers.toml"))
    providers = {name: _named(name, Provider(**table)) for name, table in tables.items()}
    path = Path(named_file).expanduser() if named_file else users_file()
    if not named_file and not os.access(path, os.F_OK):
        return providers
    for given, table in _read(path).items():
        name = given.lower()
        merged = {**tables.get(name, {}), **table} if isinstance(table, dict) else table
        try:
            providers[name] = _named(name, parse(Provider, merged))
        except InputError as error:
            raise InputError(f"{path}: in [{given}], {error}") from None
    return providers


def _named(name: str, provider: Provider) -> Provider:
    variable = name.upper().replace("-", "_") + "_BASE_URL"
    return replace(provider, base_url_env=provider.base_url_env or variable)


def _read(path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except OSError as error:
        raise InputError(f"cannot read the providers in {path}: {error.strerror}.") from None
    except ValueError as error:
        raise InputError(f"{path} is not TOML in UTF-8: {error}.") from None
