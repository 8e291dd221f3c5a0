"""The manual's pages, and their fenced blocks, tables and headings."""

import re
import textwrap
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
PAGES = [*sorted(ROOT.glob("*.md")), *sorted((ROOT / "docs").rglob("*.md"))]

_FENCED = re.compile(
    r"(?P<marks>(?:^ *<!--[^\n]*-->\n+)*)"
    r"^ *(?P<fence>`{3,}|~{3,}) *(?P<language>[^\n]*)\n(?P<code>.*?)^ *(?P=fence) *$",
    re.MULTILINE | re.DOTALL,
)


@dataclass(frozen=True)
class Block:
    line: int
    language: str
    code: str
    marks: dict[str, str]
    """The comments right above it, each written as `<!-- key: value -->`."""

    @property
    def file(self):
        """The name that it is saved under, if it has one."""
        named = re.match(r"# ([\w./-]+\.\w+)\n", self.code)
        return self.marks.get("file") or (named and named[1])


def text_of(page):
    """A page, by its path or by its name in docs/."""
    return (ROOT / "docs" / page).read_text(encoding="utf-8")


def blocks(text):
    return [
        Block(
            text.count("\n", 0, found.start("fence")) + 1,
            found["language"].strip(),
            textwrap.dedent(found["code"]),
            dict(re.findall(r"<!-- *([\w ]+?): *(.*?) *-->", found["marks"])),
        )
        for found in _FENCED.finditer(text)
    ]


def sample(page, start):
    """The one block of a page that starts so, for a test that compares it with the real thing."""
    (code,) = [block.code for block in blocks(text_of(page)) if block.code.startswith(start)]
    return code


def prose(text):
    return _FENCED.sub("", text)


def links(text):
    """The path and anchor of each link within the repository."""
    bare = re.sub(r"`[^`\n]*`", "", prose(text))
    return re.findall(r'(?:\]\(|<img src=")(?!https?:)([^)#"]*)#?([^)"]*)', bare)


def anchors(text):
    headings = re.findall(r"^#+ (.*)", prose(text), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def section(page, heading):
    """The prose between a heading and the next one."""
    pattern = rf"^#+ {re.escape(heading)}\n(.*?)(?=^#|\Z)"
    (text,) = re.findall(pattern, prose(text_of(page)), re.M | re.S)
    return text


def tables(page, heading=None):
    """The tables of a page or of one section, each as rows of cells, without its header."""
    text = section(page, heading) if heading else prose(text_of(page))
    return [
        [[cell.strip() for cell in row.split("|")[1:-1]] for row in table.splitlines()[2:]]
        for table in re.findall(r"(?:^\|.*\n)+", text, re.MULTILINE)
    ]


def names_in(table):
    """What the first column has in backticks, without any arguments."""
    return {name for row in table for name in re.findall(r"`(?:await )?([\w-]+)[^`]*`", row[0])}
