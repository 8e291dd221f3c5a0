"""What a run's calls weigh, for comparing one arm with another."""

from collections.abc import Iterable

from folkmoot.core.events import Call, Event
from folkmoot.engine.sizes import estimate


def tokens_of(events: Iterable[Event]) -> int:
    """A reply from the cache counts as if it were new, so that no arm looks cheap by luck."""
    return sum(_tokens(event) for event in events if isinstance(event, Call))


def is_estimated(events: Iterable[Event]) -> bool:
    return any(isinstance(e, Call) and (e.reused or e.usage.tokens is None) for e in events)


def _tokens(call: Call) -> int:
    if not call.reused and call.usage.tokens is not None:
        return call.usage.tokens
    return (call.size or call.estimate) + estimate(call.text + call.reasoning)
