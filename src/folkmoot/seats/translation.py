"""Lets a seat hear the others in its own language. Each message is translated once a language."""

import asyncio

from folkmoot.core.events import Answer, Message, Pass
from folkmoot.seats.cast import Cast
from folkmoot.seats.context import TurnContext
from folkmoot.seats.side_jobs import side_job
from folkmoot.text.templates import language_of


async def translate_for(turn: TurnContext) -> None:
    """Record a translation of each foreign message that the seat has yet to read."""
    seat, cast = turn.ask.seat, turn.cast
    kept, language = turn.views.histories.get(seat), cast.language_of(seat)
    unread = turn.views.transcript.view(seat, kept.position if kept else 0)
    foreign = [e.message for e in unread if _language(cast, e.message) != language]
    jobs = (_translate(turn, message, language) for message in foreign)
    for outcome in await asyncio.gather(*jobs, return_exceptions=True):
        if isinstance(outcome, BaseException):
            raise outcome


def _language(cast: Cast, message: Message) -> str:
    if message.origin == "seat":
        return cast.language_of(message.speaker)
    return language_of(message.content) if message.origin == "outside" else cast.wording.language


async def _translate(turn: TurnContext, message: Message, language: str) -> None:
    key = turn.translation_key(message)
    async with turn.locks[key]:
        if any(isinstance(event, Answer | Pass) for event in turn.journal.at(key)):
            return
        # The first seat that may hear it, and not whichever asks first, which is up to timing.
        hearers = (s for s in turn.cast.listeners[language] if s in (message.audience or (s,)))
        cue = turn.words("translate", language=turn.words.language_name(language))
        await side_job(turn, key, cue, [message.content], purpose="translation", seat=next(hearers))
