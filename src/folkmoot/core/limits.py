"""The budgets at which a run stops."""

from dataclasses import dataclass

from folkmoot.core.marks import Inherited, Safe
from folkmoot.core.options import Amount, Count, Options


@dataclass(frozen=True, kw_only=True)
class Limits(Options):
    """Where a run stops. It can be resumed with a higher limit."""

    turns: Safe[Count | None] = None
    """Turns on the record, passes included."""
    tokens: Safe[Count | None] = None
    """Input and output tokens of all calls together."""
    cost: Safe[Amount | None] = None
    """US dollars."""
    seconds: Safe[Amount | None] = None
    """Running time, summed over resumes."""
    context: Safe[Inherited[Count | None]] = None
    """Tokens in one seat's prompt. By default, the model's window less room for the reply."""
    concurrency: Safe[Count] = 256
    """Seats that answer at the same moment."""
    tool_calls: Safe[Inherited[Count]] = 8
    """Tool calls in one turn."""
    tool_result: Safe[Inherited[Count]] = 2000
    """Tokens of one tool's result. Less is shown where the seat's budget is small."""
