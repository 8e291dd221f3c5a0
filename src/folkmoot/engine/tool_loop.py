"""Lets a model call its tools until it is ready to speak."""

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from folkmoot.core.events import Call, Toolset
from folkmoot.core.model import ToolCall, ToolSpec
from folkmoot.engine.caller import Caller
from folkmoot.engine.draft import Draft, Query
from folkmoot.engine.sizes import weigh_turns
from folkmoot.engine.speech import without_reasoning
from folkmoot.engine.tool_calls import recorded_results, run_calls
from folkmoot.engine.tool_turns import choice_schema, read_choice, search_for

if TYPE_CHECKING:
    from folkmoot.engine.turn import SeatTurn

_MOST_IN_A_REPLY = 64
_SMALLEST_RESULT = 80


async def final_call(turn: "SeatTurn", caller: Caller, draft: Draft) -> Call:
    """The call that holds the seat's answer."""
    toolset = turn.toolset
    if toolset is None or not toolset.tools:
        return await caller.call(draft)
    native, loop = turn.model.takes_tools, _Loop(turn, caller, draft, toolset)
    offered = Query(tools=toolset.tools if native else ())
    # A typed question off the record, such as a ballot, is answered from what the seat knows.
    if draft.ask.shape and not draft.ask.remember:
        return await caller.call(draft, replace(offered, may_call=False))
    while loop.calls_left > 0:
        if not native:
            if not await loop.choose():
                prose = turn.results and not draft.ask.shape and not draft.corrections
                return await caller.call(draft, Query(turn.words("tool.speak") if prose else ""))
            continue
        call = await caller.call(draft, offered)
        if call.calls:
            await loop.answer(call, call.calls[:_MOST_IN_A_REPLY])
        elif loop.owes_a_search:
            await loop.choose()
        else:
            return call
    enough = replace(offered, may_call=False, words=turn.words("tool.enough"))
    return await caller.call(draft, enough)


class _Loop:
    def __init__(self, turn: "SeatTurn", caller: Caller, draft: Draft, toolset: Toolset) -> None:
        self._turn, self._caller, self._draft, self._toolset = turn, caller, draft, toolset

    @property
    def calls_left(self) -> int:
        return self._turn.run.ledger.limits.tool_calls - len(self._turn.results)

    @property
    def owes_a_search(self) -> bool:
        searched = any(result.name in self._toolset.citing for result in self._turn.results)
        return self._turn.needs_evidence and not searched

    async def choose(self) -> bool:
        """Ask for one call as a typed answer, and run it. False if the seat wants none."""
        turn, owed = self._turn, self.owes_a_search
        tools: Sequence[ToolSpec] = self._toolset.tools
        query = Query(
            words=turn.words("tool.choose"),
            schema=choice_schema(tools, optional=True, first=not turn.results),
            tools=tools if turn.model.takes_tools else (),
            may_call=False,
        )
        if owed:
            tools = [tool for tool in tools if tool.name in self._toolset.citing]
            query = replace(
                query,
                words=turn.words("tool.must_search", names=", ".join(tool.name for tool in tools)),
                schema=choice_schema(tools, optional=False, first=True),
            )
        call = await self._caller.call(self._draft, query)
        identity = f"call_{len(turn.draft.thread.turns)}_{call.step}"
        chosen = read_choice(without_reasoning(call.text), identity)
        if owed and (chosen is None or chosen.name not in self._toolset.citing):
            chosen = search_for(tools[0], f"{turn.agent.stance} {turn.run.start.topic}", identity)
        # A weak model asks for the same thing again and again.
        made = [(result.name, result.arguments) for result in turn.results]
        if chosen is None or (chosen.name, chosen.arguments) in made:
            return False
        await self.answer(call, [chosen])
        return True

    async def answer(self, call: Call, calls: Sequence[ToolCall]) -> None:
        turn = self._turn
        results = recorded_results(turn, call.step)
        if len(results) < len(calls):
            room = self._room(len(calls))
            results = await run_calls(turn, call.step, calls, allowed=self.calls_left, room=room)
        turn.take_in(call, results)

    def _room(self, calls: int) -> int:
        """Each reply's results may take half of what is left of the turn's share of the budget."""
        turn = self._turn
        room = turn.run.ledger.limits.tool_result
        if budget := turn.budget():
            left = turn.draft.thread.gauge.room(budget) * 2 // 3 - weigh_turns(turn.draft.work)
            room = min(room, max(left // 2 // calls, _SMALLEST_RESULT))
        return room
