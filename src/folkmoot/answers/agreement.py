"""Reads several replies to one task, and finds which of them give the same answer."""

import re
from collections.abc import Mapping, Sequence
from string import ascii_uppercase

from folkmoot.answers import extracting
from folkmoot.answers.comparing import extract_answer, same_answer
from folkmoot.text.words import count_words

_OPTION = re.compile(r"(?m)^[ \t>]*[(（]?([A-Z])[.)）．、:：][ \t]*(\S.*)$")
_SHORT = 12
"""The most words in a reply that is taken whole as its answer."""


def options_in(task: str) -> list[str]:
    """The last run of lines that are lettered from A on."""
    found: list[str] = []
    for letter, text in _OPTION.findall(task):
        if letter == "A":
            found = [text.strip()]
        elif found and ascii_uppercase.index(letter) == len(found):
            found.append(text.strip())
    return found if len(found) > 1 else []


def kind_of(replies: Sequence[str]) -> str:
    """For a task with no options: numbers, if that is what every reply that answers gives."""
    answers = [each for reply in replies if (each := answer_in(reply, "exact"))]
    return "number" if answers and all(map(extracting.is_quantity, answers)) else "exact"


def answer_in(reply: str, kind: str, options: Sequence[str] = ()) -> str | None:
    """A long reply that marks no answer has none, though a scorer would compare all of it."""
    if kind == "exact" and not extracting.marked(reply) and count_words(reply) > _SHORT:
        return None
    return extract_answer(reply, kind, options)


def merged(answers: Sequence[str | None], kind: str) -> list[str | None]:
    """Each answer, spelt as the first that is the same. It may wait for `math-verify`."""
    spellings: dict[str, str] = {}
    for answer in dict.fromkeys(filter(None, answers)):
        alike = (known for known in spellings.values() if same_answer(answer, known, kind))
        spellings[answer] = next(alike, answer)
    return [answer and spellings[answer] for answer in answers]


def by_typicality(counts: Mapping[str, float]) -> list[str]:
    """Code and prose seldom repeat, so the answer that shares most words with the rest is first."""
    bags = {answer: set(re.findall(r"[A-Za-z_\d]+|\S", answer.casefold())) for answer in counts}

    def support(answer: str) -> float:
        own = bags[answer]
        return sum(counts[other] * len(own & bag) / len(own | bag) for other, bag in bags.items())

    return sorted(counts, key=lambda answer: -round(support(answer), 9))
