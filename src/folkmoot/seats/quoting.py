"""Gets a quotation from a seat that cannot copy one: it picks a sentence, and code inserts it."""

from collections.abc import Mapping
from dataclasses import replace
from typing import NamedTuple

from folkmoot.citations.checking import check_citations
from folkmoot.core.events import Message
from folkmoot.core.model import ModelFault
from folkmoot.core.passages import Passage
from folkmoot.seats.context import TurnContext
from folkmoot.seats.model_call import ModelCaller
from folkmoot.seats.prompt import PromptDraft, Query
from folkmoot.text.reply_cleaning import without_reasoning
from folkmoot.text.schemas import Shape, Unreadable, object_schema
from folkmoot.text.sentences import sentences_of
from folkmoot.text.words import words_of

MOST_OFFERED = 6
_LENGTHS = range(5, 91)
"""In words, of a sentence that is worth quoting."""
_REMEMBERED = 20
"""How many of the latest messages are searched for a sentence that has been quoted already."""


class _Sentence(NamedTuple):
    label: str
    text: str


async def with_quotation(
    turn: TurnContext, caller: ModelCaller, draft: PromptDraft, speech: Message
) -> Message:
    """The speech with a sentence of the seat's sources after it, unless it picks none."""
    sources, words = turn.draft.history.sources, turn.words
    heard = "\n".join(entry.line for entry in turn.entries(last=_REMEMBERED))
    if not (offered := _candidates(sources, speech.content, heard)):
        return speech
    numbered = "\n".join(f"{number}. {each.text}" for number, each in enumerate(offered, 1))
    number = {"type": "integer", "minimum": 1, "maximum": len(offered)}
    shape = Shape(object_schema({"sentence": {"anyOf": [number, {"type": "null"}]}}))
    query = Query(schema=shape.schema, tools=draft.query.tools, may_call=False, purpose="quotation")
    question = replace(draft)
    question.follow(speech.content, words("tool.pick", sentences=numbered))
    try:
        call = await caller.call(question, query)
        choice = shape.read(without_reasoning(call.text), {})["sentence"]
    except Unreadable:
        return speech
    except ModelFault as fault:
        if fault.is_outage and turn.stops_in_outage:
            raise
        return speech
    if not choice:
        return speech
    label, text = offered[int(choice) - 1]
    quotation = words("tool.quotation", text=text, label=label)
    return replace(
        speech,
        content=f"{speech.content}\n\n{quotation}",
        citations=(*speech.citations, *check_citations(quotation, sources)),
        flags=(*(flag for flag in speech.flags if flag != "uncited"), "picked"),
    )


def _candidates(sources: Mapping[str, Passage], speech: str, heard: str) -> list[_Sentence]:
    """Those that nobody has quoted come first, and then those with most in common with it."""
    said = _terms(speech)
    labels = {
        text: label
        for label, passage in sources.items()
        for text in sentences_of(passage.text)
        # A passage may begin in the middle of a sentence.
        if len(words_of(text)) in _LENGTHS and not text[0].islower()
    }
    best = sorted(labels, key=lambda text: (text in heard, -len(said & _terms(text))))
    return [_Sentence(labels[text], text) for text in best[:MOST_OFFERED]]


def _terms(text: str) -> set[str]:
    """Rough stems of the longer words, and every Chinese character."""
    return {word[:5] for word in words_of(text) if len(word) > 3 or not word.isascii()}
