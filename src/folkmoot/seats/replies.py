"""Turns a raw reply, whoever gave it, into a message, and finds what is wrong with it."""

from dataclasses import replace
from typing import Any, NamedTuple

from folkmoot.core.codec import as_json, valid_text
from folkmoot.core.events import Message, Pass, PassCause
from folkmoot.seats.ask import Ask
from folkmoot.seats.context import TurnContext
from folkmoot.seats.outcomes import NoAnswer
from folkmoot.text.reply_cleaning import Speech, clean
from folkmoot.text.schemas import Unreadable
from folkmoot.text.sentences import to_last_sentence
from folkmoot.text.words import count_words

TYPED_ATTEMPTS = 3


class Objection(NamedTuple):
    text: str = ""
    standalone: bool = False
    """It makes sense without the answer. The seat is then not shown that, and cannot mention it."""


def interpret(
    turn: TurnContext, ask: Ask, raw: str, metadata: dict[str, Any], *, truncated: bool
) -> tuple[Message, Objection]:
    """The message that a raw reply amounts to, and any complaint about it. Raises NoAnswer."""
    cast, data, complaint = turn.cast, None, ""
    if turn.agent.human:
        speech = Speech(raw.strip())
    else:
        speech = clean(raw, turn.agent, cast.labels, verbatim=turn.verbatim or bool(ask.shape))
    text, trimmed = speech.text, speech.trimmed
    if ask.shape:
        try:
            data = ask.shape.read(text, cast.aliases)
        except Unreadable as problem:
            complaint = turn.words("typed.cut" if truncated else "typed.again", problem=problem)
            complaint = turn.words("typed.person") if turn.agent.human else complaint
            if not ask.lenient and (text or not truncated):
                cause: PassCause = "capped" if truncated else "unreadable"
                reason = f"Its answer could not be read: {problem}."
                reason = f"Its answer was cut off. {_more_tokens(turn)}" if truncated else reason
                raise NoAnswer(cause, reason, prose=text, correction=complaint) from None
    if trimmed and not text:
        again = turn.words("seat.impersonated", name=ask.seat)
        raise NoAnswer("empty", "It spoke only for other seats.", correction=again)
    if not text and truncated:
        raise NoAnswer("capped", f"It ran out of tokens before it spoke. {_more_tokens(turn)}")
    if not text:
        raise NoAnswer("empty", "Its reply was empty, or held only reasoning or a tool call.")
    if truncated and not (trimmed or ask.shape):
        text = to_last_sentence(text)
    flaws = {
        "truncated": truncated and not trimmed,
        "unreadable": bool(complaint),
        "shortened": turn.draft.shortened,
    }
    message = Message(
        key=turn.key,
        op=ask.op,
        audience=ask.audience,
        speaker=ask.seat,
        content=text,
        metadata=metadata,
        data=data,
        flags=(*speech.flags, *(flag for flag, holds in flaws.items() if holds)),
    )
    return _judged(turn, ask, message, complaint)


def _more_tokens(turn: TurnContext) -> str:
    more = max(4 * (turn.agent.max_tokens or 0), 4096)
    return f"Raise max_tokens, as with --set 'agents.*.max_tokens={more}'."


def _judged(
    turn: TurnContext, ask: Ask, message: Message, breach: str
) -> tuple[Message, Objection]:
    cites = turn.cast.toolkits and not turn.agent.human
    # What counts is what the others will get, and not the form that it came in.
    heard = message
    if ask.edit and (cites or ask.max_words):
        heard = ask.edit(message) or replace(message, content="")
    if cites:
        # Its many patterns are slow to compile, and most runs have no tools.
        from folkmoot.citations.evidence import examined

        text = _words_in(heard.data) if ask.shape and not ask.edit and heard.data else heard.content
        message = examined(
            message, text, turn.draft.history.sources, turn.results, turn.cast.aliases
        )
    breach = breach or (ask.check(message) if ask.check else "") or ""
    standalone = not breach
    if not breach and ask.max_words and (count := count_words(heard.content)) > ask.max_words:
        breach = turn.words("rule.too_long", count=count, limit=ask.max_words)
    faults = {"breach": breach}
    if turn.needs_evidence and all(c.status == "unknown" for c in message.citations):
        faults["uncited"] = turn.words("tool.uncited")
    complaints = [text for text in faults.values() if text]
    if "impersonating" in message.flags:
        complaints.append(turn.words("seat.impersonated", name=ask.seat))
    if not complaints:
        return message, Objection()
    flagged = replace(message, flags=(*message.flags, *filter(faults.get, faults)))
    return flagged, Objection(" ".join(complaints), standalone)


def _words_in(data: Any) -> str:
    if isinstance(data, dict | list):
        return "\n".join(map(_words_in, data.values() if isinstance(data, dict) else data))
    return data if isinstance(data, str) else ""


def edited(turn: TurnContext, message: Message) -> Message:
    """The message as the protocol wants it on the record. Raises NoAnswer if it does not."""
    ask, cast, agent = turn.ask, turn.cast, turn.agent
    if ask.edit is None:
        return message
    new = ask.edit(message)
    if isinstance(new, Pass):
        raise NoAnswer(new.cause, new.reason, prose=message.content)
    if new and not agent.human:
        speech = clean(new.content, agent, cast.labels, verbatim=turn.verbatim)
        flags = tuple(dict.fromkeys((*new.flags, *speech.flags)))
        new = replace(new, content=speech.text, flags=flags)
    if new is None or not new.content.strip():
        why = (ask.check and ask.check(message)) or "the rules do not allow it"
        raise NoAnswer("dropped", f"Its answer was dropped: {why}", prose=message.content)
    return replace(
        message,
        content=valid_text(new.content),
        audience=cast.audience(new.audience, ask.seat),
        flags=new.flags,
        data=as_json(new.data),
        metadata=as_json(new.metadata),
    )
