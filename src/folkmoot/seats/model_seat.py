"""Gets a usable answer from a seat's model, asking again a bounded number of times."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import TYPE_CHECKING, Any, NamedTuple

from folkmoot.core.codec import as_json, valid_text
from folkmoot.core.errors import RunError
from folkmoot.core.events import Message, Pass, PassCause
from folkmoot.core.model import ModelFault
from folkmoot.engine.branch_state import Ask
from folkmoot.seats.cast import Cast
from folkmoot.seats.model_call import Caller
from folkmoot.seats.prompt import Draft
from folkmoot.seats.quoting import with_quotation
from folkmoot.seats.tool_loop import final_call
from folkmoot.text.reply_cleaning import Speech, clean, without_reasoning
from folkmoot.text.schemas import Unreadable
from folkmoot.text.sentences import to_last_sentence
from folkmoot.text.words import count_words

if TYPE_CHECKING:
    from folkmoot.seats.turn import SeatTurn

TYPED_ATTEMPTS = 3
_MENDABLE = frozenset({"breach", "impersonating"})


class NoAnswer(RunError):
    """A seat's model gave nothing usable. Unless an agent catches this, the seat passes."""

    def __init__(
        self,
        cause: PassCause,
        reason: str,
        *,
        prose: str = "",
        correction: str = "",
        unreachable: bool = False,
    ) -> None:
        super().__init__(reason)
        self.cause = cause
        self.prose = prose
        self.correction = correction
        """What to say in asking again, where that is worth it."""
        self.unreachable = unreachable


class Complaint(NamedTuple):
    text: str = ""
    standalone: bool = False
    """It makes sense without the answer. The seat is then not shown that, and cannot mention it."""


def interpret(
    turn: "SeatTurn", ask: Ask, raw: str, metadata: dict[str, Any], *, truncated: bool
) -> tuple[Message, Complaint]:
    """The message that a raw reply amounts to, and any complaint about it. Raises NoAnswer."""
    cast, data, complaint = turn.run.cast, None, ""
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


def _more_tokens(turn: "SeatTurn") -> str:
    more = max(4 * (turn.agent.max_tokens or 0), 4096)
    return f"Raise max_tokens, as with --set 'agents.*.max_tokens={more}'."


def _judged(turn: "SeatTurn", ask: Ask, message: Message, breach: str) -> tuple[Message, Complaint]:
    cites = turn.run.cast.toolkits and not turn.agent.human
    # What counts is what the others will get, and not the form that it came in.
    heard = message
    if ask.edit and (cites or ask.max_words):
        heard = ask.edit(message) or replace(message, content="")
    if cites:
        # Its many patterns are slow to compile, and most runs have no tools.
        from folkmoot.citations.evidence import examined

        text = _words_in(heard.data) if ask.shape and not ask.edit and heard.data else heard.content
        message = examined(
            message, text, turn.draft.thread.sources, turn.results, turn.run.cast.aliases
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
        return message, Complaint()
    flagged = replace(message, flags=(*message.flags, *filter(faults.get, faults)))
    return flagged, Complaint(" ".join(complaints), standalone)


def _words_in(data: Any) -> str:
    if isinstance(data, dict | list):
        return "\n".join(map(_words_in, data.values() if isinstance(data, dict) else data))
    return data if isinstance(data, str) else ""


def edited(cast: Cast, ask: Ask, message: Message) -> Message:
    """The message as the protocol wants it on the record. Raises NoAnswer if it does not."""
    if ask.edit is None:
        return message
    new, agent = ask.edit(message), cast.agents[ask.seat]
    if isinstance(new, Pass):
        raise NoAnswer(new.cause, new.reason, prose=message.content)
    if new and not agent.human:
        whole = ask.verbatim or agent.verbatim
        speech = clean(new.content, agent, cast.labels, verbatim=whole)
        flags = tuple(dict.fromkeys((*message.flags, *speech.flags)))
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


async def from_model(turn: "SeatTurn", caller: Caller, draft: Draft) -> Message:
    """Raises NoAnswer."""
    flawed, prose = None, ""
    for left in reversed(range(TYPED_ATTEMPTS if draft.ask.shape else 2)):
        try:
            message, complaint = await _attempt(turn, caller, draft)
        except NoAnswer as failure:
            if flawed and not turn.run.waits_out(failure.cause):
                message = flawed
                break
            # The first try says most: later ones answer the complaint instead of the question.
            prose = prose or failure.prose
            if not left or not failure.correction:
                failure.prose = prose
                raise
            draft.correct(failure.prose, failure.correction)
            continue
        # A seat that has had to pick its quotation before is not asked again to write one.
        hopeless = complaint.text and _MENDABLE.isdisjoint(message.flags) and turn.picks_quotations
        if flawed or not left or hopeless or not complaint.text:
            break
        flawed = message
        draft.correct(None if complaint.standalone else message.content, complaint.text)
    if _lacks_a_quotation(turn, draft.ask, message):
        with _as_no_answer():
            return await with_quotation(turn, caller, draft, message)
    return message


def _lacks_a_quotation(turn: "SeatTurn", ask: Ask, speech: Message) -> bool:
    owed = turn.needs_evidence and not (ask.shape or ask.edit)
    return owed and all(citation.status != "verified" for citation in speech.citations)


@contextmanager
def _as_no_answer() -> Iterator[None]:
    try:
        yield
    except ModelFault as fault:
        cause: PassCause = "outage" if fault.is_outage else "refused"
        raise NoAnswer(cause, str(fault), unreachable=fault.kind == "unreachable") from None


async def _attempt(turn: "SeatTurn", caller: Caller, draft: Draft) -> tuple[Message, Complaint]:
    with _as_no_answer():
        call = await final_call(turn, caller, draft)
    if call.finish == "filtered":
        raise NoAnswer("refused", f"{call.model} withheld its reply under a content filter.")
    text = call.text if call.kept is None else without_reasoning(call.text)[: call.kept]
    turn.draft.shortened |= draft.shortened
    return interpret(turn, draft.ask, text, {}, truncated=call.finish == "length")
