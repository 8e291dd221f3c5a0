"""HTML, as the text that a browser would show."""

import re
from collections import Counter
from collections.abc import Iterator

from selectolax.lexbor import LexborHTMLParser, LexborNode

from folkmoot.tools.documents.document import (
    Block,
    Document,
    UnreadableFile,
    assemble,
    one_line,
    raised,
)
from folkmoot.tools.documents.tables import describe_rows

_UNSEEN = (
    "script, style, template, noscript, svg, iframe, nav, select, button, rt, rp, [hidden], "
    "annotation, "
    'dialog:not([open]), [role=navigation], [style*="display:none"], [style*="display: none"]'
)
_HEADINGS = {"h1", "h2", "h3", "h4", "h5", "h6"}
_BLOCKS = _HEADINGS | {
    *("p", "div", "section", "article", "main", "aside", "header", "footer", "address", "hr"),
    *("ul", "ol", "li", "dl", "dt", "dd", "blockquote", "pre", "figure", "figcaption", "form"),
    *("table", "caption", "tr", "td", "th", "details", "summary", "center", "fieldset"),
}
_SUPERSCRIPTS = (
    'sup, [style*=":super"], [style*=": super"], [role=doc-noteref], [epub\\:type=noteref], '
    "msup > :nth-child(2), msubsup > :nth-child(3)"
)
_RAISING = re.compile(r"vertical-align\s*:\s*super|(?<![\w-])top\s*:\s*-0?\.[2-7]\d*em")
_HIDING = re.compile(r"display\s*:\s*none")
_ONE_CLASS = re.compile(r"[a-z]*\.[A-Za-z_][\w-]*", re.ASCII)
_COMMENT = re.compile(r"/\*.*?(?:\*/|\Z)", re.DOTALL)
_LONGEST_MARK = 40
_LONGEST_CELL = 1000
_TAG = re.compile(r"<(/?)([a-z][a-z\d-]*)", re.I)
_NEED_NO_END = {
    *("p", "li", "dt", "dd", "tr", "td", "th", "option", "a", "br", "wbr", "hr", "img", "input"),
    *("meta", "link", "source", "col", "area", "path", "rect", "circle", "line", "use"),
}
_DEEPEST = 10_000


def read_html(text: str) -> Document:
    return assemble(html_blocks(text), "heading")


def html_blocks(text: str, styles: str = "", heading: str = "") -> Iterator[Block]:
    """`styles` is CSS from outside the page, and `heading` is the one that it begins under."""
    _check_depth(text)
    page = LexborHTMLParser(text)
    unseen = {node.mem_id for node in page.css(", ".join([_UNSEEN, *_classes(styles, _HIDING)]))}
    _raise_superscripts(page, styles + "".join(node.text() for node in page.css("style")))
    for denominator in page.css("mfrac > :nth-child(2)"):
        denominator.insert_before("/")
    for tag, words in _paragraphs(page.body, unseen, tables=True) if page.body else ():
        if tag in _HEADINGS:
            heading = words.rstrip("¶# ")
        yield Block(words, heading)


def _raise_superscripts(page: LexborHTMLParser, styles: str) -> None:
    """Rewrites their text, so that none joins the figure before it."""
    marks = page.css(", ".join([_SUPERSCRIPTS, *_classes(styles, _RAISING)]))
    links = (link for link in page.css('a[href*="#"]') if _follows_a_figure(link))
    for node in (*marks, *links):
        if len(text := node.text()) <= _LONGEST_MARK and (changed := raised(text)) != text:
            first, *rest = (each for each in node.traverse(True) if each.tag == "-text")
            first.replace_with(changed)
            for each in rest:
                each.replace_with("")


def _classes(styles: str, look: re.Pattern[str]) -> set[str]:
    """The selectors of one class, such as `span.c2`, whose rule gives this look."""
    rules = (rule.partition("{") for rule in _COMMENT.sub("", styles).split("}"))
    selectors = (
        each for before, _, rule in rules if look.search(rule) for each in before.split(",")
    )
    return set(filter(_ONE_CLASS.fullmatch, map(str.strip, selectors)))


def _follows_a_figure(link: LexborNode) -> bool:
    before = link.prev.text() if link.prev and link.prev.tag == "-text" else ""
    return bool(re.search(r"\d[.,]?\Z", before[-2:])) and link.text().isdecimal()


def _check_depth(text: str) -> None:
    """Parsing HTML takes time that grows with the square of its depth."""
    unclosed: Counter[str] = Counter()
    depth = 0
    for tag in _TAG.finditer(text):
        name, step = tag[2].lower(), -1 if tag[1] else 1
        if name not in _NEED_NO_END and unclosed[name] + step >= 0:
            unclosed[name] += step
            if (depth := depth + step) > _DEEPEST:
                raise UnreadableFile(f"nests more than {_DEEPEST:,} tags. Save it as text.")


def _paragraphs(root: LexborNode, unseen: set[int], tables: bool) -> Iterator[tuple[str, str]]:
    """Each run of text, with the tag that ended it. A loop, since pages nest without limit."""
    pending: list[LexborNode | str] = ["", *_children(root)]
    run: list[str] = []
    while pending:
        node = pending.pop()
        if isinstance(node, str):
            if text := "".join(run).strip():
                yield node, re.sub(r" ?\n ?", "\n", re.sub(" +", " ", text))
            run.clear()
        elif node.tag == "-text":
            run.append(re.sub(r"\s+", " ", node.text_content or ""))
        elif node.mem_id in unseen:
            continue
        elif node.tag == "br":
            run.append("\n")
        elif whole := _as_a_whole(node, unseen, tables):
            yield "", one_line("".join(run))
            yield "", whole
            run.clear()
        elif node.tag in _BLOCKS:
            pending += [str(node.tag), *_children(node), ""]
        else:
            pending += _children(node)


def _children(node: LexborNode) -> list[LexborNode]:
    return list(node.iter(include_text=True))[::-1]


def _as_a_whole(node: LexborNode, unseen: set[int], tables: bool) -> str:
    """The text of preformatted lines or a table of data. Tables that lay out a page give none."""
    if node.tag == "pre":
        return node.text()
    if node.tag != "table" or not tables:
        return ""

    def words(cell: LexborNode) -> str:
        return " ".join(text for _, text in _paragraphs(cell, unseen, tables=False))

    lines: list[str] = []
    rows: list[list[str]] = []
    headed = False
    for part in node.iter():
        if part.tag == "caption":
            lines.append(words(part))
        for row in part.iter():
            cells = [cell for cell in row.iter() if cell.tag in ("td", "th")]
            if row.tag != "tr" or row.mem_id in unseen:
                continue
            headed = headed or (len(cells) > 1 and all(cell.tag == "th" for cell in cells[1:]))
            if any(inner.tag == "table" for cell in cells for inner in cell.traverse()):
                return ""
            rows.append([words(cell) for cell in cells])
    if any(len(cell) > _LONGEST_CELL for row in rows for cell in row):
        return ""
    # Under a merged cell, headers would land on the wrong values.
    if headed and len({len(row) for row in rows if len(row) > 1}) == 1:
        return "\n".join([*lines, *(line for _, line in describe_rows(rows))])
    return "\n".join([*lines, *(" | ".join(row) for row in rows if any(row))])
