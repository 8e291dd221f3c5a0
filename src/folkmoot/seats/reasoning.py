"""Room for a model to reason in, beyond the `max_tokens` that limit its words.

Services count reasoning against a request's cap, so a model that thinks first can use all of it
and say nothing. Which models do is learnt from their replies, once for each in a process.
"""

import asyncio
import re
from dataclasses import dataclass
from typing import NamedTuple

from folkmoot.core.events import Call
from folkmoot.core.model import Model, Reply
from folkmoot.text.reply_markup import reasoning_in, split
from folkmoot.text.tokens import estimate

FIRST_ROOM, MOST_ROOM = 4096, 32768
"""The tokens that reasoning gets: at first, and when that proves too little."""
_ROOM_AT: dict[str | None, int] = {"low": FIRST_ROOM, "medium": FIRST_ROOM, "high": MOST_ROOM}
"""A seat that is asked to reason has room from its first call."""
_NEGLIGIBLE = 8
"""A model whose thinking is switched off may still write an empty block."""
# The names of models whose template may open the reasoning, and how reasoning tends to begin.
_REASONERS = r"(?i)\br1\b|think|reason|qwq|qwen-?3|minimax-m|nemotron|glm-?(z|4\.[5-9]|5)"
_MUSING = (
    r"\s*((Okay|OK|Alright|Hmm),? (so|let|the user|I need)|Thinking Process|The user (is|wants)"
    r"|(First, )?(I|We) need to (answer|respond|figure)|嗯，|(好的?|首先)，(用户|我需要|我现在))"
)


class Split(NamedTuple):
    """How a reply's output tokens divide."""

    thought: int
    words: int


@dataclass(slots=True)
class Thinking:
    """What one model's reasoning is known to need."""

    room: int = 0
    """Added to the cap. 0 until the model has been seen to reason."""
    least: int = 0
    """The room below which a call is not worth paying for, should a budget be short."""
    overran: bool = False
    """It has filled a cap, so the service's default cap cannot be relied on."""
    unopened: bool = False
    """Its chat template opens the reasoning, so a reply is reasoning until a tag closes it."""
    suspected: bool = False
    """It may be such a model, and no reply has yet got far enough to show."""
    ended: bool = False
    """A reply has ended of itself."""
    trial: asyncio.Lock | None = None
    """Until the room has proved enough, calls try it one at a time."""

    def observe(self, reply: Reply | Call, cap: int | None) -> bool:
        """Learn from a reply to a seat with this `max_tokens`. True if reasoning crowded it out."""
        cut = reply.finish == "length"
        marked = bool(reply.reasoning or reply.reasoning_tokens or reasoning_in(reply.text))
        spent = reply.usage.output_tokens or 0
        if self.suspected and not marked and (not cut or spent >= MOST_ROOM):
            # Those were its words after all.
            self.room, self.least, self.overran, self.ended = 0, 0, False, True
        self.ended |= not cut
        self.suspected = not (marked or self.ended) and (self.suspected or _may_be_thought(reply))
        if not (cut or marked):
            return False
        self.unopened |= "</think>" in reply.text and "<think>" not in reply.text
        thought, words = self.split(reply)
        silent = cut and not words
        if thought <= _NEGLIGIBLE and not silent:
            return False
        crowded = cut and (cap is None or words < cap * 0.9)
        self.least = max(self.least, 2 * thought if crowded else thought * 5 // 4)
        self.room = max(self.room, FIRST_ROOM if 2 * thought <= FIRST_ROOM else MOST_ROOM)
        self.overran |= crowded
        return crowded

    def split(self, reply: Reply | Call) -> Split:
        speech, reasoning, as_text = split(reply.text)
        said = speech.strip() + "".join(call.arguments for call in reply.calls or as_text)
        written = reply.reasoning + reasoning
        if (self.unopened or self.suspected) and reply.finish == "length" and not written:
            said, written = "", reply.text
        thought, words = (estimate(text) if text else 0 for text in (written, said))
        if not (total := reply.usage.output_tokens):
            return Split(thought, words)
        if not words:
            return Split(total, 0)
        if counted := reply.reasoning_tokens:
            return Split(counted, max(total - counted, 1))
        if thought:
            # What a service shows of the reasoning may be only a summary.
            words = min(words, total * words // (words + thought) or 1)
            return Split(total - words, words)
        # No tokenizer needs so many tokens for so few words: the rest is reasoning that is hidden.
        return Split(total - words, words) if total > 3 * words + 50 else Split(0, total)


def _may_be_thought(cut: Reply | Call) -> bool:
    """A guess, which costs one more call if it is wrong."""
    at_length = (cut.usage.output_tokens or 0) >= FIRST_ROOM
    return at_length or bool(re.search(_REASONERS, cut.model) or re.match(_MUSING, cut.text))


_known: dict[tuple[str, str, str | None], Thinking] = {}


def thinking_of(model: Model, level: str | None) -> Thinking:
    """For a model that is asked to reason at this `level`. All of a process's runs share it."""
    key = model.endpoint, model.name, level
    if key not in _known:
        if len(_known) > 1024:
            del _known[next(iter(_known))]
        _known[key] = Thinking(room=_ROOM_AT.get(level, 0))
    return _known[key]
