"""Fills a config's templates, and gives the few words that are added to them."""

import re
import tomllib
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from string import Template

_SLOT = re.compile(r"\{([a-z_]+)\}")


def filled(template: str, values: Mapping[str, object]) -> str:
    """One pass over `${name}` and `$name`. Unknown names and plain braces stay as they are."""
    return Template(template).safe_substitute(values)


class Words:
    def __init__(self, language: str) -> None:
        self._tables = _tables(language)

    def __call__(self, prompt: str, /, **values: object) -> str:
        text = self._tables[prompt]
        return _SLOT.sub(lambda slot: str(values.get(slot[1], slot[0])), text).strip()


@cache
def _tables(language: str) -> dict[str, str]:
    text = (Path(__file__).parent / "prompts" / f"{language}.toml").read_text(encoding="utf-8")
    found: dict[str, str] = {}
    for name, value in tomllib.loads(text).items():
        table = value if isinstance(value, dict) else {"": value}
        found |= {f"{name}.{key}".rstrip("."): words for key, words in table.items()}
    return found
