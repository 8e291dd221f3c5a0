"""Which replies of a step count, and in what form.

A message's audience is fixed when it is written, so a selector judges each reply as it comes. One
that depends on other replies has those asked first. Every prompt is made before any is asked.
"""

import json
from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from folkmoot.agentverse.protocols.labels import ParsedReply, ParserError, after
from folkmoot.agentverse.protocols.room import Room, Utterance
from folkmoot.agentverse.protocols.rules import GROUP_DISCUSS
from folkmoot.agentverse.protocols.troupe import Delivery
from folkmoot.core.python_source import parsed
from folkmoot.protocols.team import harness
from folkmoot.text.names import fold

_HAND = "[RaiseHand]"
_SECTIONS = "<[a-z ]+>"
_MOST_TESTS = 100


class Selector:
    """Keeps everything."""

    def __init__(self, room: Room) -> None:
        self.room = room

    def batches(self, speakers: Sequence[str]) -> list[Sequence[str]]:
        repeated = len(set(speakers)) < len(speakers)
        return [[seat] for seat in speakers] if repeated else [speakers]

    async def stands_in(self, seat: str) -> bool:
        """Whether the seat's turn has been dealt with, and its model need not be asked."""
        return False

    def select(self, seat: str, reading: ParsedReply) -> ParsedReply | str:
        """Text is the reason why the reply does not count."""
        return reading

    def keeps_silence(self, seat: str) -> bool:
        return True

    async def follow(self, said: Utterance) -> None:
        """Act on a reply that counted."""


class Classroom(Selector):
    def batches(self, speakers: Sequence[str]) -> list[Sequence[str]]:
        teacher = self.room.seats[0]
        if teacher not in speakers:
            return super().batches(speakers)
        return [[teacher], [seat for seat in speakers if seat != teacher]]

    async def stands_in(self, seat: str) -> bool:
        return self._lecture.startswith(GROUP_DISCUSS)

    def select(self, seat: str, reading: ParsedReply) -> ParsedReply | str:
        seats = self.room.seats
        if seat == seats[0]:
            return reading
        if any(map(is_student, seats[1:])) and not is_student(seat):
            return "The classroom's selector lets only the teacher and students speak."
        if reading.text.startswith(_HAND):
            return ParsedReply(_HAND)
        return "It spoke while the teacher was speaking." if self._lecture else reading

    def keeps_silence(self, seat: str) -> bool:
        return seat == self.room.seats[0]

    @property
    def _lecture(self) -> str:
        return next((said.text for said in self.room.said if said.seat == self.room.seats[0]), "")


def is_student(name: str) -> bool:
    return name.startswith(("Student", "Professor"))


class Town(Selector):
    def batches(self, speakers: Sequence[str]) -> list[Sequence[str]]:
        # The order is the toss of the coin between two who address each other.
        return [[seat] for seat in self.room.troupe.floor.random.sample(speakers, len(speakers))]

    def select(self, seat: str, reading: ParsedReply) -> ParsedReply | str:
        room = self.room
        callers = [s.seat for s in room.said if s.action == "Speak" and s.target == seat]
        if reading.action == "MoveTo":
            if not (place := _among(reading.target, list(room.rules.locations))):
                return f'There is no place "{reading.target:.60}".'
            moving = replace(reading, text=f"[MoveTo] {place}", target=place)
            return f"It stays, since {callers[0]} is speaking to it." if callers else moving
        if reading.action != "Speak" or not reading.target:
            return reading
        visitors = [m.speaker for m in room.troupe.floor.messages if m.origin == "outside"]
        if not (person := _among(reading.target, [*room.seats, *visitors])):
            return f'There is nobody called "{reading.target:.60}".'
        return (
            f"{person} spoke to it first." if person in callers else replace(reading, target=person)
        )


def _among(name: str, known: Sequence[str]) -> str:
    """The one that is meant, though a title or an article may go with it."""
    exact = (each for each in known if fold(each) == fold(name))
    within = (each for each in known if f" {fold(each)} " in f" {fold(name)} ")
    return next(exact, "") or next(within, "")


class _Coding(Selector):
    """The first seat writes the code."""

    def __init__(self, room: Room) -> None:
        super().__init__(room)
        self.code = ""
        self.tests = list(room.rules.unit_tests)

    def select(self, seat: str, reading: ParsedReply) -> ParsedReply | str:
        if seat != self.room.seats[0]:
            return reading
        written = after("<code>", reading.text, _SECTIONS) or reading.text
        if not (code := harness.code_in(written.partition("</code>")[0])):
            raise ParserError("code")
        return ParsedReply(f"<current code>:\n{code}")

    async def follow(self, said: Utterance) -> None:
        if said.seat == self.room.seats[0]:
            self.code = said.text.partition("\n")[2]

    async def report(self, speaker: str, receivers: Sequence[str] | None) -> None:
        troupe, passed, failed = self.room.troupe, list[str](), list[str]()
        for test in self.tests[:_MOST_TESTS] if self.code else ():
            trial = partial(harness.run_tests, self.code, test, "auto")
            found = await troupe.floor.record("tests", trial, idempotent=True)
            if found["status"] == "passed":
                passed.append(test)
            else:
                detail = found.get("detail", "").strip().rpartition("\n")[2]
                failed.append(
                    f"{test}  # {detail.removeprefix(test).strip(' #') or found['status']}"
                )
        if self.code and (unrun := len(self.tests[_MOST_TESTS:])):
            failed.append(f"# {unrun} not run: the limit is {_MOST_TESTS} tests")
        passing = bool(passed) and not failed
        missing = troupe.floor.prompt("team.tests_no_tests" if self.code else "team.tests_no_code")
        feedback = {"passed": passed, "failed": failed} if passed or failed else missing
        shown = json.dumps({"is_passing": passing, "feedback": feedback}, ensure_ascii=False)
        text, metadata = f"<unit test feedback>:\n{shown}", {"passed": passing}
        await troupe.tell(speaker, Delivery(text, receivers, metadata))
        self.room.over = "The code passed its tests." if passing else ""


class GivenTests(_Coding):
    async def stands_in(self, seat: str) -> bool:
        if testing := seat == self.room.seats[1]:
            await self.report(seat, self.room.receivers[seat])
            self.room.said.append(Utterance(seat, "<unit test feedback>"))
        return testing


class WrittenTests(_Coding):
    """The second seat reviews, and the third writes tests."""

    def select(self, seat: str, reading: ParsedReply) -> ParsedReply | str:
        if seat == self.room.seats[1]:
            return ParsedReply(f"<current code>:\n{self.code}\n\n{reading.text}")
        if seat != self.room.seats[2]:
            return super().select(seat, reading)
        test = harness.tests_in(after("<unit test>", reading.text, _SECTIONS) or reading.text)
        if not _is_python(test):
            lines = (line.strip(" `") for line in reading.text.splitlines())
            test = next((line for line in lines if line.startswith("assert ")), "")
        if not _is_python(test):
            raise ParserError("tests")
        return ParsedReply(f"<unit test>:\n{test}")

    async def follow(self, said: Utterance) -> None:
        await super().follow(said)
        seats = self.room.seats
        if said.seat == seats[0]:
            await self.report("code_tester", self.room.receivers[said.seat])
        elif said.seat == seats[2] and (test := said.text.partition("\n")[2]) not in self.tests:
            self.tests.append(test)


def _is_python(source: str) -> bool:
    tree = parsed(source)
    return bool(tree and tree.body)


SELECTORS: dict[str, type[Selector]] = {
    "basic": Selector,
    "classroom": Classroom,
    "pokemon": Town,
    "sde_team_given_tests": GivenTests,
    "sde_team": WrittenTests,
}
