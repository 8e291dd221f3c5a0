"""A model and its options, as a scenario file or a caller writes them."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Annotated, Any, Literal

from annotated_types import Ge, MinLen

from folkmoot.core.errors import InputError
from folkmoot.core.options import Amount, Count, Options, Path, Text
from folkmoot.core.secrets import (
    KEY_SHAPE,
    VARIABLE,
    address_holds_secret,
    check_headers,
    header_holds_secret,
    is_web_address,
    secrets_in,
)

JsonMode = Literal["schema", "object", "none"]
Dollars = Annotated[float, Ge(0)]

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
    base_url: Text | Annotated[list[Text], MinLen(1)] | None = None
    """The service's address, such as `http://localhost:8000/v1`, or several to share the seats."""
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
        for path, url in self._addresses():
            if not VARIABLE.search(url) and not is_web_address(url):
                raise InputError(
                    '"base_url" must be an address such as http://localhost:8000/v1.', *path
                )
        if self.api_key_env and not _is_variable_name(self.api_key_env):
            raise InputError(
                '"api_key_env" takes the name of an environment variable, such as MY_KEY, and not '
                "the key itself. Put the key in that variable, or in a .env file.",
                "api_key_env",
            )
        check_headers(self.headers)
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

    @property
    def addresses(self) -> list[str]:
        """What `base_url` holds, as a list without repeats."""
        given = [self.base_url] if isinstance(self.base_url, str) else self.base_url or ()
        return [*dict.fromkeys(filter(None, given))]

    def by_endpoint(self) -> "list[ModelSpec]":
        """The same model at each of its addresses."""
        return [replace(self, base_url=url) for url in self.addresses] or [self]

    def _addresses(self) -> list[tuple[Path, str]]:
        if isinstance(self.base_url, str):
            return [(("base_url",), self.base_url)] if self.base_url else []
        return [(("base_url", index), url) for index, url in enumerate(self.base_url or ())]

    def _secrets(self) -> Iterator[Path]:
        yield from (path for path, url in self._addresses() if address_holds_secret(url))
        for name, value in self.headers.items():
            if header_holds_secret(name, value):
                yield ("headers", name)
        yield from secrets_in(self.body, ("body",))
        for index, spare in enumerate(self.fallback):
            if isinstance(spare, ModelSpec):
                yield from (("fallback", index, *path) for path in spare._secrets())


def _is_variable_name(text: str) -> bool:
    random_run = any(
        re.search("[a-z]", run) and re.search("[0-9]", run)
        for run in re.findall("[A-Za-z0-9]{20,}", text)
    )
    return text.isascii() and text.isidentifier() and not (random_run or KEY_SHAPE.match(text))
