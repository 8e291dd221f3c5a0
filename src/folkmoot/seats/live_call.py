"""One new call to a model: fitted to its window, reserved in the budget, sent and recorded."""

import asyncio
import hashlib
import time
from collections.abc import Iterable
from dataclasses import astuple, replace
from typing import Any

from folkmoot.core.codec import valid_text
from folkmoot.core.events import Call, Cut, Event, Retry, Token
from folkmoot.core.model import ModelFault, Reply, Request, ToolCall
from folkmoot.core.secrets import redact
from folkmoot.core.suspension import Suspension
from folkmoot.core.usage import Spent, Usage
from folkmoot.log.ledger import REPLY_ROOM, prompt_budget
from folkmoot.seats.context import TurnContext
from folkmoot.seats.prompt import PromptDraft
from folkmoot.seats.reasoning import thinking_of
from folkmoot.text.reply_cleaning import Cleaner, without_reasoning
from folkmoot.text.reply_markup import calls_in
from folkmoot.text.sentences import to_last_sentence
from folkmoot.text.speech_stream import SpeechStream
from folkmoot.text.tokens import estimate, weigh_turns

_REFUSALS = 8
"""Each one shrinks the prompt by a quarter or more."""


def apply_cut(turn: TurnContext, cut: Cut, draft: PromptDraft) -> None:
    # A resume may have changed the model, and the new one's window is not yet known.
    if cut.window and cut.model == turn.model.name:
        turn.attempt.window = cut.window
    draft.apply(cut)
    if not cut.aside:
        turn.draft.room = draft.room


def recall_thinking(turn: TurnContext, events: Iterable[Event]) -> list[Call]:
    """Learn from recorded calls how the model reasons. Gives those that had no room to speak."""
    starved = []
    for call in (event for event in events if isinstance(event, Call)):
        thought = call.reasoning or call.reasoning_tokens or call.purpose == "reasoning"
        if (thought or "</think>" in call.text) and call.model == turn.model.name:
            level, cap = map(turn.settings.get, ("reasoning", "max_tokens"))
            same_level = call.settings.get("reasoning") == level
            if same_level and thinking_of(turn.model, level).observe(call, cap):
                starved.append(call)
    return starved


class LiveCall:
    def __init__(self, turn: TurnContext, draft: PromptDraft, step: int) -> None:
        self._turn, self._draft, self._step = turn, draft, step
        self._seat = turn.ask.seat
        self._model, self._settings, self._window = turn.model, turn.settings, turn.window
        self._wanted: int | None = self._settings.get("max_tokens")
        self._thinking = thinking_of(self._model, self._settings.get("reasoning"))
        self._outgrown = 0
        """The cap that reasoning has just filled."""
        self._stream: SpeechStream | None = None
        self._sent: Request | None = None
        self._heard = 0
        """The tokens that have been streamed since that request was last sent."""
        for starved in recall_thinking(turn, turn.journal.at(f"{turn.key}/reasoning")):
            self._outgrown = starved.settings.get("max_tokens", 0)
            self._thinking.trial = self._thinking.trial or asyncio.Lock()

    async def make(self) -> Call:
        learnt, ceiling, refusals = None, None, 0
        while True:
            self._turn.go_live()
            request, weight = self._fitted(learnt, ceiling)
            try:
                if call := await self._send(request, weight):
                    return call
                learnt = None
            except ModelFault as fault:
                if fault.kind == "lasting":
                    raise Suspension("failed", str(fault), "model") from None
                refusals += 1
                if fault.kind != "overflow" or refusals == _REFUSALS:
                    raise
                # The embedded model knows its window only once it is loaded.
                self._window = self._turn.window
                learnt, ceiling = self._learn(fault, weight)

    def _learn(self, fault: ModelFault, weight: int) -> tuple[int, int | None]:
        """The window that a refusal implies, and a bound on the next prompt if that is not news."""
        known, size = self._window, self._turn.draft.history.gauge.tokens(weight)
        if fault.window and (known is None or fault.window < known):
            return fault.window, None
        ceiling = weight * 3 // 4
        if fault.window and fault.size:
            ceiling = min(ceiling, weight * fault.window // fault.size)
        return fault.window or min(size, known or size), ceiling

    def _fitted(self, learnt: int | None, ceiling: int | None) -> tuple[Request, int]:
        draft, turn = self._draft, self._turn
        turns, weight = draft.prompt()
        self._window = learnt or self._window
        cap = self._most if self._wanted or self._thinking.room else None
        budget = prompt_budget(self._turn.ledger.limits, self._window, cap)
        room = weight if budget is None else turn.draft.history.gauge.room(budget * 49 // 50)
        room = max(1, min(room, ceiling or room))
        if weight > room or learnt:
            cut = Cut(
                **turn.stamp,
                step=self._step,
                room=room if weight > room else 0,
                keep=draft.plan_cut(room) if weight > room else None,
                window=learnt,
                model=self._model.name,
                aside=draft.aside,
            )
            apply_cut(turn, cut, draft)
            turns, weight = draft.prompt()
            # The estimate errs high, so a prompt that is only just over is still worth sending.
            if weight * 0.8 > room:
                raise self._cannot_fit(weight, budget)
            self._turn.journal.add(cut)
        place = f"{self._turn.start.seed}/{turn.key}/{self._step}".encode()
        shape, query = draft.ask.shape, draft.query
        sourced = draft.work or turn.draft.history.sources
        purpose = query.purpose if query.schema else "re-ask" if draft.corrections else ""
        return Request(
            turns,
            self._settings,
            query.schema or (shape.schema if shape else None),
            tools=query.tools,
            may_call=query.may_call,
            seat=self._seat,
            purpose=purpose or draft.ask.purpose,
            seed=int.from_bytes(hashlib.sha256(place).digest()[:4]) >> 1,
            quoting=turn.verbatim or (bool(sourced) and not turn.picks_quotations),
            # A report may keep its conclusion for the end, so it is never brought to a stop.
            max_words=None if turn.verbatim else draft.ask.max_words,
            on_text=self._on_text if self._turn.journal.streaming and self._is_speech() else None,
            on_retry=self._on_retry,
        ), weight

    def _cannot_fit(self, weight: int, budget: int | None) -> Suspension:
        limited = budget == self._turn.ledger.limits.context
        mend = "raise limits.context" if limited else "use a model with a larger window"
        return Suspension(
            "failed",
            f"{self._seat}'s role, the topic and the question alone take about {weight:,} tokens, "
            f"and there is room for {budget or 0:,}. Shorten them or {mend}, then resume.",
            "context",
        )

    @property
    def _most(self) -> int:
        """The tokens for the reply's words, and for its reasoning."""
        return (self._wanted or REPLY_ROOM) + self._thinking.room

    async def _send(self, request: Request, weight: int) -> Call | None:
        """None if reasoning filled the cap, and the call is to be made again with more room."""
        turn, model, began = self._turn, self._model, time.monotonic()
        key = turn.cache.key(model, turn.cast.options_of(model), request) if turn.cache else ""
        if turn.cache and (reply := turn.cache.get(key)):
            return self._record(request, self._within_cap(request, reply), weight, began)
        thinking = self._thinking
        if trial := thinking.trial:
            async with trial:
                if thinking.trial:
                    return await self._send_afresh(request, weight, key)
        return await self._send_afresh(request, weight, key)

    async def _send_afresh(self, request: Request, weight: int, key: str) -> Call | None:
        turn, thinking, began = self._turn, self._thinking, time.monotonic()
        turn.go_live()
        request, reply = await self._paid_for(request, weight)
        crowded = thinking.observe(reply, self._wanted)
        if crowded:
            self._outgrown = request.settings.get("max_tokens") or reply.usage.output_tokens or 0
            grows = self._can_grow(weight)
            if grows or not (thinking.suspected or thinking.split(reply).words):
                thinking.trial = thinking.trial or asyncio.Lock()
                self._record(replace(request, purpose="reasoning"), (reply, None), weight, began)
                if not grows:
                    raise self._no_more_room(weight)
                self._on_retry(reply.model, "Its reasoning filled the cap, so it gets more.", 0)
                return None
        thinking.trial, thinking.suspected = None, False
        if (
            turn.cache
            and not crowded
            and reply.finish != "filtered"
            and thinking.split(reply).words
        ):
            turn.cache.put(key, reply)
        return self._record(request, self._within_cap(request, reply), weight, began)

    def _no_more_room(self, weight: int) -> Suspension:
        """It would happen again at the seat's next turn, and each try is dear, so the run stops."""
        more = f"more room, with --set 'agents.*.max_tokens={self._outgrown}'"
        if self._sizes(weight)[1] < self._most:
            more = f"a window of more than {self._window:,}, as with --set model.context=65536"
        return Suspension(
            "failed",
            f"{self._seat}'s model, {self._model.name}, used all of {self._outgrown:,} tokens "
            "before it spoke. Resume with less reasoning, as with --set 'agents.*.reasoning=low', "
            f"or with {more}.",
            "model",
        )

    async def _paid_for(self, request: Request, weight: int) -> tuple[Request, Reply]:
        """The request as it was sent, with a cap that the budget has room for, and its reply."""
        turn, thinking = self._turn, self._thinking
        if not turn.ledger.metered:
            if self._wanted or thinking.overran:
                request = _capped(request, self._sizes(weight)[1])
            return request, await self._ask(request)
        size, cap = self._sizes(weight)
        flexible, least = bool(thinking.room) or not self._wanted, 0
        if thinking.room and (self._wanted or thinking.overran):
            least = min(cap, max((self._wanted or 0) + thinking.least, self._outgrown * 5 // 4))
        reservation = turn.ledger.reserved(self._model, size, cap, flexible=flexible, least=least)
        async with reservation as cap:
            turn.go_live()
            reply = await self._ask(request := _capped(request, cap))
        turn.ledger.learn(self._model, size, reply.usage.input_tokens)
        return request, reply

    def _can_grow(self, weight: int) -> bool:
        # In a small window, the prompt gives up what it takes beyond half.
        most = max(self._sizes(weight)[1], min(self._most, (self._window or 0) * 9 // 20))
        return most > self._outgrown * 11 // 10

    def _sizes(self, weight: int) -> tuple[int, int]:
        """The tokens that the prompt is likely to take, and the most that the reply may."""
        size, window, cap = self._turn.draft.history.gauge.tokens(weight), self._window, self._most
        return size, min(cap, max(window - size * 21 // 20, window // 8)) if window else cap

    async def _ask(self, request: Request) -> Reply:
        self._stream, self._heard = None, 0
        try:
            return await self._answered(request)
        except ModelFault:
            raise
        except (ConnectionError, TimeoutError) as error:
            raise ModelFault("passing", redact(f"{type(error).__name__}: {error}")) from error
        except Exception as error:
            raise ModelFault("refused", redact(f"{type(error).__name__}: {error}")) from error

    async def _answered(self, request: Request) -> Reply:
        self._sent = request
        try:
            reply = await self._model(request)
        except BaseException:
            if self._heard and self._turn.ledger.metered:
                self._on_retry(self._model.name, "Its stream was cut off.", 0)
            raise
        self._heard = 0
        return reply

    def _unreported(self) -> Spent | None:
        """What a stream that has broken off may have cost. Its service reports no usage."""
        heard, self._heard = self._heard, 0
        if not (heard and self._sent):
            return None
        prompt = self._turn.draft.history.gauge.tokens(weigh_turns(self._sent.turns))
        return Spent(tokens=prompt + heard, cost=self._model.cost(prompt, heard) or 0)

    def _within_cap(self, request: Request, reply: Reply) -> tuple[Reply, int | None]:
        """The reply, and how many characters of its words to keep if they went into the room."""
        kept, thinking = None, self._thinking
        roomy = thinking.room or reply.reused or request.settings.get("max_tokens") != self._wanted
        if roomy and not calls_in(reply):
            words = thinking.split(reply).words
            # Cutting a typed answer could only make it unreadable.
            if not words or (self._wanted and words > self._wanted and not request.schema):
                kept = words and len(without_reasoning(reply.text)) * (self._wanted or 0) // words
        if kept:
            reply = replace(reply, finish="length")
        if self._stream:
            cut = reply.finish == "length"
            self._stream.finish(lambda text: to_last_sentence(text[:kept]) if cut else text)
        return reply, kept

    def _record(
        self, request: Request, answer: tuple[Reply, int | None], weight: int, began: float
    ) -> Call:
        (reply, kept), turn, stamp = answer, self._turn, self._turn.stamp
        if request.purpose == "reasoning":
            # It is paid for, and is no step of the turn.
            stamp = stamp | {"key": f"{self._turn.key}/reasoning"}
        call = turn.journal.add_call(
            # In the seat's series, a side job would make its next prompt be stored whole.
            "" if turn.ask.side_job_of else self._seat,
            request.turns,
            **stamp,
            step=self._step,
            purpose=request.purpose,
            model=reply.model,
            settings=dict(request.settings),
            schema=dict(request.schema) if request.schema else None,
            text=valid_text(reply.text),
            reasoning=valid_text(reply.reasoning),
            reasoning_tokens=reply.reasoning_tokens,
            kept=kept,
            finish=reply.finish,
            tools=bool(request.tools),
            calls=tuple(ToolCall(*map(valid_text, astuple(call))) for call in reply.calls),
            carry=reply.carry,
            usage=Usage() if reply.reused else reply.usage,
            estimate=weight,
            size=(size := reply.usage.input_tokens),
            seconds=round(time.monotonic() - began, 3),
            reused=reply.reused,
            saved=reply.usage if reply.reused else None,
        )
        turn.ledger.count(call)
        for note in reply.notes:
            turn.journal.warn(note)
        if size and weight > 2000 and size < weight * 0.35:
            turn.journal.warn(
                f"{reply.model} counted far fewer prompt tokens than were sent, so its server may "
                "be dropping the start of prompts. Set the model's `context` to its real window.",
                (self._seat, "shortened"),
            )
        return call

    def _is_speech(self) -> bool:
        return self._draft.ask.is_speech and not self._draft.query.schema

    def _on_text(self, chunk: str) -> None:
        if self._stream is None:
            cleaner = Cleaner(
                self._turn.agent, self._turn.cast.labels, verbatim=self._turn.verbatim
            )
            self._stream = SpeechStream(cleaner, self._wanted, self._show)
        self._heard += estimate(chunk)
        self._stream.feed(chunk)

    def _show(self, text: str, first: bool) -> None:
        stamp: dict[str, Any] = self._turn.stamp | {"audience": self._draft.ask.audience}
        self._turn.journal.announce(Token(**stamp, text=valid_text(text), first=first))

    def _on_retry(self, model: str, reason: str, wait: float) -> None:
        self._stream = None
        if spent := self._unreported():
            self._turn.ledger.add(spent)
        stamp, reason = self._turn.stamp, valid_text(reason)
        retry = Retry(**stamp, model=model, reason=reason, wait=round(wait, 3), spent=spent)
        self._turn.journal.add(retry)


def _capped(request: Request, cap: int) -> Request:
    return replace(request, settings={**request.settings, "max_tokens": cap})
