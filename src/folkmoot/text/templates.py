"""The words that Folkmoot adds to prompts: files for each language, any entry replaceable."""

import re
import sys
import tomllib
from collections.abc import Mapping, Sequence
from functools import cache
from pathlib import Path

from folkmoot.core.errors import InputError, suggest
from folkmoot.text.authorship import continued

LANGUAGES = ("en", "zh")
_PLACEHOLDER = re.compile(r"\{([a-z_]+)\}")
_EMPTY_LINE = re.compile(r"^\{([a-z_]+)\}(?:\n+|\Z)", re.MULTILINE)
_HAN = re.compile(r"[\u3400-\u9fff]")
_KANA_OR_HANGUL = re.compile(r"[\u3040-\u30ff\uac00-\ud7af]")
NAMED = 12


def language_of(topic: str) -> str:
    han = len(_HAN.findall(topic))
    words = len(re.findall(r"[A-Za-z]+", topic))
    return "zh" if han and han >= words and not _KANA_OR_HANGUL.search(topic) else "en"


@cache
def language_code(language: str) -> str:
    """One spelling for each language: "zh" for "Chinese", "中文" and "zh-CN" alike."""
    wanted = re.sub(r"^(en|zh)[-_](?:us|gb|cn|hans)$", r"\1", language.strip().casefold())
    for key, name in (pair for known in LANGUAGES for pair in templates(known).items()):
        if key.startswith("language.") and name.casefold() == wanted:
            return key.removeprefix("language.")
    return wanted


@cache
def templates(language: str, beside: str = __file__) -> dict[str, str]:
    """By dotted name, from `en.toml` and any `*.en.toml` in `prompts`, next to `beside`."""
    found: dict[str, str] = {}
    for file in sorted((Path(beside).parent / "prompts").glob(f"*{language}.toml")):
        for name, value in tomllib.loads(file.read_text(encoding="utf-8")).items():
            table = value if isinstance(value, dict) else {"": value}
            found |= {f"{name}.{key}".rstrip("."): words for key, words in table.items()}
    return found


def fill(template: str, values: Mapping[str, object]) -> str:
    """In one pass, so that braces in a value stay text."""
    return _PLACEHOLDER.sub(lambda slot: str(values.get(slot[1], slot[0])), template).strip()


class Wording:
    def __init__(self, topic: str, language: str, overrides: Mapping[str, str]) -> None:
        if language not in LANGUAGES:
            hint = suggest(str(language), LANGUAGES)
            raise InputError(f'there are no prompts in "{language}". {hint}', "language")
        self.language = language
        # Whoever asks the question need not be whoever wrote the rules.
        self._given, self._topic, self._overrides = topic, continued(topic), overrides
        self._others: dict[str, Wording] = {}
        self._templates = templates(language)
        for name, template in overrides.items():
            self._check(name, template)
        if overrides:
            self._templates = {**self._templates, **overrides}

    def __call__(self, prompt: str, /, **values: object) -> str:
        if prompt not in self._templates:
            raise InputError(f'there is no prompt "{prompt}". {suggest(prompt, self._templates)}')
        return self._filled(self._templates[prompt], values)

    def paragraphs(self, prompt: str, /, **values: object) -> list[str]:
        """A prompt in its template's paragraphs, so that those alike for all are stored once."""
        filled = (self._filled(part, values) for part in self._templates[prompt].split("\n\n"))
        # Interned, so that a crowd holds one copy of a long brief.
        return [sys.intern(part) for part in filled if part]

    def _filled(self, template: str, values: dict[str, object]) -> str:
        values.setdefault("topic", self._topic)
        lean = _EMPTY_LINE.sub(lambda line: "" if values.get(line[1]) == "" else line[0], template)
        return fill(lean, values)

    def speaking(self, language: str) -> "Wording":
        """The wording for a seat with its own language, where there is one."""
        if language == self.language or language not in LANGUAGES:
            return self
        if language not in self._others:
            self._others[language] = Wording(self._given, language, self._overrides)
        return self._others[language]

    def language_name(self, language: str) -> str:
        return self._templates.get(f"language.{language}", language.title())

    def names(self, names: Sequence[str], total: int | None = None) -> str:
        """The first few of a list that may be very long."""
        shown = self._templates["list.separator"].join(names[:NAMED])
        rest = (len(names) if total is None else total) - NAMED
        return self("list.more", names=shown, count=rest) if rest > 0 else shown

    def _check(self, name: str, template: object) -> None:
        if name not in self._templates:
            hint = suggest(name, self._templates)
            raise InputError(f'there is no prompt "{name}". {hint}', "prompts", name)
        if not isinstance(template, str) or not template.strip():
            raise InputError(f'the prompt "{name}" is empty. Give it some text.', "prompts", name)
        known = [*dict.fromkeys(_PLACEHOLDER.findall(self._templates[name])), "topic"]
        for used in _PLACEHOLDER.findall(template):
            if used not in known:
                hint = suggest(used, known)
                raise InputError(f'the prompt "{name}" has no {{{used}}}. {hint}', "prompts", name)
