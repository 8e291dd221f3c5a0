"""Typed state that seats report as they speak, to show who was persuaded, and by what."""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

from folkmoot.core.codec import encode
from folkmoot.core.errors import InputError
from folkmoot.core.events import Message, Pass
from folkmoot.core.seats import is_model
from folkmoot.engine.floor import Floor
from folkmoot.protocols.field_types import field_schemas
from folkmoot.text.schemas import Shape, Unreadable, object_schema

_CAUSES = ("moved_by", "why")
_RECENT = 20


def tracked_schema(track: Mapping[str, Any]) -> dict[str, Any]:
    """A JSON Schema for each field."""
    for name in _CAUSES:
        if name in track:
            raise InputError(f'"{name}" is recorded for you. Choose another name.', "track", name)
    return field_schemas(track, "track")


def tracked_by(protocol: object) -> Mapping[str, Any]:
    """The values that a protocol tracks. One that only follows up another has that one's."""
    rules = getattr(protocol, "after", protocol)
    track = getattr(rules, "track", None)
    return track if isinstance(track, Mapping) else {}


def last_reminders(protocol: object, floor: Floor) -> dict[str, str]:
    """For a talk that is over, the words that tell each seat where it ended up."""
    track = tracked_by(protocol)
    seats = floor.state.get("seats", {}) if track else {}
    return {
        seat: _reminder(floor, {name: values[name] for name in track if name in values})
        for seat, values in seats.items()
    }


def _reminder(floor: Floor, values: Mapping[str, Any]) -> str:
    if not values:
        return ""
    where = floor.prompt("track.reminder", state=encode(values))
    return f"{where}\n{floor.prompt('track.prevails')}"


def _readable(answer: Message | Pass, schema: Mapping[str, Any]) -> dict[str, Any]:
    """One field that cannot be read does not spoil the others."""
    if answer:
        return dict(answer.data)
    found = Shape(schema).salvage(answer.prose, {})
    return {name: value for name, value in found.items() if value is not None}


class StateTracker:
    """The values are kept in the world's state, under `seats`, and are told to their seat alone."""

    def __init__(self, floor: Floor, track: Mapping[str, Any]) -> None:
        self._floor, self._fields = floor, tracked_schema(track)
        self._models = {agent.name for agent in floor.agents if is_model(agent)}
        self._values: dict[str, dict[str, Any]] = {}
        self._read: dict[str, int] = {}
        self._begun = False

    async def begin(self, speakers: Sequence[str]) -> None:
        """Ask where everyone stands before anyone could have moved them."""
        if self._begun:
            return
        self._begun = True
        asked = [seat for seat in speakers if seat in self._models]
        cue, schema = self._floor.prompt("track.before"), object_schema(self._fields)
        answers = await self._floor.ask_all(
            asked, cue, schema=schema, remember=False, purpose="tracking"
        )
        given = zip(asked, (_readable(answer, schema) for answer in answers), strict=True)
        self._values = {seat: values for seat, values in given if values}
        if self._values:
            await self._floor.update({"seats": self._values})

    def reminder(self, seat: str) -> str:
        return _reminder(self._floor, self._values.get(seat, {}))

    async def follow(self, said: Sequence[Message]) -> None:
        heard = [self._heard(message) for message in said]
        asks = [partial(self._report, *pair) for pair in zip(said, heard, strict=True)]
        floor = self._floor
        reports = [await asks[0](floor)] if len(asks) == 1 else await floor.parallel(*asks)
        for message, sources, report in zip(said, heard, reports, strict=True):
            await self._apply(message, sources, report)

    def _heard(self, speech: Message) -> dict[str, Message]:
        """Whom the seat has heard since it last spoke, and the latest thing that each said."""
        seat = speech.speaker
        fresh = self._floor.messages_since(self._read.get(seat, 0))
        self._read[seat] = self._read.get(seat, 0) + len(fresh)
        audible = [m for m in fresh if m.speaker != seat and seat in (m.audience or (seat,))]
        return {message.speaker: message for message in audible[-_RECENT:]}

    async def _report(
        self, speech: Message, sources: Mapping[str, Message], floor: Floor
    ) -> dict[str, Any]:
        moved_by = {"type": "string", "enum": [floor.prompt("nobody"), *sources]}
        fields = {**self._fields, "moved_by": moved_by, "why": {"type": "string"}}
        if speech.speaker not in self._models:
            # A program reports in its metadata, and is not called again for it.
            try:
                shape = Shape(object_schema(fields) | {"required": []})
                return dict(shape.read(encode(speech.metadata), {}))
            except Unreadable as problem:
                await floor.note(f"{speech.speaker}'s state was not taken: {problem}", warning=True)
                return {}
        cue, schema = floor.prompt("track.after"), object_schema(fields, *self._fields)
        answer = await floor.ask(
            speech.speaker, cue, schema=schema, remember=False, purpose="tracking"
        )
        return _readable(answer, schema)

    async def _apply(
        self, speech: Message, sources: Mapping[str, Message], report: Mapping[str, Any]
    ) -> None:
        seat, before = speech.speaker, self._values.get(speech.speaker, {})
        changed = {k: report[k] for k in self._fields if k in report and report[k] != before.get(k)}
        if not changed:
            return
        self._values[seat] = before | changed
        await self._floor.update({"seats": {seat: changed}})
        source, why = sources.get(report.get("moved_by", "")), report.get("why", "")
        moves = ", ".join(f"{key} {before.get(key, '?')} -> {now}" for key, now in changed.items())
        cause = (f", moved by {source.speaker}" if source else "") + (f": {why}" if why else "")
        shift = {
            "seat": seat,
            "from": {key: before.get(key) for key in changed},
            "to": changed,
            "at": speech.key,
            "moved_by": source and source.speaker,
            "message": source and source.key,
            "why": why,
        }
        await self._floor.note(f"{seat}: {moves}{cause}", {"shift": shift})
