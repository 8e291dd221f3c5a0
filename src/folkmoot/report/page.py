"""A run as one HTML page."""

from collections.abc import Callable, Sequence
from functools import cache, partial
from pathlib import Path
from typing import TYPE_CHECKING

from folkmoot.core.events import Event
from folkmoot.report import plots
from folkmoot.report.blocks import citation_in_words, passage_in_words
from folkmoot.report.language import full_stop, phrase, translated
from folkmoot.report.sources import split_at_quotation
from folkmoot.report.standalone import standalone
from folkmoot.report.text import as_text
from folkmoot.report.usage import usage_in_words, usage_tables
from folkmoot.report.view import Colours, View
from folkmoot.text.escaping import visible

if TYPE_CHECKING:
    from markdown_it import MarkdownIt

_VERDICTS = {
    "verified": "The quotation is in this passage. That does not prove the claim.",
    "paraphrased": "The speaker was given this passage, and quotes nothing from it.",
    "misquoted": "The quotation is not in this passage.",
    "unknown": "The speaker was given no passage with this label.",
}


def to_html(
    events: Sequence[Event], seat: str | None = None, *, language: str | None = None
) -> str:
    """Render a run as one HTML page, which has no script and loads nothing.

    Args:
        events: The run's whole log, such as `Conversation.events`.
        seat: A seat's name, to keep only what that seat knew.
        language: Of the headings, reasons and notes: `en` or `zh`. By default, the run's.

    Raises:
        InputError: The log lacks its `start` event, or there is no such seat.
    """
    view = View(events, seat, language)
    colours, language = Colours(view.start.agents), view.language
    return _page()(
        view=view,
        say=partial(phrase, language=language),
        colours=colours,
        # A survey has one round, and its result already holds the figures.
        plots=[]
        if view.start.protocol == "survey"
        else plots.plots(view.events, colours, language),
        frame={"width": plots.WIDTH, "height": plots.HEIGHT, "left": plots.LEFT},
        verdicts=_VERDICTS,
        usage=translated(usage_in_words(view.usage), language) + full_stop(language),
        tables=usage_tables(view.events, language),
    )


def prose(text: str) -> str:
    """Markdown as HTML. Raw HTML stays text, and an image becomes a link."""
    tokens = _parser().parse(visible(text))
    for token in tokens:
        # The page's own headings are the only ones, and its policy allows no style attribute.
        if token.type in ("heading_open", "heading_close"):
            token.tag = "p"
        token.attrs.pop("style", None)
        if token.type == "heading_open":
            token.attrSet("class", "heading")
    return str(_parser().renderer.render(tokens, _parser().options, {}))


@cache
def _parser() -> "MarkdownIt":
    from markdown_it import MarkdownIt

    return MarkdownIt("js-default", {"html": False, "breaks": True}).disable("image")


@cache
def _page() -> Callable[..., str]:
    return standalone(
        Path(__file__).with_suffix(".html"),
        prose=prose,
        value=lambda value: "?" if value is None else as_text(value),
        cited=citation_in_words,
        around=split_at_quotation,
        found=lambda found, language: passage_in_words(found[0], found[1], language),
    )
