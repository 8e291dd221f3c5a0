"""Finds the labels of passages in a text, and shows them so that each names one passage.

Every seat counts its passages from S1, so to anyone else Ada's `[S1]` is `[Ada/S1]`.
"""

import re
import unicodedata
from collections.abc import Callable, Iterator, Mapping
from typing import NamedTuple

from folkmoot.core.events import Message
from folkmoot.text.code_blocks import split_at_code

SOMEONE = "?"
"""The owner of a label that is another seat's, where the text does not say whose."""

Rename = Callable[[str], str]

_ANY_LABEL = re.compile(r"[SsＳｓ] ?\d")
_BRACKETS = re.compile(r"\\?[\[【［〔(（]([^\[\]【】［］〔〕()（）\n]{2,400})[\]】］〕)）]")
_ITEM = r"S ?(\d{1,6})(?: ?[-–—~] ?S?(\d{1,6}))?(?![\dA-Za-z])"
_PAGE = r"(?:pp?\.? ?|pages? |rows? |lines? )\d[-–\d]{0,12}|\d\d?:[\d:]{2,5}|第\d{1,5}[页頁]"
_LIST = re.compile(
    rf"[\s^*]*+(?:(?:see|cf\.|sources?|来源|见|출처):?\s*+)?{_ITEM}"
    rf"(?:(?:[\s,;、&/*和]|and)*+(?:{_ITEM}|{_PAGE}))*+[\s*\\]*",
    re.I,
)
_SEPARATORS = r"\[\]【】［］〔〕()（）,，;；、/"
_INLINE_CODE = re.compile(r"(?<!`)(`{1,2})[^`\n]{1,500}\1(?!`)")
_WIDEST_RANGE = 30
_LONGEST_NAME = 100
_REACH = 400

_THING = (
    r"(?:(?:own|earlier|first|second|last|cited) )?"
    r"(?:(?:source|citation|passage|quot(?:e|ation)|reference|document|evidence|label)s?)?"
    r"|自己的|来源|资料|引文|证据|段落"
)
_CITES = r"(?:(?:has|have|just|also|already) )?(?:cite[sd]?|quote[sd]?|referenced|rel\w+ on|used)"
_CITES_ZH = "(?:刚才|所)?(?:引用|援引|提到|给出)"
_QUOTED = r"""(?:[ ,:：]*+(?:"[^"\n]*+"|“[^”\n]*+”|「[^」\n]*+」))?[ *_]*+\Z"""
_OWNING = re.compile(
    rf"(?:['’]s|(?<=s)['’]| ?的|(?<=\byou)r| {_CITES}|{_CITES_ZH}[的了]?) ?(?:{_THING}){_QUOTED}"
)
"""What stands between a name and that seat's label, as in `Ada's source [S1]`."""
_OWNED_BY = re.compile(
    rf",? (?:(?:as )?(?:cited|quoted) by|from) (?P<by>.{{1,{_LONGEST_NAME}}})"
    rf"|(?: that|,? which)? (?P<who>[^.,;:\n]{{1,{_LONGEST_NAME}}}?) {_CITES}\b"
)
_ANOTHER = re.compile(r"(?i)(?:\b(?:you|opponent|colleague|other side)s?|[对對正反]方|[你您]们?)\Z")
_PRONOUN = re.compile(rf"(?i)\b(?:his|her|their|your) (?:{_THING})[ *_]*\Z")
_MATERIAL = re.compile("document|evidence|资料|证据")
"""`your document [S1]` is said to the user, of the speaker's own passage."""


class Label(NamedTuple):
    """One label, or one range of them."""

    start: int
    """Where its owner's name begins, if that is written."""
    at: int
    """Where its S is."""
    numbers: range | tuple[int, int]
    owner: str
    """Empty for the speaker's own."""

    @property
    def names(self) -> list[str]:
        prefix = f"{self.owner}/" if self.owner else ""
        return [f"{prefix}S{number}" for number in self.numbers]


class Group(NamedTuple):
    """Labels that stand together."""

    start: int
    end: int
    labels: list[Label]


def qualified(message: Message, rename: Rename | None = None) -> str:
    """A message's content as anyone but its speaker reads it: `[S1]` becomes `[Ada/S1]`.

    For a reader who must not learn names, `rename` gives what to call each owner instead.
    """
    if not message.citations and not (message.metadata.get("edited") and message.origin == "seat"):
        return message.content
    owners = (citation.source.rpartition("/")[0] for citation in message.citations)
    seats = {owner: owner for owner in owners if owner}
    parentheses = bool(seats) or any(each.document is not None for each in message.citations)
    return qualified_text(message.content, message.speaker, seats, rename, parentheses=parentheses)


def qualified_text(
    text: str,
    speaker: str,
    seats: Mapping[str, str],
    rename: Rename | None = None,
    *,
    parentheses: bool = False,
) -> str:
    """`qualified`, for words whose citations were not checked. `seats` is by name and alias."""
    parts, done = list[str](), 0
    for group in groups_in(without_code(text), speaker, seats, parentheses=parentheses):
        for label in group.labels:
            parts += text[done : label.start], qualified_label("", label.owner or speaker, rename)
            done = label.at
    return "".join(parts) + text[done:]


def qualified_label(label: str, speaker: str, rename: Rename | None = None) -> str:
    """A Citation's `source` with its owner, who is the speaker unless it names another."""
    owner, _, label = label.rpartition("/")
    owner = owner or speaker
    return f"{_tag(rename(owner) if rename and owner != SOMEONE else owner)}/{label}"


def own_label(label: str, speaker: str) -> str:
    """The label as its speaker knows it."""
    return label.removeprefix(qualified_label("", speaker))


def settled(shown: str, more: str, speaker: str, seats: Mapping[str, str]) -> tuple[str, str]:
    """For a speech that is streamed: what of `more` can be shown now, and what must wait."""
    unclosed = re.search(r"[\[【(][^\[\]【】()\n]{0,40}\Z", more)
    cut, before = unclosed.start() if unclosed else len(more), shown[-_REACH:]
    if not _ANY_LABEL.search(more, 0, cut) or shown.count("```") % 2:
        return more[:cut], more[cut:]
    whole = qualified_text(before + more[:cut], speaker, seats, parentheses=True)
    return whole[len(before) :] if whole.startswith(before) else more[:cut], more[cut:]


def without_code(text: str) -> str:
    """The same length of text, with code blanked out."""
    return "".join(
        "\n" * len(part) if at % 2 else _INLINE_CODE.sub(lambda code: "x" * len(code[0]), part)
        for at, part in enumerate(split_at_code(text))
    )


def groups_in(
    text: str, speaker: str, seats: Mapping[str, str], *, parentheses: bool
) -> list[Group]:
    """The labels in a text that has no code. `(S1)` is one only with `parentheses`."""
    found: list[Group] = []
    for match in _BRACKETS.finditer(text) if _ANY_LABEL.search(text) else ():
        inner, named = _unnamed(match[1], speaker, seats)
        if not (listed := _LIST.match(inner)):
            continue
        rest = inner[listed.end() :]
        if match[0][-1] in ")）":
            if rest or not (parentheses or named) or "S" not in inner:
                continue
        elif rest and rest[0] not in ",:;|†":
            continue
        labels = list(_labels(listed[0], match.start(1), named))
        last = found[-1] if found else None
        if last and re.fullmatch(r"[ ,、，]{0,3}| and |和", text[last.end : match.start()]):
            found[-1] = Group(last.start, match.end(), last.labels)
            last.labels.extend(labels)
        else:
            found.append(Group(match.start(), match.end(), labels))
    return [_owned(group, text, speaker, seats) for group in found]


def _tag(name: str) -> str:
    """A name in a form that cannot be taken for the end of a label, or for another label."""
    plain = " ".join(re.sub(f"[{_SEPARATORS}]", " ", name).split()) or SOMEONE
    return f"@{plain}" if re.fullmatch(_ITEM, plain, re.I) else plain


def _unnamed(
    inner: str, speaker: str, seats: Mapping[str, str]
) -> tuple[str, dict[int, tuple[int, str]]]:
    """The brackets' text with owners blanked out, and by each one's end its start and name."""
    named = {}
    for found in re.finditer(rf"(?:^|(?<=[{_SEPARATORS}])) ?([^{_SEPARATORS}]+)/(?=S\d)", inner):
        if not re.fullmatch(_ITEM, name := found[1], re.I) and (
            name in seats or name in (SOMEONE, _tag(speaker))
        ):
            named[found.end()] = found.start(1), name
            inner = (
                inner[: found.start()].ljust(found.end()) + inner[found.end() :]  # Same length.
            )
    plain = (unicodedata.normalize("NFKC", character)[0] for character in inner)
    return "".join(plain), named


def _labels(listed: str, offset: int, named: Mapping[int, tuple[int, str]]) -> Iterator[Label]:
    owner = ""
    for item in re.finditer(rf"(?<![a-z]){_ITEM}", listed, re.I):
        first, last = int(item[1]), int(item[2] or item[1])
        numbers = range(first, last + 1) if 0 <= last - first < _WIDEST_RANGE else (first, last)
        start, owner = named.get(item.start(), (item.start(), owner))
        yield Label(offset + start, offset + item.start(), numbers, owner)


def _owned(group: Group, text: str, speaker: str, seats: Mapping[str, str]) -> Group:
    """With the owner that the words around it name, and none where that is the speaker."""
    said = _owner_before(text[max(group.start - _REACH, 0) : group.start], seats)
    said = said or _owner_after(text[group.end : group.end + _REACH], seats)
    labels = []
    for label in group.labels:
        owner = label.owner or said
        own = owner == _tag(speaker) or seats.get(owner) == speaker
        labels.append(label._replace(owner="" if own or not owner else _tag(owner)))
    return group._replace(labels=labels)


def _owner_before(lead: str, seats: Mapping[str, str]) -> str:
    if link := _OWNING.search(lead):
        words = lead[: link.start()].rstrip("*_")[-_LONGEST_NAME:]
        starts = (at.start() for at in re.finditer(r"(?<![A-Za-z\d])\S", words))
        if owner := _first_seat((words[start:] for start in starts), seats):
            return owner
    unnamed = link if link and _ANOTHER.search(words) else _PRONOUN.search(lead[-60:])
    return SOMEONE if unnamed and not _MATERIAL.search(unnamed[0]) else ""


def _owner_after(rest: str, seats: Mapping[str, str]) -> str:
    if not (link := _OWNED_BY.match(rest)):
        return ""
    if who := link["who"]:
        return _first_seat(iter([who]), seats) or (SOMEONE if _ANOTHER.fullmatch(who) else "")
    ends = [at.end() for at in re.finditer(r"\S(?![A-Za-z\d])", link["by"])]
    return _first_seat((link["by"][:end] for end in reversed(ends)), seats)


def _first_seat(names: Iterator[str], seats: Mapping[str, str]) -> str:
    forms = (form for name in names for form in (name, name.title(), _tag(name)))
    return next((form for form in forms if form in seats and form != SOMEONE), "")
