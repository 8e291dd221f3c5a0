"""Turn-taking that rounds, debates and meetings share: speaking rules, checks and stalls."""

import re
from collections import defaultdict, deque
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

from folkmoot.citations.judges_note import note_on
from folkmoot.citations.labels import qualified
from folkmoot.core.events import Message, Pass
from folkmoot.core.marks import Safe
from folkmoot.core.options import Count, Text
from folkmoot.engine.floor import Floor
from folkmoot.protocols.field_types import require_schema
from folkmoot.protocols.interface import BundledProtocol, require_seats
from folkmoot.protocols.repetition import Fingerprint, StallDetector, points_of
from folkmoot.protocols.tracking import StateTracker, tracked_schema
from folkmoot.seats.agent import Agent
from folkmoot.text.code_blocks import split_at_code
from folkmoot.text.schemas import object_schema

_STALLED = "The talk stalled: two rounds brought only repeats, thanks or silence."
_DRIFT = object_schema({"off_topic": {"type": "boolean"}})


@dataclass(frozen=True, kw_only=True)
class DiscussionRules(BundledProtocol):
    stall: Safe[Literal["end", "redirect", "off"]] = "end"
    """After two full rounds of repeats, thanks or silence: `end`, `redirect` once, or go on."""
    stop_phrase: Safe[Text | None] = None
    """Ends the talk when a seat says it as a sentence of its own."""
    coordinator: Safe[Text | None] = None
    """A seat that checks after each round for drift from the topic, and speaks only to mend it."""
    fact_checker: Safe[Text | None] = None
    """A seat that tests each speech's claims with its own tools, and says what it finds."""
    max_words: Safe[Count | None] = None
    """The longest speech, in words; in Chinese, in characters."""
    no_repeats: Safe[bool] = False
    """A speech may not repeat a sentence that its speaker has said or heard."""
    reply_schema: Safe[dict[str, Any] | None] = None
    """A JSON Schema that every speech must fit."""
    track: Safe[dict[str, Any]] = field(default_factory=dict)
    """State that seats report as they speak: a name for each, and its choices or its type."""
    rate: Safe[bool] = False
    """After each round, the seats score one another's latest statements from 1 to 5."""

    def check(self, agents: Sequence[Agent]) -> None:
        require_seats(agents, [self.coordinator], "coordinator")
        require_seats(agents, [self.fact_checker], "fact_checker")
        tracked_schema(self.track)
        require_schema(self.reply_schema, "reply_schema")

    @property
    def officers(self) -> tuple[str | None, ...]:
        """Seats that watch the talk, and take no turns in it."""
        return self.coordinator, self.fact_checker

    def added_questions(self, speakers: int, rounds: int) -> int:
        """How many model calls these rules add to so many rounds."""
        tracking = speakers * (rounds + 1) * bool(self.track)
        return tracking + rounds * (
            bool(self.coordinator) + speakers * (self.rate + bool(self.fact_checker))
        )


class Discussion:
    """Asks seats to speak under DiscussionRules, and notices when the talk is over."""

    def __init__(self, floor: Floor, rules: DiscussionRules, speakers: Sequence[str]) -> None:
        self.ended = ""
        """Why the talk should stop, once it should."""
        self.stalled = False
        self.findings: dict[str, Message] = {}
        """The fact-checker's, by the key of the speech."""
        self._floor, self._rules, self._speakers = floor, rules, speakers
        self._stall = rules.stall
        self._people = {agent.name for agent in floor.agents if agent.human}
        self._stalls = StallDetector(floor.seats[:100])
        self._tracker = StateTracker(floor, rules.track) if rules.track else None
        self._points: dict[Any, deque[Fingerprint]] = defaultdict(lambda: deque(maxlen=500))
        self._latest: dict[str, Message] = {}
        self._read = 0
        self._redirected = False
        self._special: dict[str, Any] = {}

    async def speak(self, seat: str, cue: str | None = None, **special: Any) -> Message | None:
        """`special` is for `Floor.ask_all`, such as `unheard` or `required`."""
        answers = await self.speak_all([seat], {seat: cue}, **special)
        return (answers[0] or None) if answers else None

    async def speak_all(
        self, seats: Sequence[str], cues: Mapping[str, str | None] | None = None, **special: Any
    ) -> list[Message | Pass]:
        rules, self._special = self._rules, special
        if self._tracker:
            await self._tracker.begin(self._speakers)
        answers = await self._ask(seats, {s: self._cue(s, (cues or {}).get(s)) for s in seats})
        said = [answer for answer in answers if isinstance(answer, Message)]
        self._observe(answers, said)
        if rules.fact_checker:
            await self._check_facts(rules.fact_checker, said)
        if self._tracker:
            await self._tracker.follow(said)
        await self._handle_stall()
        return answers

    async def close_round(self) -> None:
        floor, coordinator = self._floor, self._rules.coordinator
        latest, self._latest = self._latest, {}
        if self._rules.rate and len(latest) > 1:
            await self._rate(latest)
        if coordinator and not self.ended:
            cue = floor.prompt("guard.drift")
            verdict = await floor.ask(
                coordinator, cue, schema=_DRIFT, remember=False, purpose="drift"
            )
            if verdict and verdict.data["off_topic"]:
                await floor.ask(coordinator, floor.prompt("guard.refocus"))

    def change_subject(self) -> None:
        """The same words on another matter are no repeat, and a stall on the last is over."""
        self._stalls = StallDetector(self._floor.seats[:100])
        if self.stalled:
            self.ended, self.stalled = "", False

    def finish(self, result: Any = None) -> None:
        """Hand the run its result, with the reason if the talk was cut short."""
        self._floor.set_result(result, reason=self.ended, cause="stalled" if self.stalled else "")

    async def _ask(self, seats: Sequence[str], cues: Mapping[str, str]) -> list[Message | Pass]:
        return await self._ask_for_speech(seats, cues, {})

    async def _ask_for_speech(
        self, seats: Sequence[str], cues: Mapping[str, str], circles: Mapping[str, Sequence[str]]
    ) -> list[Message | Pass]:
        return await self._floor.ask_all(
            seats,
            cues,
            schema=self._rules.reply_schema,
            audience=circles,
            check=self._repeat_in if self._rules.no_repeats else None,
            lenient=True,
            max_words=self._rules.max_words,
            **self._special,
        )

    def _situation(self, seat: str) -> list[str]:
        return []

    def _cue(self, seat: str, cue: str | None) -> str:
        floor, rules = self._floor, self._rules
        parts = self._situation(seat)
        if self._tracker and (reminder := self._tracker.reminder(seat)):
            parts.append(reminder)
        if rules.no_repeats:
            parts.append(floor.prompt("rule.novelty"))
        if rules.stop_phrase:
            parts.append(floor.prompt("rule.stop", phrase=rules.stop_phrase))
        if cue or parts:
            parts.insert(0, cue or floor.prompt("turn", name=seat))
        return "\n".join(parts)

    def _repeat_in(self, message: Message) -> str | None:
        earlier = self._points[self._room(message)]
        for sentence, point in points_of(message.content):
            if any(point.matches(other, 0.7) for other in earlier):
                return self._floor.prompt("rule.repeated", point=sentence)
        return None

    def _room(self, message: Message) -> frozenset[str] | None:
        return frozenset(message.audience) if message.audience else None

    def _observe(self, answers: Sequence[Message | Pass], said: Sequence[Message]) -> None:
        fresh = self._floor.messages_since(self._read)
        self._read += len(fresh)
        if any(message.origin == "outside" for message in fresh):
            self._stalls.reset()
        for answer in answers:
            self._stalls.observe(answer)
        for message in said:
            self._latest[message.speaker] = message
            if message.speaker in self._people:
                self._stalls.reset()
            if self._rules.no_repeats:
                self._points[self._room(message)] += (p for _, p in points_of(message.content))
            if (phrase := self._rules.stop_phrase) and says_phrase(message.content, phrase):
                self.ended = self.ended or f'{message.speaker} said "{phrase}".'

    async def _check_facts(self, checker: str, said: Sequence[Message]) -> None:
        floor = self._floor
        for speech in said:
            if checker in (speech.audience or (checker,)):
                cue = floor.prompt(
                    "guard.fact_check", name=speech.speaker, citations=note_on(speech, floor.prompt)
                )
                # What it finds would give away what was said, so it has the same audience.
                finding = await floor.ask(
                    checker, cue, audience=speech.audience, verbatim=True, purpose="fact check"
                )
                if finding:
                    self.findings[speech.key] = finding

    async def _handle_stall(self) -> None:
        stall = self._stall
        if self.ended or stall == "off" or not self._stalls.reaches(2 * len(self._speakers)):
            return
        if stall == "redirect" and not self._redirected:
            self._redirected = True
            self._stalls.reset()
            await self._floor.tell(self._floor.prompt("guard.redirect"))
        elif not self._more_is_scheduled():
            self.ended, self.stalled = _STALLED, True

    def _more_is_scheduled(self) -> bool:
        """Whether something is still to happen that a stall must not skip."""
        return False

    async def _rate(self, latest: Mapping[str, Message]) -> None:
        rooms: dict[Any, dict[str, str]] = defaultdict(dict)
        for speaker, message in latest.items():
            rooms[self._room(message)][speaker] = qualified(message)
        for statements in rooms.values():
            if len(statements) > 1:
                await self._floor.vote(
                    statements,
                    self._floor.prompt("vote.rate"),
                    voters=list(statements),
                    exclude={speaker: [speaker] for speaker in statements},
                    method="score",
                    tie="none",
                    required=False,
                )


def says_phrase(speech: str, phrase: str) -> bool:
    """Whether the phrase stands as a sentence of its own, and not in code, a quote or a denial."""
    prose = re.sub(r"(?m)^\s*>.*$", "", "\n".join(split_at_code(speech)[::2]))
    alone = rf"(?:^|[.!?。！？])[\s*_]*{re.escape(phrase.strip())}[ \t*_]*(?:$|[.!。！])"
    return re.search(alone, prose, re.MULTILINE) is not None
