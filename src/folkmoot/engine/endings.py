"""When a seat's failure stops a run, and when a run may be called finished.

Every protocol ends by these rules. A protocol only says which answers it requires.
"""

from collections.abc import Iterable, Sequence
from typing import Literal, NamedTuple

from folkmoot.core.errors import InputError
from folkmoot.core.events import Answer, Event, Message, Pass
from folkmoot.core.suspension import Suspension

OnOutage = Literal["stop", "pass"]
Required = bool | int | Literal["majority"]
Outcome = Message | Pass | None
"""None while a turn is open."""
ANSWERED = Suspension("finished", "The message was answered.", "answered")


class Quorum(NamedTuple):
    """How many answers a round needs before the run can go on."""

    needed: int
    on_outage: OnOutage

    @classmethod
    def of(
        cls, required: Required, recorded: Sequence[Outcome], absent: int, on_outage: OnOutage
    ) -> "Quorum":
        """`recorded` is what the log holds for each seat. A pass there is final."""
        if required == "majority":
            required = (len(recorded) - absent) // 2 + 1
        elif required is True:
            required = len(recorded)
        if not isinstance(required, int) or required < 0:
            raise InputError(f'required is True, "majority" or a number, not {required!r:.40}.')
        possible = sum(each is None or _counts(each) for each in recorded) if required else 0
        return cls(min(required, possible), on_outage)

    def stops_at(self, failure: Pass) -> bool:
        """Whether this failure stops the run, whatever the other seats answer."""
        return not self.needed and failure.cause == "outage" and self.on_outage == "stop"

    def met_by(self, outcomes: Iterable[Outcome]) -> bool:
        return sum(map(_counts, outcomes)) >= self.needed

    def within_reach(self, outcomes: Sequence[Outcome]) -> bool:
        return sum(each is None or _counts(each) for each in outcomes) >= self.needed

    def stop(self, failures: Sequence[Pass], asked: int) -> Suspension:
        """The ending of a run that cannot go on without these answers."""
        first = next((each for each in failures if each.cause == "outage"), failures[0])
        # The complaint about an unreadable ballot may quote it.
        secret = first.cause == "unreadable" and first.op != "ask"
        why = "Its answer could not be read." if secret else first.reason
        if not self.needed:
            what = f"{first.seat}'s model gave no answer, and the turn is still open."
        elif asked == 1:
            what = (
                f"The result depends on {first.seat}, who gave no answer. The turn is still open."
            )
        else:
            what = (
                f"The result needs {self.needed:,} of {asked:,} answers, and too few came. "
                f"The missing turns are still open. {first.seat}:"
            )
        cause = "outage" if first.cause == "outage" else "no_answer"
        return Suspension("failed", f"{what} {why}", cause)


def _counts(outcome: Outcome) -> bool:
    """To decline a question off the record, such as a ballot, is to abstain.

    A hand-off counts too, since another seat will answer.
    """
    if isinstance(outcome, Pass):
        return bool(outcome.to) or (outcome.cause == "declined" and outcome.op != "ask")
    return outcome is not None


def at_rest(messages: Sequence[Message]) -> Suspension:
    """The ending of a run whose protocol is listening."""
    if any(said.origin == "seat" for said in reversed(messages)):
        return ANSWERED
    return Suspension("waiting", "It is waiting for a message. Send one.", "message")


def unearned(result: object, events: Sequence[Event]) -> Suspension | None:
    """Why a run whose protocol has come to its end has failed all the same."""
    if isinstance(result, Pass):
        why = f"The result was to be {result.seat}'s answer, and none came. {result.reason}"
        return Suspension("failed", why, "no_result")
    if any(isinstance(event, Message) and event.origin == "seat" for event in events):
        return None
    passes = [event for event in events if isinstance(event, Pass)]
    speeches = [each for each in passes if each.op == "ask"]
    if speeches or (passes and not any(isinstance(event, Answer) for event in events)):
        last = (speeches or passes)[-1]
        return Suspension("failed", f"Nothing was said. {last.seat}: {last.reason}", "no_result")
    return None
