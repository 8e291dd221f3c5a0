"""Puts a memo together, a block at a time."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import takewhile
from typing import Any

from folkmoot.core.events import Message, Tally
from folkmoot.core.passages import Passage
from folkmoot.memo.document import Block, Heading, Memo, MemoTable, Prose, Reference, Span
from folkmoot.memo.footnotes import Footnotes, is_rows
from folkmoot.memo.prose import OWN_MARKS, blocks_of
from folkmoot.memo.rewording import holds_rewording, is_reworded
from folkmoot.memo.wording import MemoWords
from folkmoot.text.escaping import visible

_LONGEST_TITLE = 200
_MOST_FIGURES = 20
_MOST_EVIDENCE = 8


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
        self._topic, self._messages = topic.strip(), messages
        self._reworded = [said for said in messages if said.origin == "seat" and is_reworded(said)]
        self._title = _line(self._topic.splitlines()[0])
        if len(self._title) > _LONGEST_TITLE:
            self._title = f"{self._title[: _LONGEST_TITLE - 1]}…"

    def byline(self, date: str, kind: str, added: Sequence[Message]) -> None:
        """The line under the title, and the whole question if a title does not hold it all."""
        self.line(" · ".join(filter(None, (self.words(f"kind.{kind}"), date))), "note")
        if seats := dict.fromkeys(said.speaker for said in self._reworded):
            self.sentence("reworded.run", "warning", seats=self.words.listed([*seats]))
        # A memo is handed on, so it holds nothing that was said to some seats alone.
        premises = [m.content for m in added if m.origin == "outside" and m.audience is None]
        if premises or self._title != _line(self._topic):
            self.section("question")
            self.blocks += blocks_of(OWN_MARKS.sub("", self._topic), quoted=True)
        for premise in premises:
            self.sentence("added")
            self.blocks += blocks_of(OWN_MARKS.sub("", premise), quoted=True)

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
        if holds_rewording(text, speaker, self._reworded):
            self.sentence("reworded.here", "note")
        checked = self._footnotes.checked(text, speaker)
        self.blocks += blocks_of(checked, quoted=quoted, headings=headings)

    def evidence(self) -> None:
        """The quotations that the speakers relied on, the most used first.

        Each is shown as the source's whole sentence, which holds any "not".
        """
        users: dict[str, dict[str, str]] = {}
        for said in takewhile(lambda each: "recommendation" not in each.metadata, self._messages):
            for cited in (each for each in said.citations if each.status == "verified"):
                if whole := _line(
                    (not is_rows(cited.location) and cited.sentence) or cited.quote or ""
                ):
                    users.setdefault(whole, {})[said.speaker] = cited.source
        if users:
            self.section("evidence")
        for quote in sorted(users, key=lambda each: -len(users[each]))[:_MOST_EVIDENCE]:
            speaker, label = next(iter(users[quote].items()))
            if number := self._footnotes.number_of(speaker, label):
                spans = [Span(f"“{quote}”"), Span(str(number), "source")]
                self.blocks.append(Prose(spans, marker="-", depth=1))

    def tally(self, tally: Tally, *, with_outcome: bool = True) -> None:
        """A vote's counts, best first."""
        ranked = sorted(tally.counts.items(), key=lambda pair: -pair[1])
        self.table([[self.words("vote.option"), self.words(f"count.{tally.method}")], *ranked])
        if with_outcome:
            self.sentence(f"outcome.{tally.outcome.replace(' ', '_')}", winner=tally.winner or "")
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
                files=" ".join(unread),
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
