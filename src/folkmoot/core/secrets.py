"""Tells a credential from a `${NAME}` that stands for one, and hides credentials in text."""

import os
import re
from collections.abc import Iterable, Iterator, Mapping
from functools import lru_cache
from typing import Any
from urllib.parse import parse_qsl, quote, urlsplit

from folkmoot.core.errors import InputError
from folkmoot.core.options import Path

VARIABLE = re.compile(r"\$\{([A-Za-z_][A-Za-z0-9_]*)\}")
KEY_SHAPE = re.compile(
    r"\b(?:sk-|xai-|gsk_|hf_|AIza|tvly-|gh[pousr]_|github_pat_|xox[abp]-)"
    r"(?=[\w-]*[0-9A-Z])[\w-]{16,}"
)

_HEADER_NAME = re.compile(r"[\w!#$%&'*+.^`|~-]+", re.ASCII)
_SECRET_NAME = re.compile(r"(?i)authoriz|auth$|key$|token$|secret|passw|cookie|credential|signat")
_HARMLESS_NAME = re.compile(r"(?i)(idempotency|cache|routing)-key$")
# Narrower than the rule for headers: `eos_token` and `prompt_cache_key` are ordinary body fields.
_SECRET_FIELD = re.compile(
    r"(?i)(api|access|subscription|private)[-_]?key|(access|auth|api|bearer|session)[-_]?token"
    r"|secret|passw|authoriz|credential|^(key|token|auth|sig|signature)$"
)
_DATABASE_URL = re.compile(
    r"(?i)(postgres(?:ql)?(?:\+\w+)?:/+)(?!USER:PASSWORD@)(?:[^\s:/@]*:\S*@|\S*?password=)\S*"
)
_SHORTEST_SECRET = 6
_ORDINARY = re.compile(r"[a-z-]{,15}|[A-Z_]{,15}|\d{,15}")
"""A stand-in such as `ollama`, `not-needed` or `postgres`, which any document may hold."""


def redact(text: str, variables: Iterable[str] = ()) -> str:
    """For an error: hide the values of `variables`, and whatever else looks like a credential."""
    text = without_database_passwords(_hidden(text, _credentials(variables)))
    return re.sub(r"(?<=://)[^/\s@]+@", "***@", KEY_SHAPE.sub("***", text))


def without_database_passwords(text: str) -> str:
    """For an error that may quote a PostgreSQL URL, as when one is given in the wrong place."""
    return _DATABASE_URL.sub(r"\1***", text)


def without_keys(text: str) -> str:
    """For content, which must otherwise stay as it is: hide the environment's credentials."""
    return _hidden(text, _unmistakable_credentials())


def json_without_keys(value: Any) -> Any:
    """`without_keys` for every text in a JSON value."""
    names = _unmistakable_credentials()

    def hide(part: Any) -> Any:
        if isinstance(part, dict):
            return dict(zip(map(hide, part), map(hide, part.values()), strict=True))
        if isinstance(part, list):
            return list(map(hide, part))
        return _hidden(part, names) if isinstance(part, str) else part

    return hide(value)


def _unmistakable_credentials() -> dict[str, str]:
    return {value: name for value, name in _credentials().items() if not _ORDINARY.fullmatch(value)}


def _credentials(variables: Iterable[str] = ()) -> dict[str, str]:
    """Variables' names, by value."""
    named = {*variables}
    return {
        value.strip(): name
        for name, value in sorted(os.environ.copy().items())
        if len(value.strip()) >= _SHORTEST_SECRET and (name in named or _holds_secret(name, value))
    }


@lru_cache(maxsize=1000)
def _holds_secret(name: str, value: str) -> bool:
    return names_secret(name) or address_holds_secret(value)


def _hidden(text: str, names: Mapping[str, str]) -> str:
    for value in sorted(names, key=len, reverse=True):
        for spelling in (value, quote(value, safe="", errors="replace")):
            text = text.replace(spelling, f"${{{names[value]}}}")
    return text


def is_web_address(url: str) -> bool:
    try:
        parts = urlsplit(url)
        usable = parts.scheme in ("http", "https") and bool(parts.hostname) and parts.port != 0
    except ValueError:
        return False
    return usable and url.isprintable() and " " not in parts.netloc


def check_headers(headers: Mapping[str, str]) -> None:
    for name, value in headers.items():
        if not _HEADER_NAME.fullmatch(name) or not value.isprintable():
            raise InputError(
                "a header needs a name without spaces or colons, and a value on one line.",
                "headers",
                name,
            )


def names_secret(name: str) -> bool:
    """Whether a header, variable or command-line option of this name is meant for a credential."""
    return bool(_SECRET_NAME.search(name)) and not _HARMLESS_NAME.search(name)


def is_secret(value: str, in_secret_place: bool) -> bool:
    written_out = bool(value) and not VARIABLE.search(value)
    return (in_secret_place and written_out) or bool(KEY_SHAPE.search(VARIABLE.sub("", value)))


def header_holds_secret(name: str, value: str) -> bool:
    return is_secret(value, names_secret(name) or value.lower().startswith(("bearer ", "basic ")))


def address_holds_secret(url: str) -> bool:
    # Not urlsplit: with variables still in it, the address need not parse.
    if login := re.match(r"[^/]*//([^/?#]*)@", url):
        user, _, password = login[1].partition(":")
        if is_secret(password or user, True):
            return True
    query = parse_qsl(url.partition("?")[2])
    return is_secret(url, False) or any(
        is_secret(value, bool(_SECRET_FIELD.search(name)) or name == "code")
        for name, value in query
    )


def secrets_in(value: object, path: Path) -> Iterator[Path]:
    """The places of the credentials in a JSON value that sits at `path`."""
    if isinstance(value, Mapping):
        for name, inner in value.items():
            yield from secrets_in(inner, (*path, name))
    elif isinstance(value, list | tuple):
        for index, inner in enumerate(value):
            yield from secrets_in(inner, (*path, index))
    elif isinstance(value, str):
        name = next(step for step in reversed(path) if isinstance(step, str))
        if is_secret(value, bool(_SECRET_FIELD.search(name))):
            yield path
