"""A run as a Markdown document."""

from collections.abc import Iterator, Sequence
from functools import cache, partial
from typing import TYPE_CHECKING

from folkmoot.core.events import Event
from folkmoot.report.blocks import (
    Block,
    SpeechBlock,
    TallyBlock,
    ToolBlock,
    citation_in_words,
    passage_in_words,
)
from folkmoot.report.language import full_stop, joined, phrase, translated
from folkmoot.report.text import one_line, some_names
from folkmoot.report.usage import usage_in_words, usage_tables
from folkmoot.report.view import View
from folkmoot.text.escaping import markdown_code, markdown_fence, markdown_text, visible

if TYPE_CHECKING:
    from markdown_it import MarkdownIt

_FORBIDDEN = {"heading_open", "html_block", "html_inline", "image"}
_DEEPEST = 20
"""The nesting at which the parser stops looking."""


def to_markdown(
    events: Sequence[Event], seat: str | None = None, *, language: str | None = None
) -> str:
    """Render a run as Markdown: its transcript, result and usage.

    Args:
        events: The run's whole log, such as `Conversation.events`.
        seat: A seat's name, to keep only what that seat knew.
        language: Of the headings, reasons and notes: `en` or `zh`. By default, the run's.

    Raises:
        InputError: The log lacks its `start` event, or there is no such seat.
    """
    return "\n\n".join(_paragraphs(View(events, seat, language))) + "\n"


def _paragraphs(view: View) -> Iterator[str]:
    language = view.language
    say, stop = partial(phrase, language=language), full_stop(language)
    facts = joined(view.facts, language, ", ") + stop
    yield f"# {_literal(view.start.topic)}"
    yield _literal(joined([facts, say(f"Seats: {some_names(view.start.agents)}.")], language))
    yield f"## {say('Transcript')}"
    for _, block in view.blocks():
        yield from _drawn(block, language)
    yield f"## {_literal(view.result_title) if view.result else say('End')}"
    yield from (f"**{say('Incomplete:')}** {_literal(line)}" for line in view.caveats)
    if view.end and view.result:
        is_text = isinstance(view.end.result, str)
        yield _quoted(view.result) if is_text else markdown_fence(visible(view.result), "json")
    yield _literal(view.ending)
    yield f"## {say('Usage')}"
    yield translated(usage_in_words(view.usage), language) + stop
    yield from map(_table, usage_tables(view.events, language))


def _drawn(block: Block, language: str) -> Iterator[str]:
    say = partial(phrase, language=language)
    if isinstance(block, SpeechBlock):
        yield f"### {_literal(block.speaker + (f' ({block.aside})' if block.aside else ''))}"
        yield _quoted(block.text)
        cited = (citation_in_words(each, language) for each in block.citations)
        if notes := [*block.marks, *cited]:
            yield "\n".join(f"- *{_literal(note)}*" for note in notes)
    elif isinstance(block, ToolBlock):
        call = _code(f"{block.name} {block.arguments}")
        yield f"**{_literal(block.seat)}** {say('calls')} {call}"
        found = (say(f"Found {_literal(passage_in_words(*e, language))}") for e in block.found)
        outcome = [_code(block.outcome)] if block.outcome else []
        yield "\n".join(f"- {line}" for line in (*outcome, *found))
    elif isinstance(block, TallyBlock):
        yield f"**{_literal(block.title)}** {_literal(block.question)}".strip()
        yield _table([[say("Option"), say("Count")], *([b.option, b.number] for b in block.bars)])
        yield f"**{_literal(joined(block.outcome, language))}**"
        yield from map(_literal, block.reasons)
    else:
        yield f"*{_literal(block.text)}*"


def _table(rows: Sequence[Sequence[str]]) -> str:
    lines = [f"| {' | '.join(map(_literal, row))} |" for row in rows]
    return "\n".join([lines[0], "|---|" + "--:|" * (len(rows[0]) - 1), *lines[1:]])


def _literal(text: str) -> str:
    return markdown_text(one_line(text))


def _code(line: str) -> str:
    return markdown_code(one_line(line))


def _quoted(text: str) -> str:
    """A message keeps its lists, emphasis and code, but can hold no heading, HTML or image."""
    text = visible(text)
    quote = _quote(_without_headings(text))
    found: dict[str, object] = {}
    tokens = _parser().parse(quote, found)
    kinds = {each.type for token in tokens for each in (token, *(token.children or ()))}
    unread = any(token.level >= _DEEPEST - 1 for token in tokens)
    # A link's definition would reach into the other messages.
    if kinds & _FORBIDDEN or unread or found.get("references"):
        return _quote(markdown_fence(text, "text"))
    return quote


def _without_headings(text: str) -> str:
    lines = text.split("\n")
    for token in _parser().parse(text):
        if token.type == "heading_open" and token.map and token.level == 0:
            last = token.map[1] - 1
            if token.markup.startswith("#"):
                title = lines[last].strip().strip("#").strip()
                gap = "\n" if any(lines[last + 1 : last + 2]) else ""
                lines[last] = f"**{title}**{gap}" if title else ""
            else:
                lines[last] = f"\n{lines[last]}"
    return "\n".join(lines)


def _quote(text: str) -> str:
    return "\n".join(f"> {line}" if line else ">" for line in text.strip("\n").split("\n"))


@cache
def _parser() -> "MarkdownIt":
    from markdown_it import MarkdownIt

    return MarkdownIt("commonmark", {"maxNesting": _DEEPEST})
