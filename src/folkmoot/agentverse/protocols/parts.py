"""The part that a seat plays: what an agent's entry says beyond its name, role, model and tools."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from string import Template
from typing import Annotated, Any, Literal

from annotated_types import Ge

from folkmoot.agentverse.protocols.actions import deed
from folkmoot.agentverse.protocols.labels import ParsedReply, ParserContext
from folkmoot.agentverse.protocols.parsers import PARSERS
from folkmoot.core.errors import InputError, suggest
from folkmoot.core.options import Count, Options, Text
from folkmoot.protocols.interface import require_seats
from folkmoot.seats.agent import Agent
from folkmoot.text.templates import language_of

Whole = Annotated[int, Ge(0)]
Player = Literal["conversation", "tool", "police", "prisoner", "reflection"]
Office = Literal["role_assigner", "solver", "critic", "executor", "evaluator", "manager"]
MemoryType = Literal["chat_history", "summary", "vectorstore", "sde_team"]
Manipulator = Literal["basic", "plan", "reflection"]


@dataclass(frozen=True, kw_only=True)
class Keeping(Options):
    """How a memory keeps what it is given."""

    memory_type: MemoryType = "chat_history"
    prompt_template: str = ""
    has_summary: bool = False
    max_summary_tlength: Count = 500

    def __post_init__(self) -> None:
        if self.memory_type == "summary" and "new_lines" not in self.prompt_template:
            raise InputError(
                'a summary memory needs a "prompt_template" with ${new_lines}. Add it.',
                "memory_type",
            )


@dataclass(frozen=True, kw_only=True)
class Part(Options):
    agent_type: Literal[Player, Office] = "conversation"
    prompt_template: str = ""
    prepend_prompt_template: str = ""
    append_prompt_template: str = ""
    output_parser: Text | Callable[..., Any] = "dummy"
    parser_options: dict[str, Any] = field(default_factory=dict)
    ask_again: bool = True
    receiver: list[Text] | None = None
    max_history: Whole = 0
    memory: Keeping = field(default_factory=Keeping)
    tool_memory: Keeping = field(default_factory=Keeping)
    memory_manipulator: Manipulator = "basic"
    importance_threshold: Count = 10

    def __post_init__(self) -> None:
        name = self.output_parser
        if isinstance(name, str) and name not in PARSERS and ".py:" not in name:
            hint = suggest(name, PARSERS)
            raise InputError(f'there is no parser "{name}". {hint}', "output_parser")

    @property
    def templates(self) -> str:
        return (
            f"{self.prepend_prompt_template}\n{self.prompt_template}\n{self.append_prompt_template}"
        )

    def uses(self, *placeholders: str) -> bool:
        return not set(placeholders).isdisjoint(Template(self.templates).get_identifiers())

    def read(self, text: str, turn: ParserContext) -> ParsedReply:
        """Raises ParserError."""
        given, options = self.output_parser, self.parser_options
        if isinstance(given, str):
            reading = PARSERS[given](text, options)
        else:
            reading = given(text, options, turn)
        return deed(reading.text) if self.agent_type == "reflection" else reading


def language_in(parts: Mapping[str, Part]) -> str:
    """Placeholders are English in any language, so they do not count."""
    templates = " ".join({part.templates for part in parts.values()})
    return language_of(Template.pattern.sub("", templates))


def check_parts(parts: Mapping[str, Part], agents: Sequence[Agent]) -> None:
    for name, part in parts.items():
        require_seats(agents, [name, *(part.receiver or ())], "parts", name)
    for agent in agents:
        if agent.name not in parts:
            raise InputError(f'the seat "{agent.name}" has no part. Add one.', "parts")
