"""A turn's calls to its model: answered from the log where it has them, and else made."""

from collections.abc import Sequence
from itertools import zip_longest

from folkmoot.core.events import Call, Cut
from folkmoot.core.model import ModelFault, Request, Turn
from folkmoot.core.suspension import Mismatch
from folkmoot.seats.context import TurnContext
from folkmoot.seats.live_call import LiveCall, apply_cut, recall_thinking
from folkmoot.seats.prompt import PLAIN, PromptDraft, Query
from folkmoot.seats.tool_prompts import take_in
from folkmoot.seats.tool_runner import recorded_results


class ModelCaller:
    """Makes a turn's calls, numbered from 0."""

    def __init__(self, turn: TurnContext) -> None:
        self._turn = turn
        self._steps = 0

    async def call(self, draft: PromptDraft, query: Query = PLAIN) -> Call:
        """Raises ModelFault if this seat gets no answer, and Suspension if the run must stop."""
        step, self._steps = self._steps, self._steps + 1
        turn, draft.query = self._turn, query
        for event in self._turn.journal.at(turn.key):
            if isinstance(event, Cut) and event.step == step:
                apply_cut(turn, event, draft)
        if call := self._turn.journal.find(turn.key, Call, step):
            if self._turn.replaying:
                _compare_prompts(
                    call, self._turn.journal.prompts.prompt_of(call), draft.prompt()[0]
                )
        else:
            call = await LiveCall(turn, draft, step).make()
        _calibrate(turn, call)
        return call


def restore_calls(turn: TurnContext) -> None:
    """Leave the seat as its recorded calls and their tools' results left it."""
    events = turn.journal.at(turn.key)
    recall_thinking(turn, events)
    for event in events:
        if isinstance(event, Cut):
            apply_cut(turn, event, turn.draft)
        elif isinstance(event, Call):
            _calibrate(turn, event)
            if results := recorded_results(turn, event.step):
                take_in(turn, event, results)


async def service_answers(turn: TurnContext) -> bool:
    """Ask the seat's model something trivial, to see whether its service is up."""
    turns = [Turn("system", (turn.words("errand"),)), Turn("user", (turn.words("probe"),))]
    try:
        reply = await turn.model(Request(turns, {"max_tokens": 16}, purpose="probe"))
    except Exception as fault:
        return not isinstance(fault, ModelFault) or fault.kind in ("refused", "lasting")
    used = {"usage": reply.usage, "estimate": 40, "size": reply.usage.input_tokens}
    turn.ledger.count(
        turn.journal.add_call(
            "", turns, seat=turn.ask.seat, purpose="probe", model=reply.model, **used
        )
    )
    return True


def _calibrate(turn: TurnContext, call: Call) -> None:
    history = turn.draft.history
    history.gauge = history.gauge.after(call.estimate, call.size)


def _compare_prompts(call: Call, recorded: Sequence[Turn], rebuilt: Sequence[Turn]) -> None:
    for number, turns in enumerate(zip_longest(recorded, rebuilt), 1):
        then, now = (f"{turn.role}: {turn.text}" if turn else "" for turn in turns)
        if then != now:
            where = f"message {number} of the prompt to {call.seat} (event {call.seq})"
            raise Mismatch.between(where, then, now)
