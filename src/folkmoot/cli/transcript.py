"""A run's blocks, drawn in a terminal or as plain text."""

import json

from rich.cells import cell_len

from folkmoot.cli.paragraph import Paragraph
from folkmoot.cli.screen import Screen
from folkmoot.core.events import End, Question
from folkmoot.report.block_translation import in_language
from folkmoot.report.blocks import (
    Block,
    RemarkBlock,
    SpeechBlock,
    TallyBlock,
    ToolBlock,
    citation_in_words,
    passage_in_words,
)
from folkmoot.report.caveats import caveats
from folkmoot.report.language import translated
from folkmoot.report.questions import options_of
from folkmoot.report.text import as_text, one_line, some_names
from folkmoot.report.view import Colours, View, result_title

_PALETTE = "cyan", "magenta", "green", "yellow", "bright_blue", "red", "medium_purple1", "orange3"
_TONES = {"plain": "italic", "warning": "yellow", "detail": "dim"}
_CITATIONS = {"verified": "green", "paraphrased": "dim", "misquoted": "red", "unknown": "red"}
_BAR = 20
_REPEATED = 200
"""A longer result is not printed again if it is the last message, however far up that is."""


class TranscriptPrinter:
    def __init__(self, screen: Screen, view: View) -> None:
        """Begins with the run's heading."""
        start, self.screen = view.start, screen
        self.seats = {seat: seat for seat in start.agents}
        self._colours = Colours(start.agents)
        self._last: SpeechBlock | None = None
        self._previous, self._language = "", view.language
        self._briefed: dict[str, str] = {}
        Paragraph(screen, "bold", 0).close(start.topic)
        seats = f"Seats: {some_names(start.agents)}."
        Paragraph(screen, "dim", 0).close(f"{', '.join(view.facts)}. {seats}")

    def draw(self, block: Block, seq: int | None = None, *, spaced: bool = True) -> None:
        block = in_language(block, self._language)
        if isinstance(block, SpeechBlock):
            self.begin_speech(block.speaker, block.aside, seq).close(block.text)
            self.end_speech(block)
        elif isinstance(block, TallyBlock):
            self._count(block)
        elif isinstance(block, ToolBlock):
            self._tool(block, seq)
        else:
            if spaced and self._previous != "remark":
                self.gap("remark")
            style = (
                _TONES[block.tone] if isinstance(block, RemarkBlock) else self._colour(block.seat)
            )
            self.screen.write("* ", style)
            Paragraph(self.screen, style).continuing().close(block.text)

    def begin_speech(self, speaker: str, aside: str, seq: int | None = None) -> Paragraph:
        self.gap("speech")
        self.screen.write(speaker, f"bold {self._colour(speaker)}")
        self.screen.write(f" ({aside})" if aside else "", "italic")
        self.screen.line(f"  #{seq}" if seq else "", "dim")
        return Paragraph(self.screen)

    def end_speech(self, speech: SpeechBlock) -> None:
        self._last = speech
        for mark in speech.marks:
            self.mark(mark)
        for citation in speech.citations:
            self.mark(citation_in_words(citation, self._language), _CITATIONS[citation.status])

    def mark(self, text: str, style: str = "yellow") -> None:
        Paragraph(self.screen, style).close(f"[{text}]")

    def brief(self, seat: str, briefing: str) -> None:
        """Tell a person of their seat, once."""
        if briefing and self._briefed.get(seat) != briefing:
            self._briefed[seat] = briefing
            self.gap("briefing")
            self.screen.write(seat, f"bold {self._colour(seat)}")
            self.screen.line(" (your seat)", "italic")
            Paragraph(self.screen, "dim").close(briefing)

    def question(self, question: Question, aside: str) -> None:
        cue = "\n".join(filter(None, (question.cue.strip(), _answer_form(question))))
        self.gap("question")
        self.screen.write(question.seat, f"bold {self._colour(question.seat)}")
        self.screen.line(f" ({aside})", "italic")
        Paragraph(self.screen, "italic").close(cue)

    def result(self, end: End) -> None:
        spoken = self._previous == "speech"
        if lacking := caveats(end):
            self.gap("caveats")
        for line in lacking:
            Paragraph(self.screen, "yellow", 0).close(
                translated(f"Incomplete: {line}", self._language)
            )
        if end.result in (None, ""):
            return
        text, title = as_text(end.result), translated(result_title(end), self._language)
        worth_repeating = not spoken and len(text) <= _REPEATED
        above = self._last and self._last.written == text and not worth_repeating
        self.gap("result")
        self.screen.write(title, "bold")
        self.screen.line(": the last message, above." if above else "")
        if not above:
            Paragraph(self.screen).close(text)

    def gap(self, before: str = "") -> None:
        self._previous = before
        self.screen.line()

    def _tool(self, use: ToolBlock, seq: int | None) -> None:
        screen = self.screen
        if self._previous != "tool":
            self.gap("tool")
        screen.write("> ", "dim")
        heading = f"{use.seat} calls {use.name} {use.arguments}" + (f"  #{seq}" if seq else "")
        Paragraph(screen, self._colour(use.seat)).continuing().close(heading)
        for line in filter(
            None, (use.outcome, *(passage_in_words(*each, self._language) for each in use.found))
        ):
            Paragraph(screen, "red" if use.error else "dim", 4, chop=False).close(one_line(line))

    def _count(self, count: TallyBlock) -> None:
        screen = self.screen
        self.gap("count")
        screen.line(count.title, "bold")
        Paragraph(screen, "dim").close(count.question)
        names = [screen.shown(one_line(bar.option)) for bar in count.bars]
        widest = min(max(map(cell_len, names), default=0), 40)
        block = "█" if screen.is_terminal and screen.can_show("█") else "#"
        for name, bar in zip(names, count.bars, strict=True):
            screen.write(f"  {name}{' ' * (widest - cell_len(name))}  ")
            filled = block * round(bar.length * _BAR)
            screen.write(filled and f"{filled} ", "green" if bar.won else "dim")
            screen.line(bar.number)
        Paragraph(screen).close(" ".join(count.outcome))
        for reason in count.reasons:
            Paragraph(screen, "dim").close(reason)

    def _colour(self, speaker: str) -> str:
        return _PALETTE[self._colours[speaker]]


def _answer_form(question: Question) -> str:
    """The shape that a person's answer must have, or nothing if any text will do."""
    if question.schema is None:
        return ""
    options, several = options_of(question)
    if options:
        form = "a list, separated by commas, from" if several else "one of"
        return f"Answer with {form}: {', '.join(options)}"
    return f"Answer in JSON that fits: {json.dumps(question.schema, ensure_ascii=False)}"
