"""The tool with which a seat gives the floor to another."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from folkmoot.core.events import ToolResult, Toolset
from folkmoot.core.tool import Output, Tool, ToolContext, ToolError
from folkmoot.text.names import read_option
from folkmoot.text.schemas import object_schema
from folkmoot.text.templates import Wording

HAND_OFF = "hand_off"


@dataclass(frozen=True, slots=True)
class HandOffToolkit:
    """A seat is told only the names of the others, since their roles are private."""

    targets: Sequence[str]
    aliases: Mapping[str, str]
    words: Wording

    async def __call__(self, context: ToolContext) -> Sequence[Tool]:
        parameters = object_schema({"to": {"type": "string", "enum": list(self.targets)}})
        description = self.words("chat.tool", names=self._names)
        return [Tool(HAND_OFF, description, parameters, self._run, idempotent=True)]

    @property
    def _names(self) -> str:
        return ", ".join(self.targets)

    async def _run(self, arguments: dict[str, Any], context: ToolContext) -> Output:
        if not (seat := read_option(str(arguments.get("to", "")), self.targets, self.aliases)):
            raise ToolError(self.words("chat.unknown", names=self._names))
        return Output(seat)


def only_hands_off(toolset: Toolset) -> bool:
    return [tool.name for tool in toolset.tools] == [HAND_OFF]


def target_in(results: Iterable[ToolResult]) -> str:
    """The seat that these results hand off to, if they do."""
    return next((r.text for r in results if r.name == HAND_OFF and not r.error), "")
