"""Takes a simulation's steps: fills the prompts, asks, and does the updater's work."""

from collections.abc import Mapping, Sequence

from folkmoot.agentverse.protocols.labels import ParsedReply, ParserError
from folkmoot.agentverse.protocols.options import SimulationOptions
from folkmoot.agentverse.protocols.reflecting import Mind
from folkmoot.agentverse.protocols.room import Room, Utterance
from folkmoot.agentverse.protocols.rules import DESCRIBERS, ORDERS, VISIBILITIES, in_one_place
from folkmoot.agentverse.protocols.selectors import SELECTORS
from folkmoot.agentverse.protocols.tool_use import MOST_CALLS, Toolbox
from folkmoot.agentverse.protocols.troupe import SILENCE, Delivery, Troupe
from folkmoot.agentverse.protocols.wording import filled
from folkmoot.core.events import Message, Pass
from folkmoot.engine.floor import Floor
from folkmoot.text.names import fold

_Values = Mapping[str, Mapping[str, str]]
_NO_TOOLS = dict.fromkeys(("tools", "tool_names", "tool_observation"), "")


class Steps:
    def __init__(self, floor: Floor, rules: SimulationOptions) -> None:
        self._floor, self._rules = floor, rules
        self._troupe = troupe = Troupe(floor, rules.parts)
        receivers = {seat: part.receiver for seat, part in rules.parts.items()}
        places = {seat: place for place, seats in rules.locations.items() for seat in seats}
        self._room = Room(troupe, rules, receivers, places)
        self._selector = SELECTORS[rules.selector](self._room)
        self._minds = {seat: Mind(troupe, seat) for seat in floor.seats}
        users = (seat for seat, part in rules.parts.items() if part.agent_type == "tool")
        self._toolboxes = {seat: Toolbox(troupe, seat) for seat in users}

    async def take(self) -> None:
        room, rules = self._room, self._rules
        if rules.visibility == "pokemon":
            in_one_place(room)
        while room.step < rules.max_turns and not room.over:
            self._troupe.step, self._troupe.steps = room.step, rules.max_turns
            await self._step()
            await self._update()
            VISIBILITIES[rules.visibility](room)
            room.step += 1
        last = next((said for said in reversed(self._floor.messages) if said.origin == "seat"), "")
        self._floor.set_result(last, reason=room.over or f"Step {room.step} was the last.")

    async def _step(self) -> None:
        room, selector = self._room, self._selector
        await self._troupe.ready()
        world = {"time": room.time, "at": room.places}
        if patch := {key: value for key, value in world.items() if value}:
            await self._floor.update(patch)
        speakers = ORDERS[self._rules.order](room)
        values = {seat: await self._values(seat) for seat in dict.fromkeys(speakers)}
        room.said = []
        for batch in selector.batches(speakers):
            asked = [seat for seat in batch if not await selector.stands_in(seat)]
            for seat, answer in (await self._answers(asked, values)).items():
                if answer:
                    action, target = (answer.metadata.get(key, "") for key in ("action", "target"))
                    room.said.append(said := Utterance(seat, answer.content, action, target))
                    await selector.follow(said)
                elif selector.keeps_silence(seat):
                    room.said.append(Utterance(seat, ""))

    async def _values(self, seat: str) -> dict[str, str]:
        room, troupe = self._room, self._troupe
        await self._minds[seat].think(room.time)
        if seat in self._toolboxes:
            await self._toolboxes[seat].begin_turn()
        return _NO_TOOLS | {
            "agent_name": seat,
            "role_description": troupe.roles[seat],
            "env_description": DESCRIBERS[self._rules.describer](room, seat),
            "chat_history": "\n".join(await troupe.memories[seat].recall()),
            "current_time": room.time,
        }

    async def _answers(self, seats: Sequence[str], values: _Values) -> dict[str, Message | Pass]:
        """A seat that calls a tool is asked again, with the result."""
        answers: dict[str, Message | Pass] = {}
        while seats:
            prompts = {seat: self._prompt(seat, values[seat]) for seat in seats}
            unread = all(map(self._demand, seats))
            new = await self._troupe.ask(prompts, self._deliver, unread=unread)
            answers, seats = answers | new, []
            for seat, answer in new.items():
                if isinstance(answer, Pass) and (call := self._call_in(answer)):
                    await self._toolboxes[seat].use(answer.prose, call.tool, call.text)
                    seats.append(seat)
        return answers

    def _call_in(self, passed: Pass) -> ParsedReply | None:
        """The tool call that a seat has put off its speech for."""
        toolbox = self._toolboxes.get(passed.seat)
        if passed.cause != "declined" or not (passed.prose and toolbox):
            return None
        reading = self._troupe.read(passed.seat, passed.prose)
        return reading if reading.tool and toolbox.calls < MOST_CALLS else None

    def _prompt(self, seat: str, values: Mapping[str, str]) -> str:
        tools = self._toolboxes[seat].values if seat in self._toolboxes else {}
        prompt = filled(self._rules.parts[seat].prompt_template, {**values, **tools})
        if (topic := self._floor.topic) == self._rules.title:
            return prompt
        return f"{self._troupe.words('topic', topic=topic)}\n\n{prompt}"

    def _deliver(self, said: Message, reading: ParsedReply) -> Delivery | str:
        seat, room = said.speaker, self._room
        if demand := self._demand(seat):
            return Delivery(demand, room.receivers[seat])
        if reading.tool:
            if seat not in self._toolboxes:
                raise ParserError("action", actions="Speak")
            if self._toolboxes[seat].calls >= MOST_CALLS:
                return f"It still called for tools after {MOST_CALLS} uses."
            return f"It first uses the tool {reading.tool}."
        if not reading.text.strip():
            return "It keeps quiet."
        if isinstance(kept := self._selector.select(seat, reading), str):
            return kept
        receivers = room.receivers[seat]
        if self._rules.parts[seat].agent_type == "reflection" and kept.target:
            aimed = [other for other in room.seats if fold(other) == fold(kept.target)]
            receivers = [seat, *aimed] if aimed else receivers
        facts = {"action": kept.action, "target": kept.target}
        return Delivery(kept.text, receivers, {key: fact for key, fact in facts.items() if fact})

    def _demand(self, seat: str) -> str:
        """The prisoners' parser puts these words in the mouth of the police, once for each."""
        room, left = self._room, self._rules.max_turns - self._room.step
        part = self._rules.parts[seat]
        closing = part.output_parser == "prisoner_dilemma" and left in (2, 4)
        if not closing or not (seat.startswith("Police") or part.agent_type == "police"):
            return ""
        names = room.receivers[seat] or [other for other in room.seats if other != seat]
        return self._troupe.words("police.demand", name=", ".join(names))

    async def _update(self) -> None:
        room, updater = self._room, self._rules.updater
        if updater == "pokemon":
            held = {said.target for said in room.said if said.action == "Speak"}
            moves = (said for said in room.said if said.action == "MoveTo")
            room.places |= {said.seat: said.target for said in moves if said.seat not in held}
        if updater != "sde_team" and not any(said.text for said in room.said):
            await self._troupe.tell(None, Delivery(SILENCE, None))
        if updater == "classroom" and room.groups:
            self._troupe.catch_up()
            self._troupe.memories[room.seats[0]].add("[Discussing]")
