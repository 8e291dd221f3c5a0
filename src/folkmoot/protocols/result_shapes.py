"""What a protocol's result can be, as far as its keys declare that."""

from typing import Any

from folkmoot.protocols.code_review import RESULT, CodeReview
from folkmoot.protocols.debate import Debate
from folkmoot.protocols.simulation.rounds import Rounds
from folkmoot.protocols.workflow import Workflow


def result_shapes(protocol: object) -> list[dict[str, Any]]:
    """JSON Schemas, one of which a typed result fits. Empty if it might be anything."""
    shapes: list[dict[str, Any] | None] = []
    if isinstance(protocol, CodeReview):
        shapes = [RESULT]
    elif isinstance(protocol, Workflow):
        # A seat with no schema gives text, which has no keys. A function may give anything.
        typed = (step for step in protocol.result_steps() if step.reply_schema or step.run)
        shapes = [step.reply_schema for step in typed]
    elif isinstance(protocol, Debate | Rounds) and _ends_on_a_speech(protocol):
        shapes = [protocol.reply_schema]
    declared = [shape for shape in shapes if shape]
    return declared if len(declared) == len(shapes) else []


def _ends_on_a_speech(protocol: Debate | Rounds) -> bool:
    if isinstance(protocol, Debate):
        return not (protocol.chair or protocol.judge)
    return not (protocol.actions or protocol.referee)
