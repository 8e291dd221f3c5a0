"""Who has heard what. Everything that a seat is shown comes from here."""

from bisect import bisect_left
from operator import attrgetter
from typing import NamedTuple

from folkmoot.citations.labels import qualified
from folkmoot.core.events import Message
from folkmoot.text.authorship import labelled


class TranscriptEntry(NamedTuple):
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
        self.entries: list[TranscriptEntry] = []
        self._public: list[TranscriptEntry] = []
        self._private: dict[str, list[TranscriptEntry]] = {}
        self._own: set[str] = set()
        """The private lists that are not shared with the transcript this one split from."""

    def add(self, message: Message, cue: str = "") -> None:
        entry = TranscriptEntry(len(self.entries), message, line_of(message), cue)
        self.entries.append(entry)
        if message.audience is None:
            self._public.append(entry)
        for seat in message.audience or ():
            if seat not in self._own:
                self._own.add(seat)
                self._private[seat] = list(self._private.get(seat, ()))
            self._private[seat].append(entry)

    def view(self, seat: str, since: int = 0, last: int = 0) -> list[TranscriptEntry]:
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


def _tail(entries: list[TranscriptEntry], since: int, last: int) -> list[TranscriptEntry]:
    first = bisect_left(entries, since, key=_position)
    return entries[max(first, len(entries) - last) if last else first :]
