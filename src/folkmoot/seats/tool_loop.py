"""Lets a model call its tools until it is ready to speak."""

import hashlib
from collections.abc import Sequence
from dataclasses import replace

from folkmoot.core.codec import encode, valid_text
from folkmoot.core.events import Call, Toolset
from folkmoot.core.model import ToolCall, ToolSpec
from folkmoot.seats.context import TurnContext
from folkmoot.seats.hand_off import HAND_OFF, only_hands_off, target_in
from folkmoot.seats.model_call import ModelCaller
from folkmoot.seats.outcomes import handed_to
from folkmoot.seats.prompt import PLAIN, PromptDraft, Query
from folkmoot.seats.tool_prompts import choice_schema, read_choice, search_for, take_in
from folkmoot.seats.tool_runner import recorded_results, run_calls
from folkmoot.text.authorship import quoted
from folkmoot.text.reply_cleaning import without_reasoning
from folkmoot.text.reply_markup import split
from folkmoot.text.schemas import Shape, Unreadable, object_schema
from folkmoot.text.tokens import clip, estimate, weigh_turns
from folkmoot.text.written_calls import MOST_IN_A_REPLY, bare_calls

_SMALLEST_RESULT = 80
_SHORT_CUE = 120
"""In tokens. A longer one is not worth repeating."""


async def final_call(turn: TurnContext, caller: ModelCaller, draft: PromptDraft) -> Call:
    """The call that holds the seat's answer."""
    toolset = turn.toolset
    if toolset is None or not toolset.tools:
        return await _answer(turn, caller, draft, PLAIN)
    native, loop = turn.model.takes_tools, _Loop(turn, caller, draft, toolset)
    offered = Query(tools=toolset.tools if native else ())
    # A typed question off the record, such as a ballot, is answered from what the seat knows.
    ask = draft.ask
    if ask.tools is False or (ask.tools is None and ask.shape and not ask.remember):
        return await _answer(turn, caller, draft, replace(offered, may_call=False))
    while loop.calls_left > 0:
        if native:
            call = await caller.call(draft, offered)
            if calls := call.calls[:MOST_IN_A_REPLY] or _written(turn, draft, call):
                await loop.answer(call, calls)
            elif loop.owes_a_search:
                await loop.choose()
            else:
                return call
        elif not await loop.choose():
            query = Query(_back_to_the_cue(turn, draft))
            call = await caller.call(draft, query)
            if not (calls := loop.not_yet_made(_written(turn, draft, call))):
                return await _answer(turn, caller, draft, query, call)
            await loop.answer(call, calls)
    enough = replace(offered, may_call=False, words=turn.words("tool.enough"))
    return await _answer(turn, caller, draft, enough)


def _back_to_the_cue(turn: TurnContext, draft: PromptDraft) -> str:
    """After reading results, a small model has forgotten what it was asked, and on which side."""
    if not turn.results or draft.ask.shape or any(t.role == "assistant" for t in draft.corrections):
        return ""
    return turn.words("tool.speak", cue=draft.cue if estimate(draft.cue) <= _SHORT_CUE else "")


async def _answer(
    turn: TurnContext,
    caller: ModelCaller,
    draft: PromptDraft,
    query: Query,
    call: Call | None = None,
) -> Call:
    """Ask where no tool can be called, and once more if the reply is a call all the same."""
    call = call or await caller.call(draft, query)
    if not _written(turn, draft, call) or _fits_shape(turn, draft, call):
        return call
    correction = turn.words("tool.not_now")
    if not draft.corrections:
        draft.correct(_spoken(call), correction)
        call = await caller.call(draft, query)
    elif not draft.ask.shape:
        # The earlier complaint still stands. A typed answer has its own count of attempts.
        words = f"{query.words} {correction}".strip()
        call = await caller.call(draft, replace(query, words=words))
    if _written(turn, draft, call) and not _spoken(call):
        return replace(call, text="")
    return call


def _written(turn: TurnContext, draft: PromptDraft, call: Call) -> Sequence[ToolCall]:
    """The calls that a reply holds as text."""
    speech, _, found = split(call.text)
    if not found and (bare := bare_calls(speech.strip())):
        names = {tool.name for tool in turn.toolset.tools} if turn.toolset else set()
        if all(each.name in names for each in bare) and not _fits_shape(turn, draft, call):
            found = bare
    return [
        ToolCall(_call_id(f"{turn.key}/{call.step}.{index}"), name, valid_text(arguments))
        for index, (name, arguments) in enumerate(found)
    ]


def _call_id(place: str) -> str:
    """Nine letters and digits, which is the only form that Mistral takes."""
    return hashlib.sha256(place.encode()).hexdigest()[:9]


def _spoken(call: Call) -> str:
    speech = without_reasoning(call.text)
    return "" if bare_calls(speech) else speech


def _fits_shape(turn: TurnContext, draft: PromptDraft, call: Call) -> bool:
    """Whether the reply holds the typed answer that was asked for, which may look like a call."""
    if draft.ask.shape is None:
        return False
    try:
        draft.ask.shape.read(without_reasoning(call.text), turn.cast.aliases)
    except Unreadable:
        return False
    return True


class _Loop:
    def __init__(
        self, turn: TurnContext, caller: ModelCaller, draft: PromptDraft, toolset: Toolset
    ) -> None:
        self._turn, self._caller, self._draft, self._toolset = turn, caller, draft, toolset

    @property
    def calls_left(self) -> int:
        return self._turn.ledger.limits.tool_calls - len(self._turn.results)

    @property
    def owes_a_search(self) -> bool:
        searched = any(result.name in self._toolset.citing for result in self._turn.results)
        return self._turn.needs_evidence and not (searched or self._turn.sees_all_sources)

    async def choose(self) -> bool:
        """Ask for one call as a typed answer, and run it. False if the seat wants none."""
        turn, owed = self._turn, self.owes_a_search
        tools: Sequence[ToolSpec] = self._toolset.tools
        if self._turn.sees_all_sources and len(self._toolset.citing) == len(tools):
            return False
        if only_hands_off(self._toolset):
            return await self._choose_who()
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
        identity = f"call_{len(turn.draft.history.turns)}_{call.step}"
        chosen = _written(turn, self._draft, call) if split(call.text).calls else ()
        if not chosen and (choice := read_choice(without_reasoning(call.text), identity)):
            chosen = [choice]
        if owed and not any(each.name in self._toolset.citing for each in chosen):
            topic = f"{turn.agent.stance} {turn.start.topic}"
            chosen = [search_for(tools[0], topic, identity)]
        if chosen := self.not_yet_made(chosen):
            await self.answer(call, chosen)
        return bool(chosen)

    async def _choose_who(self) -> bool:
        """A small model that is offered a tool uses it, but can say whose job a message is."""
        turn, own = self._turn, self._turn.ask.seat
        # It leans to its own name, and more so if that comes first.
        names = [*self._toolset.tools[0].parameters["properties"]["to"]["enum"], own]
        shape = Shape(object_schema({"who": {"type": "string", "enum": names}}))
        latest = "".join(entry.message.content for entry in turn.entries(last=1))
        text = quoted(clip(latest, _SHORT_CUE, turn.words("cut.middle")))
        words = turn.words("chat.who", text=text, names=encode(names))
        call = await self._caller.call(self._draft, Query(words, shape.schema, may_call=False))
        try:
            who = shape.read(without_reasoning(call.text), turn.cast.aliases)["who"]
        except Unreadable:
            return False
        if who != own:
            identity = _call_id(f"{turn.key}/{call.step}.0")
            await self.answer(call, [ToolCall(identity, HAND_OFF, encode({"to": who}))])
        return False

    def not_yet_made(self, calls: Sequence[ToolCall]) -> Sequence[ToolCall]:
        """A weak model asks for the same thing again and again."""
        made = {(result.name, result.arguments) for result in self._turn.results}
        return [call for call in calls if (call.name, call.arguments) not in made]

    async def answer(self, call: Call, calls: Sequence[ToolCall]) -> None:
        turn = self._turn
        results = recorded_results(turn, call.step)
        if len(results) < len(calls):
            room = self._room(len(calls))
            results = await run_calls(turn, call.step, calls, allowed=self.calls_left, room=room)
        take_in(turn, call, results)
        if turn.agent.handoffs and (seat := target_in(results)):
            raise handed_to(seat)

    def _room(self, calls: int) -> int:
        """Each reply's results may take half of what is left of the turn's share of the budget."""
        turn = self._turn
        room = turn.ledger.limits.tool_result
        if budget := turn.budget():
            left = turn.draft.history.gauge.room(budget) * 2 // 3 - weigh_turns(turn.draft.work)
            room = min(room, max(left // 2 // calls, _SMALLEST_RESULT))
        return room
