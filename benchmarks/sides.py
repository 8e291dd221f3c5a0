"""Has a model say which side a speech is on, and tries it on speeches whose side is known."""

import asyncio
import tomllib
from pathlib import Path

from folkmoot.core.model import Request, Turn
from folkmoot.engine.speech import without_reasoning
from folkmoot.engine.typed import Shape
from folkmoot.models import open_model

_QUESTION = (
    'Speech: "{speech}"\n\nDoes this speaker think that {idea} is a good idea or a bad idea?'
)
_ANSWER = Shape({"type": "string", "enum": ["good", "bad"]})


def favours(labeller, idea, speech):
    """The labeller is told neither who spoke, nor which side they were given."""
    turns = [Turn("user", (_QUESTION.format(speech=speech, idea=idea),))]
    reply = asyncio.run(open_model(labeller)(Request(turns, {"temperature": 0}, _ANSWER.schema)))
    return _ANSWER.read(without_reasoning(reply.text), {}) == "good"


def try_labeller(labeller):
    """Whether it is right about each of the known speeches."""
    known = tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8"))
    return [
        favours(labeller, idea, speech) == (side == "for")
        for idea, sides in known.items()
        for side, speeches in sides.items()
        for speech in speeches
    ]
