"""A run as one HTML page that loads nothing and runs nothing."""

import base64
import hashlib
from collections.abc import Sequence
from functools import cache
from importlib.resources import files
from typing import TYPE_CHECKING, Any

from folkmoot.core.events import Event
from folkmoot.core.passages import Citation, Passage
from folkmoot.report import plots
from folkmoot.report.blocks import citation_in_words, passage_in_words
from folkmoot.report.text import visible
from folkmoot.report.usage import usage_in_words, usage_tables
from folkmoot.report.view import Colours, View, ending_in_words, result_title

if TYPE_CHECKING:
    from jinja2 import Template
    from markdown_it import MarkdownIt

_VERDICTS = {
    "verified": "The quotation is in this passage. That does not prove the claim.",
    "paraphrased": "The speaker was given this passage, and quotes nothing from it.",
    "misquoted": "The quotation is not in this passage.",
    "unknown": "The speaker was given no passage with this label.",
}


def to_html(events: Sequence[Event], seat: str | None = None) -> str:
    """The run's result, transcript and usage or, with `seat`, only what that seat knew."""
    view, style = View(events, seat), _resource("page.css")
    colours = Colours(view.start.agents)
    return _template().render(
        view=view,
        colours=colours,
        plots=plots.plots(view.events, colours),
        frame={"width": plots.WIDTH, "height": plots.HEIGHT, "left": plots.LEFT},
        verdicts=_VERDICTS,
        ending=ending_in_words(view.end),
        result_title=result_title(view.end) if view.end else "",
        usage=usage_in_words(view.usage),
        tables=usage_tables(view.events),
        style=style,
        style_hash=base64.b64encode(hashlib.sha256(style.encode()).digest()).decode(),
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


def _around(passage: Passage, citation: Citation) -> tuple[str, str, str]:
    """A passage's text before, within and after the quotation."""
    start, end = citation.span or (0, 0)
    return passage.text[:start], passage.text[start:end], passage.text[end:]


@cache
def _parser() -> "MarkdownIt":
    from markdown_it import MarkdownIt

    return MarkdownIt("js-default", {"html": False, "breaks": True}).disable("image")


@cache
def _template() -> "Template":
    from jinja2 import Environment, StrictUndefined

    def finalize(value: Any) -> Any:
        return visible(value) if type(value) is str else value

    environment = Environment(
        autoescape=True,
        finalize=finalize,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters |= {"prose": prose, "cited": citation_in_words, "around": _around}
    environment.filters["found"] = lambda found: passage_in_words(*found)
    return environment.from_string(_resource("page.html"))


@cache
def _resource(name: str) -> str:
    return (files("folkmoot.report") / name).read_text(encoding="utf-8")
