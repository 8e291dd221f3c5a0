"""Who has heard what. Everything that a seat is shown comes from here."""

from bisect import bisect_left
from collections.abc import Iterable, Iterator
from dataclasses import replace
from operator import attrgetter
from typing import NamedTuple

from folkmoot.citations.labels import qualified
from folkmoot.core.events import Call, End, Event, Message
from folkmoot.core.usage import Usage
from folkmoot.text.authorship import labelled


class Entry(NamedTuple):
    position: int
    message: Message
    line: str
    """The message as others hear it, labelled with its speaker."""
    cue: str
    """What its speaker was answering."""


_position = attrgetter("position")


def line_of(message: Message) -> str:
    return labelled(message.speaker, qualified(message))


class Transcript:
    """Adding a message costs time for its audience only, however many seats there are."""

    def __init__(self) -> None:
        self.entries: list[Entry] = []
        self._public: list[Entry] = []
        self._private: dict[str, list[Entry]] = {}
        self._own: set[str] = set()
        """The private lists that are not shared with the transcript this one split from."""

    def add(self, message: Message, cue: str = "") -> None:
        entry = Entry(len(self.entries), message, line_of(message), cue)
        self.entries.append(entry)
        if message.audience is None:
            self._public.append(entry)
        for seat in message.audience or ():
            if seat not in self._own:
                self._own.add(seat)
                self._private[seat] = list(self._private.get(seat, ()))
            self._private[seat].append(entry)

    def view(self, seat: str, since: int = 0, last: int = 0) -> list[Entry]:
        """What `seat` said or heard from position `since` on, oldest first; or the `last` of it."""
        heard = _tail(self._public, since, last)
        if private := self._private.get(seat):
            return sorted(heard + _tail(private, since, last), key=_position)[-last:]
        return heard

    def split(self) -> "Transcript":
        """A copy for a parallel branch."""
        branch = Transcript()
        branch.entries, branch._public = self.entries.copy(), self._public.copy()
        branch._private = self._private.copy()
        return branch


def _tail(entries: list[Entry], since: int, last: int) -> list[Entry]:
    first = bisect_left(entries, since, key=_position)
    return entries[max(first, len(entries) - last) if last else first :]


def known_to(seat: str, events: Iterable[Event]) -> Iterator[Event]:
    """The part of a log that one seat may see."""
    used = Usage()
    for event in events:
        if isinstance(event, End):
            # The result and the reason may quote what this seat never heard, and the run's totals
            # would tell how much was said out of its hearing.
            own = [gap for gap in event.gaps if gap["seat"] == seat]
            yield replace(event, result=None, author=None, reason="", gaps=own, usage=used)
        elif event.audience is None or seat in event.audience:
            if isinstance(event, Call):
                used += event.usage
            if isinstance(event, Message) and event.citations and event.speaker != seat:
                # The rest of a quoted sentence may be from the speaker's private documents.
                cited = tuple(replace(citation, sentence="") for citation in event.citations)
                yield replace(event, citations=cited)
            else:
                yield event
