"""Tells a person's actions from their speech, in what they typed or chose on the page."""

import json
import re
from contextlib import suppress
from typing import Any

from folkmoot.protocols.simulation.offers import ActionOffers
from folkmoot.text.names import fold

_CALL = re.compile(r"([^()（）\n]+?)[(（](.*)[)）][.。]?", re.DOTALL)
_COMMA = re.compile(r"\s*[,，]\s*")
_LONGEST_NAME = 200
_IN_CHINESE = {"发言": "speak", "悄悄话": "whisper", "等待": "wait", "举手": "raise_hand"}
_IN_CHINESE |= {"移动": "move", "赠予": "give"}
"""As the page's controls have them."""
_WHISPER = re.compile(
    r"\[?(?:whispers? (?:to )?|悄悄(?:话[给对]?|地?[对跟]) ?)"
    r"(?P<to>[^,:，：\]\n]{1,100}?)说?[,:，：\]]\s*(?P<text>.+)",
    re.IGNORECASE | re.DOTALL,
)
_MOST_WORDS_IN_A_NAME = 2


def read_person(offers: ActionOffers, seat: str, text: str) -> str | dict[str, Any]:
    """An action with its values, or else the words to speak.

    An action is a control's JSON, or is written as the menu lists it: `give(Bo, apple, 2)`.
    """
    chosen = _from_control(text)
    if chosen and not (chosen["action"] == "speak" and isinstance(chosen.get("text"), str)):
        return chosen
    words = chosen["text"].strip() if chosen else text
    names = {fold(name): name for name in offers.actions.rules}
    names |= {own: name for own, name in _IN_CHINESE.items() if name in offers.actions.rules}
    if called := _called(offers, words, names) or _whispered(offers, words):
        return called
    bare = _bare(offers, seat, words, names)
    # What was typed in the box for speech is speech, unless it was plainly meant to be secret.
    return bare if bare and (not chosen or _is_secret(offers, bare["action"])) else words


def _from_control(text: str) -> dict[str, Any] | None:
    with suppress(ValueError, RecursionError):
        if isinstance(given := json.loads(text), dict) and isinstance(given.get("action"), str):
            return given
    return None


def _called(offers: ActionOffers, words: str, names: dict[str, str]) -> dict[str, str] | None:
    call = _CALL.fullmatch(words)
    if not call or not (name := names.get(fold(call[1][:_LONGEST_NAME]))):
        return None
    # "Wait (for me)" is a sentence.
    is_aside = call[1].endswith(" ") and not _is_secret(offers, name)
    return None if is_aside else {"action": name, "input": call[2].strip()}


def _whispered(offers: ActionOffers, words: str) -> dict[str, str] | None:
    """A whisper as people write it. If the name is wrong, they are asked again."""
    if "whisper" not in offers.actions.rules or not (found := _WHISPER.fullmatch(words)):
        return None
    to = found["to"].strip()
    is_name = len(to.split()) <= _MOST_WORDS_IN_A_NAME or to in offers.actions.actors["whisper"]
    return {"action": "whisper", "to": to, "text": found["text"]} if is_name else None


def _bare(
    offers: ActionOffers, seat: str, words: str, names: dict[str, str]
) -> dict[str, str] | None:
    """An action without brackets, as in `give Bo, apple, 2`, where that cannot be a sentence."""
    pieces = words.split(" ")
    for length in range(max(name.count(" ") for name in names) + 1, 0, -1):
        written, values = " ".join(pieces[:length]), " ".join(pieces[length:]).strip()
        if name := names.get(fold(written).rstrip(".。!！")):
            break
    else:
        return None
    action, fields = {"action": name, "input": values}, offers.actions.fields[name]
    if "speak" not in offers.to(seat):
        return action if fields or not values else None
    if name == "speak" or not (values and fields):
        return action if written == name != "speak" and not (values or fields) else None
    first = next(iter(offers.control(seat, name, None)["parameters"]["properties"].values()))
    given = _COMMA.split(values)
    fits = _is_a_choice(given[0], first)
    if _is_secret(offers, name):
        return action if written == name or written in _IN_CHINESE or fits else None
    well_formed = not offers.checked(offers.actions.read(seat, action))[1]
    # One word for each value is a slip in an action, and is asked for again.
    is_slip = "enum" in first and len(given) == len(fields) and " " not in "".join(given)
    return action if written == name and ((fits and well_formed) or is_slip) else None


def _is_a_choice(value: str, field: dict[str, Any]) -> bool:
    """Whether it is exactly a seat, a place or an option, or stands where a number does."""
    if "enum" in field:
        return fold(value) in (fold(str(choice)) for choice in field["enum"])
    return bool(field.get("type") != "string")


def _is_secret(offers: ActionOffers, name: str) -> bool:
    return name == "whisper" or offers.actions.rules[name].private
