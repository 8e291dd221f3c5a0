"""Turns a raw reply into what the other seats hear."""

import re
from collections.abc import Collection
from typing import NamedTuple, Protocol

from folkmoot.text.reply_markup import Splitter, split
from folkmoot.text.written_calls import bare_calls

_DRESS = ' \t*_[]【】"“”'
_COLON = re.compile(r"[:：]")
_JSON_START = re.compile(r"\{|\[\s*(?:\{|\Z)")
_PIECE = re.compile(r"[^\n]*\n|[^\n]+")
_ASIDE = re.compile(r"\s*[(（][^()（）]{0,40}[)）]\Z")
_FENCE = re.compile(r"\s*(```|~~~)")
_REPORT_WORDS = (
    r"minutes|summary|verdict|recap|positions|scores|votes|action items"
    r"|纪要|总结|小结|摘要|裁决|评判|各方观点|各方立场|会议记录|评分"
)
# A heading, a title or a sentence that announces a report, which then runs to the end.
_REPORT = re.compile(
    rf"(?=.*(?:{_REPORT_WORDS}))(?:#+ .*|.*[:：][*_\s]*)"
    rf"|[^.!?。！？]{{0,30}}(?:{_REPORT_WORDS})[^.!?。！？]{{0,40}}"
    rf"|\W*(?:(?:here|below|these are|以下|下面).{{0,40}})?(?:{_REPORT_WORDS}).{{0,60}}",
    re.IGNORECASE,
)
# Any other heading, or line that ends in a colon, covers only the labelled lines right below it.
_LEAD_IN = re.compile(r"#+ .*|.*[:：][*_\s]*")
_HEADING = re.compile(r"[\[【]([^\[\]【】\n]{1,100})[\]】](?![(\[])|(?:#+ |\*\*)([^\n]{1,100})\n")
_PREFIX = 4


class Speaker(Protocol):
    name: str
    aliases: tuple[str, ...]


class Speech(NamedTuple):
    text: str
    trimmed: bool = False
    """It was a script that opened with its own name, and was cut at the next seat's."""
    impersonating: bool = False
    """It has a line in another seat's name, which may be no more than a heading."""

    @property
    def flags(self) -> tuple[str, ...]:
        return tuple(flag for flag in ("trimmed", "impersonating") if getattr(self, flag))


def without_reasoning(raw: str) -> str:
    return split(raw).speech.strip()


def clean(raw: str, speaker: Speaker, names: Collection[str], *, verbatim: bool) -> Speech:
    """`names` holds everyone who can be spoken for, case-folded."""
    speech = split(raw).speech
    if ":" not in speech and "：" not in speech and not _HEADING.match(speech.lstrip()):
        return Speech(speech.strip())
    cleaner = Cleaner(speaker, names, verbatim=verbatim)
    cleaner._pass_on(speech)
    return cleaner._settled()


class Cleaner:
    """Cleans a reply as it streams, holding back only what could still turn out to be unsayable."""

    def __init__(self, speaker: Speaker, names: Collection[str], *, verbatim: bool) -> None:
        self._own = {name.strip().casefold() for name in (speaker.name, *speaker.aliases)}
        self._names = names
        self._verbatim = verbatim
        self._reach = max(len(speaker.name), 40) + 48
        self._splitter = Splitter()
        self.restarts = 0
        """How often a closing tag has shown that all the text before it was reasoning."""
        self._finished = False
        self._restart()

    def feed(self, chunk: str) -> str:
        """The new text that is safe to show."""
        self._take(self._splitter.feed(chunk))
        # JSON may turn out to be a tool call.
        return "" if _JSON_START.match(self._text) else self._fresh()

    def finish(self) -> Speech:
        if not self._finished:
            self._finished = True
            self._take(self._splitter.feed("", last=True))
        return self._settled()

    def rest(self) -> str:
        """What was held back until the end, unless the reply has the form of a bare tool call."""
        return "" if bare_calls(self.finish().text) else self._fresh()

    def _take(self, speech: str) -> None:
        if self.restarts != self._splitter.restarts:
            self.restarts = self._splitter.restarts
            self._restart()
        self._pass_on(speech)

    def _settled(self) -> Speech:
        if not self._decided and not self._trimmed:
            self._decide()
        return Speech(self._text.strip("\r\n").rstrip(), self._trimmed, self._impersonating)

    def _restart(self) -> None:
        self._text = self._line = ""
        self._shown = 0
        self._decided = self._trimmed = self._in_code = self._in_report = self._in_list = False
        self._scripted = self._impersonating = False

    def _fresh(self) -> str:
        end = len(self._text.rstrip())
        fresh, self._shown = self._text[self._shown : end], max(end, self._shown)
        return fresh

    def _pass_on(self, text: str) -> None:
        for piece in _PIECE.findall(text):
            if self._trimmed:
                return
            self._line += piece
            ended = piece.endswith("\n")
            if self._decided:
                self._text += piece
            elif ended or len(self._line) > self._reach or self._plainly_speech():
                self._decide()
            if ended:
                self._end_line()

    def _plainly_speech(self) -> bool:
        """Whether the line can be let through before it is long enough to rule out every name."""
        head = self._line.lstrip(_DRESS + "#")[:_PREFIX].casefold()
        if len(head) < _PREFIX or len(self._names) > 200:
            return False
        return not any(head.startswith(name[:_PREFIX]) for name in (*self._own, *self._names))

    def _decide(self) -> None:
        line, self._decided = self._line, True
        name, rest = self._label(line)
        if not self._text:
            while name in self._own:
                line = self._line = rest
                name, rest = self._label(line)
                self._scripted = True
            line = line.lstrip()
        reporting = self._verbatim or self._in_code or self._in_report or self._in_list
        if name is not None and name not in self._own and not reporting:
            self._trimmed = self._scripted
            self._impersonating = not self._scripted
        if not self._trimmed:
            self._text += line

    def _end_line(self) -> None:
        line, self._line, self._decided = self._line.strip(), "", False
        if _FENCE.match(line):
            self._in_code = not self._in_code
        elif line and not self._in_code and self._text:
            self._in_report |= bool(_REPORT.fullmatch(line[:300]))
            listing = self._in_list and self._label(line)[0] is not None
            self._in_list = listing or bool(_LEAD_IN.fullmatch(line))

    def _label(self, line: str) -> tuple[str | None, str]:
        """The name that a line is labelled with, and what follows the label."""
        if self._text and line.startswith(("    ", "\t", "* ")):
            return None, line
        for colon in reversed(list(_COLON.finditer(line, 0, self._reach))):
            label = line[: colon.start()].strip().casefold()
            bare = label.strip(_DRESS + "#")
            for name in (label, bare, _ASIDE.sub("", bare).strip(_DRESS)):
                if name and (name in self._own or name in self._names):
                    rest = line[colon.end() :]
                    if label.startswith("*") and not label.endswith("*"):
                        rest = rest.lstrip("*")
                    return name, rest
        # A name with no colon is a label only in a script, and elsewhere just a heading.
        if (self._scripted or not self._text) and (found := _HEADING.match(line)):
            name = (found[1] or found[2]).strip(_DRESS).casefold()
            if name in self._own or (self._scripted and name in self._names):
                return name, line[found.end() :]
        return None, line
