"""A moderator, to whom the floor returns after every speech."""

from collections.abc import Mapping, Sequence
from typing import Any

from folkmoot.core.events import Message
from folkmoot.core.seats import is_model
from folkmoot.engine.floor import Floor
from folkmoot.protocols.simulation.options import RoundsOptions
from folkmoot.protocols.simulation.simulator import Simulator
from folkmoot.protocols.simulation.turn_taking import ALL_DONE
from folkmoot.protocols.vote_outcome import announce
from folkmoot.text.authorship import one_line
from folkmoot.text.names import read_option
from folkmoot.text.schemas import object_schema

_YES_NO, _TEXT = {"type": "boolean"}, {"type": "string"}
_MOST_IN_A_ROW = 3
"""A weak model can go on picking the last speaker for ever."""
_MOTION = object_schema(
    {
        "question": _TEXT,
        "options": {"type": "array", "items": _TEXT, "minItems": 2, "maxItems": 6},
        "to_finish": _YES_NO,
    },
    "question",
    "options",
)


class Moderation:
    def __init__(
        self, floor: Floor, talk: Simulator, options: RoundsOptions, moderator: str
    ) -> None:
        self._floor, self._talk, self._moderator = floor, talk, moderator
        self._seats = talk.scene.seats
        self._ask_requests, self._speaks = options.requests, options.moderator_speaks
        self._powers = [p for p in options.moderator_may if p != "step_in" or not self._speaks]
        self._models = {agent.name for agent in floor.agents if is_model(agent)}
        self._aliases = {alias: a.name for a in floor.agents for alias in (a.name, *a.aliases)}
        self._waiting = list(self._seats)
        """The seats that are not done, the longest silent first."""
        self._hands: list[str] = []
        self._in_a_row = 0
        self._asker = self._wanted = self._question = ""

    async def open(self) -> None:
        cue = self._floor.prompt("moderator.open", names=self._seats)
        await self._floor.ask(self._moderator, cue)

    async def round(self, turns: int, *, hands: bool) -> None:
        """So many turns, whoever gets them."""
        for _ in range(turns):
            if not self._talk.ended:
                await self._turn(poll_hands=hands)

    async def _turn(self, *, poll_hands: bool) -> None:
        floor, moderator = self._floor, self._moderator
        if self._speaks:
            await floor.ask(moderator)
        if poll_hands:
            await self._look_for_hands()
        raised = self._hands if poll_hands else []
        asked_for = [self._wanted] if self._wanted else []
        eligible = list(dict.fromkeys([*asked_for, *self._hands, *(raised or self._waiting)]))
        if eligible and not (eligible := self._talk.acting(eligible)):
            return
        if self._in_a_row >= _MOST_IN_A_ROW and len(eligible) > 1:
            eligible = [seat for seat in eligible if seat != self._asker]
        if not eligible:
            await self._close(ALL_DONE)
            return
        ruling = await self._decide(eligible)
        if ruling.get("step_in"):
            await floor.ask(moderator, floor.prompt("moderator.step_in"))
        if ruling.get("call_vote") and await self._hold_vote():
            await self._close("The seats voted to finish.")
            return
        if ruling.get("end"):
            await self._close(f"{moderator} ended the talk.")
            return
        seat, cue = ruling["next"], None
        if seat == self._wanted and self._question:
            cue = floor.prompt(
                "moderator.relay", name=seat, asker=self._asker, question=self._question
            )
        speech = await self._talk.speak(seat, cue)
        await self._take_requests(seat, speech)

    async def _decide(self, eligible: Sequence[str]) -> Mapping[str, Any]:
        floor = self._floor
        listed = [seat for seat in self._seats if seat in eligible]
        request = floor.prompt("moderator.request", asker=self._asker, name=self._wanted)
        cue = floor.prompt(
            "moderator.pick",
            names=listed,
            powers="\n".join(floor.prompt(f"moderator.may_{power}") for power in self._powers),
            request=request if self._wanted else "",
            hands=floor.prompt("moderator.hands", names=self._hands) if self._hands else "",
        )
        fields = {"next": {"type": "string", "enum": listed}}
        schema = object_schema(fields | dict.fromkeys(self._powers, _YES_NO), "next")
        answer = await floor.ask(
            self._moderator, cue, schema=schema, remember=False, purpose="selection"
        )
        if answer:
            if not answer.data.get("end"):
                await floor.note(f"{self._moderator} gives the floor to {answer.data['next']}.")
            return dict(answer.data)
        why = "was asked for" if self._wanted else "has a hand up" if self._hands else "is next"
        await floor.note(
            f"{self._moderator} named no speaker. The fallback is {eligible[0]}, who {why}.",
            {"fallback": eligible[0]},
            warning=True,
        )
        return {"next": eligible[0]}

    async def _take_requests(self, seat: str, speech: Message | None) -> None:
        """A program makes its requests in its metadata; a model is asked off the record."""
        # Only those who heard the speech can be asked about it.
        floor, heard = self._floor, (speech and speech.audience) or self._seats
        rest = [o for o in self._talk.acting(self._seats) if o != seat and o in heard]
        wishes: Mapping[str, Any] = speech.metadata if speech else {}
        if speech and self._ask_requests and seat in self._models and not self._talk.ended:
            call_on = {"type": "string", "enum": [floor.prompt("nobody"), *rest]}
            schema = object_schema(
                {"call_on": call_on, "question": _TEXT, "done": _YES_NO}, "call_on"
            )
            cue = floor.prompt("moderator.wishes", nobody=floor.prompt("nobody"))
            answer = await floor.ask(seat, cue, schema=schema, remember=False, purpose="request")
            wishes = answer.data if answer else {}
        self._in_a_row = self._in_a_row + 1 if seat == self._asker else 1
        self._asker, self._question = seat, one_line(str(wishes.get("question") or ""))
        self._wanted = read_option(str(wishes.get("call_on") or ""), rest, self._aliases) or ""
        self._waiting = [s for s in self._waiting if s != seat]
        if not wishes.get("done"):
            self._waiting.append(seat)
        self._hands = [s for s in self._hands if s != seat]
        if wishes.get("hand") or seat in self._talk.scene.state.get("hands", ()):
            self._hands.append(seat)

    async def _look_for_hands(self) -> None:
        down = [s for s in self._waiting if s in self._models and s not in self._hands]
        answers = await self._floor.ask_all(
            [seat for seat in self._talk.acting(down) if seat != self._asker],
            self._floor.prompt("moderator.hand"),
            schema=object_schema({"hand": _YES_NO}),
            remember=False,
            purpose="hands",
        )
        self._hands += [answer.speaker for answer in answers if answer and answer.data["hand"]]

    async def _hold_vote(self) -> bool:
        """True if it was a vote to finish, and was carried."""
        floor, cue = self._floor, self._floor.prompt("moderator.motion")
        voters = self._talk.acting(self._seats)
        motion = await floor.ask(
            self._moderator, cue, schema=_MOTION, remember=False, purpose="motion"
        )
        if motion and motion.data.get("to_finish"):
            # In words of its own, so that the seats vote on exactly what will happen.
            question = floor.prompt("moderator.finish")
            options = [floor.prompt("moderator.finish_yes"), floor.prompt("moderator.finish_no")]
            tally = await floor.vote(options, question, voters=voters, tie="none")
            await announce(floor, tally)
            return tally.winner == options[0]
        offered = motion.data["options"] if motion else []
        options = list(dict.fromkeys(filter(None, map(one_line, offered))))
        if not motion or len(options) < 2:
            await floor.note(f"{self._moderator} called a vote but put no motion.", warning=True)
            return False
        question = one_line(motion.data["question"])
        await announce(floor, await floor.vote(options, question, voters=voters))
        return False

    async def _close(self, reason: str) -> None:
        self._talk.ended = reason
        cue = self._floor.prompt("moderator.close")
        await self._floor.ask(self._moderator, cue, verbatim=True, max_words=0, required=True)
