"""A model and its options, as a scenario file or a caller writes them."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Annotated, Any, Literal
from urllib.parse import parse_qsl, urlsplit

from annotated_types import Ge

from folkmoot.core.errors import InputError
from folkmoot.core.options import Amount, Count, Options, Path, Text

JsonMode = Literal["schema", "object", "none"]
Dollars = Annotated[float, Ge(0)]

VARIABLE = re.compile(r"\$\{([A-Za-z_][A-Za-z0-9_]*)\}")
KEY_SHAPE = re.compile(r"\b(?:sk-|xai-|gsk_|hf_|AIza)(?=[\w-]*[0-9A-Z])[\w-]{16,}")

_HEADER_NAME = re.compile(r"[\w!#$%&'*+.^`|~-]+", re.ASCII)
_SECRET_HEADER = re.compile(r"(?i)authoriz|auth$|key$|token$|secret|passw|cookie|credential|signat")
_HARMLESS_HEADER = re.compile(r"(?i)(idempotency|cache|routing)-key$")
# Narrower than the rule for headers: `eos_token` and `prompt_cache_key` are ordinary body fields.
_SECRET_FIELD = re.compile(
    r"(?i)(api|access|subscription|private)[-_]?key|(access|auth|api|bearer|session)[-_]?token"
    r"|secret|passw|authoriz|credential|^(key|token|auth|sig|signature)$"
)
_OWN_FIELDS = ("messages", "stream")


@dataclass(frozen=True, kw_only=True)
class Price(Options):
    """US dollars for a million tokens."""

    input: Dollars
    """For a million tokens of prompt."""
    output: Dollars
    """For a million tokens of reply, reasoning included."""
    cached: Dollars | None = None
    """For a million prompt tokens read from the service's cache. By default, as `input`."""


@dataclass(frozen=True, kw_only=True)
class ModelSpec(Options):
    """A model, and how to reach it."""

    name: Text
    """`provider:model`, such as `ollama:qwen3`, or `local` for the embedded model."""
    base_url: Text | None = None
    """The service's address, such as `http://localhost:8000/v1`."""
    api_key_env: Text | None = None
    """The name of the environment variable that holds the key."""
    api_version: Text | None = None
    """For Azure: call the older deployments API at this version."""
    context: Count | None = None
    """The model's window: how many tokens prompt and reply may take together."""
    json: JsonMode | None = None
    """What the server can enforce of a typed answer: its `schema`, any JSON `object`, or `none`."""
    tools: bool | None = None
    """Whether it has tool calls of its own. With false, tools are used through typed answers."""
    images: bool | None = None
    """Whether it can be shown pictures. By default, as is usual for its provider."""
    headers: dict[str, str] = field(default_factory=dict)
    """Extra HTTP headers. `${NAME}` stands for an environment variable."""
    body: dict[str, Any] = field(default_factory=dict)
    """Extra fields for the body of every request. `${NAME}` stands for an environment variable."""
    timeout: Amount = 600
    """Seconds to wait for a reply or, in a stream, for its next piece."""
    retries: Annotated[int, Ge(0)] = 8
    """How many times a call is tried again after a passing fault."""
    price: Price | None = None
    """US dollars for a million tokens, in place of the bundled price list."""
    fallback: "list[Text | ModelSpec]" = field(default_factory=list)
    """Models to try, in order, when this one cannot answer."""

    def __post_init__(self) -> None:
        # No message here repeats the value: any of them may be a key in the wrong place.
        url = self.base_url
        if url and not VARIABLE.search(url) and not is_web_address(url):
            raise InputError(
                '"base_url" must be an address such as http://localhost:8000/v1.', "base_url"
            )
        if self.api_key_env and not _is_variable_name(self.api_key_env):
            raise InputError(
                '"api_key_env" takes the name of an environment variable, such as MY_KEY, and not '
                "the key itself. Put the key in that variable, or in a .env file.",
                "api_key_env",
            )
        for name, value in self.headers.items():
            if not _HEADER_NAME.fullmatch(name) or not value.isprintable():
                raise InputError(
                    "a header needs a name without spaces or colons, and a value on one line.",
                    "headers",
                    name,
                )
        for name in _OWN_FIELDS:
            if name in self.body:
                raise InputError(f'Folkmoot sets "{name}" itself. Remove it.', "body", name)

    def refuse_secrets(self) -> None:
        """Raise InputError if a credential is written out here, where it would be stored."""
        for path in self._secrets():
            place = ".".join(map(str, path))
            raise InputError(
                f'"{place}" holds a credential, and a scenario is stored with its run. Put it in '
                'an environment variable, and write ${NAME} here or name it in "api_key_env".',
                *path,
            )

    def _secrets(self) -> Iterator[Path]:
        if self.base_url and _address_holds_secret(self.base_url):
            yield ("base_url",)
        for name, value in self.headers.items():
            named = bool(_SECRET_HEADER.search(name)) and not _HARMLESS_HEADER.search(name)
            if _is_secret(value, named or value.lower().startswith(("bearer ", "basic "))):
                yield ("headers", name)
        yield from _secrets_in(self.body, ("body",))
        for index, spare in enumerate(self.fallback):
            if isinstance(spare, ModelSpec):
                yield from (("fallback", index, *path) for path in spare._secrets())


def is_web_address(url: str) -> bool:
    try:
        parts = urlsplit(url)
        usable = parts.scheme in ("http", "https") and bool(parts.hostname) and parts.port != 0
    except ValueError:
        return False
    return usable and url.isprintable() and " " not in parts.netloc


def _is_variable_name(text: str) -> bool:
    random_run = any(
        re.search("[a-z]", run) and re.search("[0-9]", run)
        for run in re.findall("[A-Za-z0-9]{20,}", text)
    )
    return text.isascii() and text.isidentifier() and not (random_run or KEY_SHAPE.match(text))


def _is_secret(value: str, in_secret_place: bool) -> bool:
    written_out = bool(value) and not VARIABLE.search(value)
    return (in_secret_place and written_out) or bool(KEY_SHAPE.search(VARIABLE.sub("", value)))


def _address_holds_secret(url: str) -> bool:
    # Not urlsplit: with variables still in it, the address need not parse.
    if login := re.match(r"[^/]*//([^/?#]*)@", url):
        user, _, password = login[1].partition(":")
        if _is_secret(password or user, True):
            return True
    query = parse_qsl(url.partition("?")[2])
    return _is_secret(url, False) or any(
        _is_secret(value, bool(_SECRET_FIELD.search(name)) or name == "code")
        for name, value in query
    )


def _secrets_in(value: object, path: Path) -> Iterator[Path]:
    if isinstance(value, Mapping):
        for name, inner in value.items():
            yield from _secrets_in(inner, (*path, name))
    elif isinstance(value, list | tuple):
        for index, inner in enumerate(value):
            yield from _secrets_in(inner, (*path, index))
    elif isinstance(value, str):
        name = next(step for step in reversed(path) if isinstance(step, str))
        if _is_secret(value, bool(_SECRET_FIELD.search(name))):
            yield path
