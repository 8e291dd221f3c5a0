"""Splits a raw reply into its speech, its reasoning and the tool calls that it wrote as text.

A server normally does this. One that does not know a model's chat template passes the markup on.
"""

import re
from collections.abc import Sequence
from typing import NamedTuple

from folkmoot.core.events import Call
from folkmoot.core.model import Reply, ToolCall
from folkmoot.text import written_calls
from folkmoot.text.written_calls import MOST_IN_A_REPLY, WrittenCall, on_demand, read_calls

_TAGS = r"(?:think|thinking|thought|reasoning|seed:think|mm:think)\s{0,4}>"
_NOT_NAMED = r"(?! (?:tags?|blocks?|tokens?)\b| ?标签)"
"""A tag that a sentence speaks of opens nothing."""
_HEADER = r"(?:<\|(?:start|channel|constrain)\|>[\w .=-]{0,100}+){1,4}"
_CHANNEL = "(?:analysis|commentary|final)"
_ROLE = r"(?:<\|im_start\|>|<start_of_turn>|<\|start_header_id\|>)"

# Each kind of mark, by what it does. The first that matches counts.
_MARKS = {
    # Some prompts ask for "<thought>:" as the label of a section, which no tag ever closes.
    "think": rf"(?i:(?!<thought>(?:[:：]|\Z))<{_TAGS}{_NOT_NAMED}|◁think▷|\[THINK\])"
    r"|<\|channel>(?:thought)?|<\|(?:begin_of_thought|START_THINKING)\|>",
    "thought": rf"(?i:</{_TAGS}|◁/think▷|\[/THINK\])"
    r"|<channel\|>|<\|(?:end_of_thought|END_THINKING)\|>",
    # A message's header in gpt-oss's harmony format: whole, damaged, or without special tokens.
    "header": rf"{_HEADER}<\|message\|>|<\|start\|>(?:assistant)?|assistantfinal"
    rf"|(?:<\|channel\|>(?:{_CHANNEL}|[a-z]{{0,10}})|assistant(?:{_CHANNEL}|(?= to=)))"
    r"(?: to=[\w.-]{1,80} ?(?:<\|constrain\|>)?(?:json|code)?)?",
    "call": written_calls.START,
    "called": written_calls.CLOSER,
    # The model ran past the end of its turn, and began to write the next one.
    "overrun": rf"{_ROLE}(?:user|system|tool)",
    "end": r"<\|(?:end|return|im_end|eot_id|endoftext|end_of_text|END_OF_TURN_TOKEN)\|>"
    r"|<end_of_turn>|<turn\|>|<eos>|<｜end▁of▁sentence｜>",
    "wrapping": r"<\|(?:(?:begin|end)_of_(?:box|solution)|(?:START|END)_(?:RESPONSE|TEXT))\|>"
    r"|<\|tool_response>|<\|message\|>|<\|constrain\|>(?:json)?"
    rf"|{_ROLE}(?:assistant|model)(?:<\|end_header_id\|>)?",
}
_MARK = on_demand("|".join(f"(?P<{kind}>{pattern})" for kind, pattern in _MARKS.items()))
_WORDS = ("assistant", "to=functions.")
_TRIGGER = re.compile(r"[<◁\[`~]|assistant|to=functions\.")
_NEXT_WORD = r"[\s`]{0,20}[\w.:-]{0,90}\s{0,20}"
_NEXT_TOKENS = r"(?:<[\w|]{0,16}>?\w{0,4}\s{0,16}){0,2}"
# The end of a stream so far, where more text could still make a mark or change one.
_BEGINNINGS = (
    _HEADER + _NEXT_TOKENS,
    rf"{_ROLE}\w{{0,9}}{_NEXT_TOKENS}",
    rf"(?:assistant(?:[acf]| to=)|to=)[\w .=-]{{0,120}}\s{{0,16}}{_NEXT_TOKENS}",
    r"assistant(?: (?:to?)?)?",
    rf"<(?:[^\s<>][^<>]{{0,120}}(?:>{_NEXT_WORD})?)?",
    rf"\[TOOL_CALLS\]{_NEXT_WORD}",
    r"[\[◁]/?[A-Za-z_]{0,10}(?:[\]▷]\n?)?",
    r"~{1,10}",
)
_UNFINISHED = on_demand(rf"(?:{'|'.join(_BEGINNINGS)})\Z")
# These end reasoning whatever follows, so a listener need not wait to be told.
_FINISHED = on_demand(
    rf"(?!<channel\|>(?:c|\Z))(?:{_MARKS['thought']})|{_HEADER}<\|message\|>|assistantfinal"
)
_WORD_STARTS = tuple(word[:size] for word in _WORDS for size in range(len(word) - 1, 0, -1))

# A reply starts inside a header when the chat template wrote the first part of it.
_FIRST_WORDS = ("analysis", "commentary", "final", "assistant", "to=", "<|message|>")
_MID_HEADER = re.compile(r"[\w .=-]{1,100}<\|(?:message|channel|constrain)\|>")
_BARE_CHANNEL = re.compile(r'analysis(?:[^\W_]|["“]| to=)|commentary to=')
_FIRST_REACH = 120
_RECIPIENT = re.compile(r"to=(?!assistant|user)([\w.-]+?)(?:commentary)?(?![\w.-])")
# Gemma may go from its reasoning into a call without the token that opens one.
_GEMMA_CALL = re.compile(r"<channel\|>call:([\w.-]{1,80})(?=\{)")

_CODE_REACH = 2000
_RUN = re.compile(r"`{1,10}|~{1,10}")
_INLINE_CODE = re.compile(rf"(`{{1,10}}+)[^\n]{{1,{_CODE_REACH}}}?(?<!`)\1(?!`)")
_LANGUAGE = re.compile(r"[\w+-]{0,20}\r?\n")
_THE_END = re.compile(r"\s{0,16}\Z")
# A closing tag between these two is spoken of, and ends no reasoning.
_OPEN_SENTENCE = re.compile(r"""(?:[^\W\d] |[("'“「（])\Z""")
_SENTENCE_GOES_ON = re.compile(r"""[,.;)"'”」），。]| [a-z]| ?标签""")
_BRACKETED = re.compile(r"\[/?(?i:THINK|TOOL_CALLS)\]")


class Parts(NamedTuple):
    speech: str
    reasoning: str = ""
    calls: Sequence[WrittenCall] = ()


def split(raw: str) -> Parts:
    if not (
        "<" in raw
        or "◁" in raw
        or ("[" in raw and _BRACKETED.search(raw))
        or "assistant" in raw
        or "to=" in raw
        or raw.lstrip().startswith("analysis")
    ):
        return Parts(raw)
    splitter = Splitter()
    speech = splitter.feed(raw, last=True)
    return Parts(speech, splitter.reasoning, splitter.calls)


def reasoning_in(raw: str) -> str:
    """The text that is removed from a reply as reasoning, whether or not it was closed."""
    return split(raw).reasoning


def calls_in(reply: Reply | Call) -> Sequence[ToolCall | WrittenCall]:
    """The tools that a reply calls, whether the server parsed them or left them as text."""
    return reply.calls or split(reply.text).calls


class Splitter:
    """Splits a reply as it streams, with the same result wherever the chunks part."""

    def __init__(self) -> None:
        self.calls: list[WrittenCall] = []
        self.restarts = 0
        """How often a mark has shown that all the text before it was reasoning."""
        self._speech: list[str] = []
        self._thoughts: list[str] = []
        self._held: list[str] = []
        self._returned = self._depth = 0
        self._fence = ""
        self._channel = "final"
        """Harmony's name for it, or "unknown", or "overrun" past the end of the turn."""
        self._begun = self._marked = self._waiting = self._fence_has_marks = False
        self._plain = False
        """Nothing is held back or hidden, so a chunk with no mark can go straight through."""

    @property
    def reasoning(self) -> str:
        return "".join(self._thoughts).strip()

    def feed(self, chunk: str, *, last: bool = False) -> str:
        """The new speech. After a restart, it replaces all that was returned before."""
        if self._plain and not (last or _TRIGGER.search(chunk) or chunk.endswith(_WORD_STARTS)):
            self._speech += [chunk] if chunk else []
            self._returned = len(self._speech)
            return chunk
        self._held.append(chunk)
        if self._waiting and not last:
            return ""
        text = "".join(self._held)
        if not self._begun:
            head = text.lstrip()
            if not last and len(head) < _FIRST_REACH and _may_be_header(head):
                self._held = [text]
                return ""
            text, self._begun = _with_whole_header(head) or text, True
            if head.startswith("<|message|>"):
                # The template chose the channel, and only what follows will tell which.
                self._channel, self._marked = "unknown", True
        self._held = [text[self._scan(text, last) :]]
        if last and self._channel == "unknown":
            # No other message followed, so this one was the answer.
            answer, self._thoughts, self._channel = "".join(self._thoughts), [], "final"
            self._scan(answer, last)
        self._plain = not (self._held[0] or self._hidden)
        fresh, self._returned = self._speech[self._returned :], len(self._speech)
        return "".join(fresh)

    def _scan(self, text: str, last: bool) -> int:
        """Sort as much as can be sorted yet, and say how far that is."""
        at = 0
        while trigger := _TRIGGER.search(text, at):
            start = trigger.start()
            self._put(text[at:start])
            unfinished = not last and _UNFINISHED().match(text, start)
            if unfinished and (
                self._fence or self._mid_sentence or not _FINISHED().match(text, start)
            ):
                return start
            if text[start] in "`~":
                end = self._code(text, start, last)
            elif mark := _MARK().match(text, start):
                end = self._on_mark(mark, last)
            else:
                end = self._keep(text, start, trigger.end())
            if end is None:
                return start
            at = end
        end = len(text)
        if not last and text.endswith(_WORD_STARTS, at):
            end -= max(len(start) for start in _WORD_STARTS if text.endswith(start, at))
        return self._keep(text, at, end)

    @property
    def _hidden(self) -> bool:
        return bool(self._depth) or self._channel != "final"

    def _put(self, text: str) -> None:
        if text and self._channel != "overrun":
            (self._thoughts if self._hidden else self._speech).append(text)

    def _end_of_line(self) -> str:
        """The last few characters of the line that the speech has reached."""
        return "".join(piece[-20:] for piece in self._speech[-20:])[-20:].rpartition("\n")[2]

    @property
    def _mid_sentence(self) -> bool:
        return not self._hidden and bool(_OPEN_SENTENCE.search(self._end_of_line()))

    def _keep(self, text: str, start: int, end: int) -> int:
        self._put(text[start:end])
        return end

    def _code(self, text: str, start: int, last: bool) -> int | None:
        """Step over inline code or a fence's edge, since markup in code is only spoken of."""
        run, span = _RUN.match(text, start), _INLINE_CODE.match(text, start)
        assert run
        closed = span and span.end() < len(text)
        may_close = len(text) - start < _CODE_REACH + 30 and text.find("\n", start) < 0
        if text[start] == "`" and may_close and not (last or closed):
            return None
        end, line = run.end(), self._end_of_line()
        following, starts_line = text[end : end + 1], not line.strip()
        if self._hidden:
            # A stray backtick in reasoning must not hide the mark that ends it.
            end = span.end() if span and following == "<" and " " not in span[0] else end
        elif self._fence:
            edge = not following.isalnum() if starts_line else following in "\r\n<"
            self._fence = "" if edge and run[0].startswith(self._fence) else self._fence
        elif span and not (line[-1:].isascii() and line[-1:].isalnum()):
            end = span.end()
        elif len(run[0]) >= 3 and (starts_line or ("`" in run[0] and _LANGUAGE.match(text, end))):
            self._fence, self._fence_has_marks = run[0], False
        return self._keep(text, start, end)

    def _on_mark(self, mark: re.Match[str], last: bool) -> int | None:
        """Act on a mark, and say where to go on. None waits for the end of the reply."""
        kind, text, (start, end) = mark.lastgroup, mark.string, mark.span()
        if self._is_text(mark, last):
            return self._keep(text, start, end)
        recipient = _RECIPIENT.search(mark[0]) if kind == "header" else None
        gemma = _GEMMA_CALL.match(text, start) if self._depth < 2 else None
        named = recipient or gemma
        if (named or kind == "call") and not last:
            # A reply with a call is seldom the speech, so the rest of it need not stream.
            self._waiting = True
            return None
        if kind == "call":
            return self._take_calls(text, start)
        self._change_channel(kind, mark[0])
        if named:
            self._channel = "final"
            return self._take_calls(text, gemma.end() if gemma else end, named[1])
        return end

    def _change_channel(self, kind: str | None, mark: str) -> None:
        if kind == "header":
            self._on_header(mark)
        elif kind == "think":
            self._depth, self._marked = self._depth + 1, True
            self._thoughts.append("\n")
        elif kind == "thought":
            if not self._marked:
                self._restart()
            self._depth, self._marked = max(self._depth - 1, 0), True
        elif kind == "overrun":
            self._channel = "overrun"
        elif kind == "end" and self._channel != "unknown":
            self._channel = "final"

    def _is_text(self, mark: re.Match[str], last: bool) -> bool:
        kind, text = mark.lastgroup, mark.string
        if self._channel == "overrun":
            return True
        if self._depth:
            return kind not in ("think", "thought") and not _opens_answer(mark[0])
        if self._hidden:
            return kind != "header" and mark[0] not in ("<|end|>", "<|return|>", "<|message|>")
        if self._fence:
            # Reasoning that the template opened may leave a fence open, and so may a reply.
            first, self._fence_has_marks = not self._fence_has_marks, True
            if kind == "end":
                self._fence_has_marks = not first
                return not (last and _THE_END.match(text, mark.end()))
            closes = kind == "thought" and text.startswith("\n\n", mark.end())
            return self._marked or not first or not (closes or _opens_answer(mark[0]))
        if kind == "thought":
            return self._mid_sentence and bool(_SENTENCE_GOES_ON.match(text, mark.end()))
        return kind == "called" and not self.calls and not mark[0].startswith(("<|", "<｜"))

    def _on_header(self, header: str) -> None:
        named = re.search(_CHANNEL, header)
        channel = named[0] if named else "commentary" if "<|channel|>" in header else "final"
        if not self._marked and (channel == "final" or not header.startswith("<|channel|>")):
            self._restart()
        self._thoughts.append("\n")
        self._channel, self._depth, self._marked = channel, 0, True

    def _restart(self) -> None:
        """The chat template opened the reasoning, so it began where the reply did."""
        self._thoughts += self._speech
        self._speech, self.calls, self._returned = [], [], 0
        self._fence = ""
        self.restarts += 1

    def _take_calls(self, text: str, at: int, name: str = "") -> int:
        calls, end = read_calls(text, at, name)
        self.calls += calls[: MOST_IN_A_REPLY - len(self.calls)]
        return end if len(self.calls) < MOST_IN_A_REPLY else len(text)


def _may_be_header(head: str) -> bool:
    return any(word.startswith(head[: len(word)]) for word in _FIRST_WORDS)


def _with_whole_header(head: str) -> str | None:
    if head.startswith(_FIRST_WORDS) and _MID_HEADER.match(head):
        return "<|start|>" + head
    return "assistant" + head if _BARE_CHANNEL.match(head) else None


def _opens_answer(mark: str) -> bool:
    return mark.startswith("<|start|>assistant<|channel|>final")
