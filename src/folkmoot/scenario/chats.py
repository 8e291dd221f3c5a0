"""Fits a scenario to a chat that a client sends whole, with its instructions and earlier turns."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import takewhile
from typing import Any, NamedTuple

from folkmoot.protocols.chat import Chat
from folkmoot.protocols.sequel import Sequel
from folkmoot.protocols.survey import Questionnaire
from folkmoot.scenario.checking import checked
from folkmoot.scenario.scenario import Scenario, asked
from folkmoot.text.templates import Wording, language_of

USER, ASSISTANT = "user", "assistant"
_INSTRUCTIONS = "given-instructions"


class ChatLine(NamedTuple):
    speaker: str
    text: str


class FittedChat(NamedTuple):
    scenario: Scenario
    lines: Sequence[ChatLine]
    """To be added to its conversation before that runs."""


def is_chat(scenario: Scenario) -> bool:
    """Whether it answers messages on a topic of its own."""
    return _kind_of(scenario) == Chat.kind


def fitted_to_chat(scenario: Scenario, instructions: str, lines: Sequence[ChatLine]) -> FittedChat:
    """The user's opening is the topic. Once that has been answered, the run is a follow-up.

    `lines` must hold one of the user's.
    """
    # As a variable's value, the text is marked as someone's words, and draws on no other value.
    values = {_INSTRUCTIONS: instructions} if instructions else None
    if is_chat(scenario):
        return _with_lines(_instructed(asked(scenario, None, values), instructions), lines)
    greeting = list(takewhile(lambda line: line.speaker != USER, lines))
    opening = list(takewhile(lambda line: line.speaker == USER, lines[len(greeting) :]))
    later = lines[len(greeting) + len(opening) :]
    topic = "\n\n".join(line.text for line in opening)
    scenario = _instructed(asked(scenario, topic, values), instructions)
    alone = _kind_of(scenario) == Questionnaire.kind
    if later:
        protocol = {"type": Sequel.kind, "after": scenario.data.get("protocol")}
        scenario = _changed(scenario, protocol=protocol, conditions={})
    # A scenario may take the opening as its material, such as a diff, and keep its own topic.
    told = lines if later and scenario.keys.topic != topic else [*greeting, *later]
    # A survey's earlier answers are those of all its respondents, which none of them may read.
    return _with_lines(scenario, [line for line in told if not alone or line.speaker != ASSISTANT])


def _kind_of(scenario: Scenario) -> object:
    protocol = scenario.keys.protocol
    return protocol.get("type") if isinstance(protocol, dict) else protocol


def _with_lines(scenario: Scenario, lines: Sequence[ChatLine]) -> FittedChat:
    """A request does not say which seat wrote an earlier answer, so those are the group's."""
    group = _wording(scenario)("chat_request.group")
    named = [ChatLine(group if who == ASSISTANT else who, text) for who, text in lines]
    return FittedChat(scenario, named)


def _instructed(scenario: Scenario, instructions: str) -> Scenario:
    if not instructions:
        return scenario
    own = scenario.data.get("rules", [])
    rule = _wording(scenario)("chat_request.instructions", text=f"${{{_INSTRUCTIONS}}}")
    return _changed(scenario, rules=[*([own] if isinstance(own, str) else own), rule])


def _wording(scenario: Scenario) -> Wording:
    keys = scenario.keys
    return Wording(keys.topic, keys.language or language_of(keys.topic), keys.prompts)


def _changed(scenario: Scenario, **changes: Any) -> Scenario:
    data, keys = checked(scenario.data | changes)
    return replace(scenario, data=data, keys=keys)
