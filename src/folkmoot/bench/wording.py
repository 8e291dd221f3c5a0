"""The words that a bench adds to prompts."""

from folkmoot.text.templates import fill, templates


def words(language: str, prompt: str, **values: str) -> str:
    return fill(templates(language, __file__)[prompt], values)
