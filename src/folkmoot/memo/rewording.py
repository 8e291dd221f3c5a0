"""Finds the words that the user wrote in a seat's name, by rewording a message in a fork."""

from collections.abc import Iterable

from folkmoot.core.events import Answer, Message


def is_reworded(said: Message | Answer) -> bool:
    return said.metadata.get("edited") is True


def holds_rewording(text: str, speaker: str, reworded: Iterable[Message]) -> bool:
    """Whether `text` is one of those messages, alone or among others. No `speaker` is anyone."""
    return any(
        speaker in ("", said.speaker) and said.origin == "seat" and said.content.strip() in text
        for said in reworded
    )
