"""Puts a vote's outcome into words for the seats."""

from folkmoot.core.events import Message, Tally
from folkmoot.engine.floor import Floor


async def announce(floor: Floor, tally: Tally) -> Message:
    return await floor.tell(outcome_of(floor, tally))


def outcome_of(floor: Floor, tally: Tally) -> str:
    counts = [f"{option} {count:g}" for option, count in tally.counts.items()]
    outcome = floor.prompt(f"outcome.{tally.outcome.replace(' ', '_')}", winner=tally.winner or "")
    return floor.prompt(
        "outcome.tally",
        question=tally.question,
        counts=counts,
        abstained=tally.abstained,
        outcome=outcome,
    )
