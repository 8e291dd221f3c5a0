"""Puts a memo together, a block at a time."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from folkmoot.core.events import Message, Tally
from folkmoot.core.passages import Passage
from folkmoot.memo.document import Block, Heading, Memo, MemoTable, Prose, Reference, Span
from folkmoot.memo.footnotes import Footnotes
from folkmoot.memo.prose import blocks_of
from folkmoot.memo.wording import MemoWords
from folkmoot.text.escaping import visible

_LONGEST_TITLE = 200
_MOST_FIGURES = 20


class Draft:
    """Headings and sentences are the memo's own. Whatever anyone said goes in through `says`."""

    def __init__(
        self,
        topic: str,
        language: str,
        messages: Sequence[Message],
        sources: Mapping[str, Mapping[str, Passage]],
    ) -> None:
        self.words, self.blocks = MemoWords(language), list[Block]()
        self._footnotes = Footnotes(sources, [topic, *(m.content for m in messages)], self.words)
        for given in (topic, *(m.content for m in messages if m.origin == "outside")):
            self._footnotes.know(given)
        self._topic = topic.strip()
        self._title = _line(self._topic.splitlines()[0])
        if len(self._title) > _LONGEST_TITLE:
            self._title = f"{self._title[: _LONGEST_TITLE - 1]}…"

    def byline(self, date: str, kind: str) -> None:
        """The line under the title, and the whole question if that is longer than a title."""
        self.line(" · ".join(filter(None, (self.words(f"kind.{kind}"), date))), "note")
        if self._title != _line(self._topic):
            self.section("question")
            self.blocks += blocks_of(self._topic, quoted=True)

    def section(self, name: str) -> None:
        self.blocks.append(Heading(self.words(f"section.{name}")))

    def subsection(self, title: str) -> None:
        self.blocks.append(Heading(_line(title), 3))

    def line(self, text: str, kind: Any = "plain") -> None:
        self.blocks.append(Prose([Span(_line(text))], kind))

    def sentence(self, name: str, kind: str = "plain", /, **values: object) -> None:
        self.line(self.words(name, **values), kind)

    def items(self, lines: Iterable[str]) -> None:
        self.blocks += (Prose([Span(_line(line))], marker="-", depth=1) for line in lines)

    def table(self, rows: Iterable[Sequence[object]], *, numeric: bool = True) -> None:
        self.blocks.append(MemoTable([[[Span(_cell(v))] for v in row] for row in rows], numeric))

    def says(
        self, speaker: str, text: str, *, quoted: bool = False, headings: bool = False
    ) -> None:
        checked = self._footnotes.checked(text, speaker)
        self.blocks += blocks_of(checked, quoted=quoted, headings=headings)

    def tally(self, tally: Tally) -> None:
        """A vote's counts, best first."""
        ranked = sorted(tally.counts.items(), key=lambda pair: -pair[1])
        self.table([[self.words("vote.option"), self.words(f"count.{tally.method}")], *ranked])
        outcome = tally.outcome.replace(" ", "_")
        self.sentence(f"outcome.{outcome}", winner=tally.winner or "")
        if tally.abstained:
            self.sentence("vote.abstained", count=tally.abstained, voters=tally.voters)

    def shortfalls(
        self, gaps: Sequence[Mapping[str, str]], unread: Sequence[str] = ()
    ) -> list[str]:
        """A sentence for each cause among a run's gaps. `unread` names the files among them."""
        seats: dict[str, list[str]] = {}
        for gap in gaps:
            cause = "files" if unread and gap["cause"] == "document" else gap["cause"]
            seats.setdefault(cause, []).append(gap["seat"])
        return [
            self.words(
                name if (name := f"gap.{cause}") in self.words else "gap.other",
                seats=self.words.listed(names),
                files=self.words.listed(unread),
                cause=cause,
            )
            for cause, names in seats.items()
        ]

    def finish(self) -> Memo:
        sources = self._footnotes.sources
        self.section("sources")
        self.sentence("sources.checked" if sources else "sources.none", "note")
        if figures := list(self._footnotes.unsourced):
            shown = [*figures[:_MOST_FIGURES], *(["…"] if len(figures) > _MOST_FIGURES else [])]
            self.sentence("sources.figures", "note", figures="; ".join(shown))
        plain = [Reference(_line(s.place), list(map(_line, s.excerpts))) for s in sources]
        return Memo(self._title, self.words.language, self.blocks, plain)


def _line(text: str) -> str:
    return " ".join(visible(text).split())


def _cell(value: object) -> str:
    return f"{round(value, 2):,g}" if isinstance(value, float) else _line(str(value))
