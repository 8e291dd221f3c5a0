"""Which passage each of a seat's labels stands for, worked out from the log."""

from collections.abc import Iterable

from folkmoot.citations.labels import own_label, qualified_label
from folkmoot.citations.numbering import first_sources, labelled
from folkmoot.core.events import Event, GivenFile, Message, Recap, ToolResult, Toolset
from folkmoot.core.passages import Citation, Passage


class Sources:
    def __init__(self) -> None:
        self._given: dict[tuple[str, str], dict[str, Passage]] = {}
        """By seat and branch. What a seat finds in a parallel branch stays in that branch."""
        self._found: dict[int, list[tuple[str, Passage]]] = {}
        self._files: dict[str, GivenFile] = {}
        self._before_recaps: list[tuple[int, dict[tuple[str, str], dict[str, Passage]]]] = []
        """In a chat, labels start again at each recap. Those before it, by its number."""

    def take(self, events: Iterable[Event]) -> list[ToolResult]:
        """Number the passages that these events gave to seats.

        Returns the tool results among them, in the order of the calls and not of their ending.
        """
        results, part = [], []
        for event in events:
            part.append(event)
            if isinstance(event, Recap):
                results += self._take(part)
                self._before_recaps.append((event.seq, self._given))
                part, self._given = [], {}
        return results + self._take(part)

    def _take(self, events: Iterable[Event]) -> list[ToolResult]:
        replies: dict[str, list[ToolResult]] = {}
        for event in events:
            if isinstance(event, ToolResult):
                replies.setdefault(event.key.rpartition(".")[0], []).append(event)
            elif isinstance(event, GivenFile):
                self._files[event.key] = event
            elif isinstance(event, Toolset) and event.files:
                files = (self._files[key] for key in event.files if key in self._files)
                self._given[event.seat, ""] = first_sources(files)
        ordered = [
            result
            for reply in replies.values()
            for result in sorted(reply, key=lambda each: (len(each.key), each.key))
        ]
        for result in ordered:
            place = result.seat, _parent(turn_of(result))
            if place not in self._given:
                self._given[place] = dict(self._known(*place))
            self._found[result.seq] = labelled(result.passages, self._given[place])
        return ordered

    def found_by(self, result: ToolResult) -> list[tuple[str, Passage]]:
        """Each passage with its label as others read it, such as `Ada/S1`."""
        found = self._found.get(result.seq, [])
        return [(qualified_label(label, result.seat), passage) for label, passage in found]

    def of(self, seat: str) -> dict[str, Passage]:
        """By label, what the seat was given outside any parallel branch."""
        return self._known(seat, "")

    def has_any(self, seat: str) -> bool:
        return any(given and owner == seat for (owner, _), given in self._given.items())

    def cited(self, message: Message, citation: Citation) -> Passage | None:
        """None for a label that its speaker was not given, or whose result was not taken in."""
        label = own_label(citation.source, message.speaker)
        earlier = (given for seq, given in self._before_recaps if message.seq < seq)
        if (given := next(earlier, None)) is not None:
            passage = given.get((message.speaker, ""), {}).get(label)
        else:
            passage = self._known(message.speaker, _parent(message.key)).get(label)
        place = passage and (passage.source, passage.location)
        return passage if place == (citation.document, citation.location) else None

    def _known(self, seat: str, branch: str) -> dict[str, Passage]:
        while branch and (seat, branch) not in self._given:
            branch = _parent(_parent(branch))
        return self._given.get((seat, branch), {})


def split_at_quotation(passage: Passage, citation: Citation) -> tuple[str, str, str]:
    """A passage's text before, within and after the quotation."""
    start, end = citation.span or (0, 0)
    return passage.text[:start], passage.text[start:end], passage.text[end:]


def turn_of(result: ToolResult) -> str:
    """The key of the turn in which the tool was called."""
    return result.key.rpartition("/")[0]


def _parent(key: str) -> str:
    return key.rpartition(".")[0]
