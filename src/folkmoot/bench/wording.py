"""The words that a bench adds to prompts."""

import tomllib
from functools import cache
from pathlib import Path


def words(language: str, prompt: str, **values: str) -> str:
    table, name = prompt.split(".")
    template = _templates(language)[table][name]
    return template.format(**values) if values else template


@cache
def _templates(language: str) -> dict[str, dict[str, str]]:
    file = Path(__file__).parent / "prompts" / f"{language}.toml"
    return tomllib.loads(file.read_text(encoding="utf-8"))
