"""The keys of the two imported protocols, as a translated config has them."""

from dataclasses import dataclass, field
from typing import Literal

from folkmoot.agentverse.protocols.parts import Part, Whole
from folkmoot.core.options import Amount, Count, Options, Text

Grouping = Literal["sequential", "random"] | list[list[Whole]]


@dataclass(frozen=True, kw_only=True)
class SimulationOptions(Options):
    title: str = ""
    """A topic other than this is told to the seats."""
    max_turns: Count = 10
    order: Text = "sequential"
    visibility: Text = "all"
    selector: Text = "basic"
    updater: Text = "basic"
    describer: Text = "basic"
    grouping: Grouping = "sequential"
    student_per_group: Count = 4
    num_discussion_turn: Count = 5
    start_prompt: str = ""
    end_prompt: str = ""
    current_time: str = ""
    time_delta: Whole = 120
    locations: dict[Text, list[Text]] = field(default_factory=dict)
    unit_tests: list[Text] = field(default_factory=list)
    parts: dict[Text, Part]


@dataclass(frozen=True, kw_only=True)
class TaskSolvingOptions(Options):
    max_turn: Count = 10
    role_assigner: Text = "role_description"
    decision_maker: Text = "vertical"
    executor: Text = "none"
    evaluator: Text = "basic"
    max_inner_turns: Whole = 3
    role_assign_only_once: bool = False
    add_execution_result_to_critic: bool = False
    add_execution_result_to_solver: bool = False
    timeout: Amount = 10
    tool_names: list[Text] = field(default_factory=list)
    """What `${tool_descriptions}` lists."""
    parts: dict[Text, Part]

    def seats(self, office: str) -> list[str]:
        return [seat for seat, part in self.parts.items() if part.agent_type == office]
