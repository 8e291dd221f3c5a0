"""A turn taken by a model, which is asked again, within bounds, if its reply is unusable."""

from collections.abc import Iterator
from contextlib import contextmanager

from folkmoot.core.events import Message, PassCause
from folkmoot.core.model import ModelFault
from folkmoot.seats.ask import Ask
from folkmoot.seats.context import TurnContext
from folkmoot.seats.model_call import ModelCaller
from folkmoot.seats.outcomes import NoAnswer
from folkmoot.seats.prompt import PromptDraft
from folkmoot.seats.quoting import with_quotation
from folkmoot.seats.replies import TYPED_ATTEMPTS, Objection, interpret
from folkmoot.seats.tool_loop import final_call
from folkmoot.text.reply_cleaning import without_reasoning

_MENDABLE = frozenset({"breach", "impersonating"})


async def answer(turn: TurnContext) -> Message:
    """Raises NoAnswer."""
    return await answer_to(turn, ModelCaller(turn), turn.draft)


async def answer_to(turn: TurnContext, caller: ModelCaller, draft: PromptDraft) -> Message:
    """The same for any prompt, such as one that a Python agent has put together."""
    flawed, prose = None, ""
    for left in reversed(range(TYPED_ATTEMPTS if draft.ask.shape else 2)):
        try:
            message, complaint = await _attempt(turn, caller, draft)
        except NoAnswer as failure:
            decisive = failure.to or (failure.cause == "outage" and turn.stops_in_outage)
            if flawed and not decisive:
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


def _lacks_a_quotation(turn: TurnContext, ask: Ask, speech: Message) -> bool:
    owed = turn.needs_evidence and not (ask.shape or ask.edit)
    return owed and all(citation.status != "verified" for citation in speech.citations)


@contextmanager
def _as_no_answer() -> Iterator[None]:
    try:
        yield
    except ModelFault as fault:
        cause: PassCause = "outage" if fault.is_outage else "refused"
        raise NoAnswer(cause, str(fault), unreachable=fault.kind == "unreachable") from None


async def _attempt(
    turn: TurnContext, caller: ModelCaller, draft: PromptDraft
) -> tuple[Message, Objection]:
    with _as_no_answer():
        call = await final_call(turn, caller, draft)
    if call.finish == "filtered":
        raise NoAnswer("refused", f"{call.model} withheld its reply under a content filter.")
    text = call.text if call.kept is None else without_reasoning(call.text)[: call.kept]
    turn.draft.shortened |= draft.shortened
    return interpret(turn, draft.ask, text, {}, truncated=call.finish == "length")
