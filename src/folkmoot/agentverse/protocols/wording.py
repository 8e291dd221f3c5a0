"""Fills a config's templates, and gives the few words that are added to them."""

from collections.abc import Mapping
from string import Template

from folkmoot.text.templates import fill, templates


def filled(template: str, values: Mapping[str, object]) -> str:
    """One pass over `${name}` and `$name`. Unknown names and plain braces stay as they are."""
    return Template(template).safe_substitute(values)


class Words:
    def __init__(self, language: str) -> None:
        self._templates = templates(language, __file__)

    def __call__(self, prompt: str, /, **values: object) -> str:
        return fill(self._templates[prompt], values)
