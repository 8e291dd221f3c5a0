"""A scenario's estimate, in words."""

from collections.abc import Iterator

from folkmoot.report.text import counted
from folkmoot.report.usage import dollars
from folkmoot.scenario import Estimate


def estimate_in_words(likely: Estimate) -> Iterator[str]:
    if likely.unknown:
        yield "The protocol is your own, so its calls and tokens cannot be estimated."
        return
    yield (
        f"Estimate: about {counted(likely.calls, 'call')}, {likely.input_tokens:,} tokens in and "
        f"{likely.output_tokens:,} out, cost {dollars(likely.cost)}."
    )
    if likely.limit:
        yield f"limits.{likely.limit} is likely to stop the run early, and the estimate ends there."
