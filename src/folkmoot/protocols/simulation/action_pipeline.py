"""Takes one batch of replies through the parser, the selector and the updater."""

import copy
import random
from collections.abc import Callable, Container, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from folkmoot.core.codec import as_json
from folkmoot.core.errors import InputError
from folkmoot.core.events import Message
from folkmoot.protocols.simulation.actions import in_words, is_plain
from folkmoot.protocols.simulation.offers import ActionOffers
from folkmoot.protocols.simulation.rules.visibility import Circles
from folkmoot.protocols.simulation.scene import Action, LiveScene, Scene
from folkmoot.protocols.simulation.world import possible
from folkmoot.text.schemas import objects_in


@dataclass(frozen=True, slots=True)
class ActionPipeline:
    scene: LiveScene
    offers: ActionOffers
    programs: Container[str]
    """The seats that Python code fills."""
    parsers: Mapping[str, Callable[[str], Any]]
    selector: Callable[..., Any]
    updater: Callable[..., Any]
    circles: Circles
    typed: bool
    chance: Callable[[str], random.Random]
    """A stream for the reply with this key."""

    def complaint(self, message: Message) -> str | None:
        verdict = self._verdict(self._scene_of(message), message)
        return verdict if isinstance(verdict, str) else None

    def edit(self, message: Message) -> Message | None:
        """The message as the world takes it, or None if it is dropped."""
        scene = self._scene_of(message)
        if not isinstance(action := self._verdict(scene, message), Action):
            return None
        hearers = self.updater(scene, action, self._hearers(action))
        plain = not self.typed and action.seat not in self.parsers and action.name == "speak"
        return replace(
            message,
            content=in_words(self.scene, action),
            audience=None if hearers is None else tuple(hearers),
            data=message.data if plain else as_json({"action": action.name, **action.arguments}),
            flags=self._flags(message),
        )

    def _flags(self, message: Message) -> tuple[str, ...]:
        """A program's action need not come in the form that models are held to."""
        if message.speaker in self.programs and "unreadable" in message.flags:
            return tuple(flag for flag in message.flags if flag not in ("unreadable", "breach"))
        return message.flags

    def _scene_of(self, message: Message) -> Scene:
        """Replies come in any order, and a resume skips them, so each has a stream of its own."""
        scene = copy.copy(self.scene)
        scene.random = self.chance(message.key)
        return scene

    def _verdict(self, scene: Scene, message: Message) -> Action | str | None:
        action, problem = self._read(message)
        verdict: Action | str | None = self.selector(scene, action, problem)
        if not isinstance(verdict, Action | str | None):
            raise InputError(
                "a selector is a plain function that returns an Action, a complaint or None, "
                f"not {verdict!r:.60}."
            )
        if not isinstance(verdict, Action):
            return verdict
        # Whatever a selector lets through must still be possible, or the world would break.
        action, problem = self._checked(verdict)
        return None if problem else action

    def _read(self, message: Message) -> tuple[Action, str]:
        seat = message.speaker
        if parser := self.parsers.get(seat):
            try:
                said = parser(message.content)
            except ValueError:
                said = None
            if isinstance(said, str) and "speak" not in self.offers.to(seat):
                said = None
        elif self.typed and seat in self.programs:
            said = self._from_program(message)
        else:
            said = message.data if self.typed else message.content
        if not said:
            unread = Action(seat, "", {"text": message.content})
            return unread, self.scene.prompt("action.unread")
        return self._checked(self.offers.actions.read(seat, said))

    def _from_program(self, message: Message) -> Any:
        """An action in its metadata, a dict or an `Action` that it returned, or else speech."""
        if isinstance(message.metadata.get("action"), str):
            return {"text": message.content} | message.metadata
        if message.data:
            return message.data
        if not message.content.startswith("{") and is_plain(message.content):
            return message.content
        given: dict[str, Any] = next(objects_in(message.content), {})
        if "action" not in given and isinstance(given.get("arguments"), dict):
            return given["arguments"] | {"action": given.get("name")}
        return given

    def _checked(self, action: Action) -> tuple[Action, str]:
        action, problem = self.offers.checked(action)
        if problem:
            return action, problem
        return possible(self.scene, action, self.circles.get(action.seat))

    def _hearers(self, action: Action) -> Sequence[str] | None:
        circle = self.circles.get(action.seat)
        if self.offers.actions.rules[action.name].private:
            return []
        if action.name == "whisper":
            return [action.arguments["to"]]
        if action.name == "move" and circle is not None:
            there = self.scene.occupancy.of(action.arguments["place"])
            return [*circle, *(seat for seat in there if seat in self.scene.traits)]
        return circle


def action_of(message: Message, *, typed: bool) -> Action:
    metadata = as_json(message.metadata)
    if not typed:
        return Action(message.speaker, "speak", {"text": message.content}, metadata)
    arguments = dict(message.data)
    return Action(message.speaker, arguments.pop("action"), arguments, metadata)
