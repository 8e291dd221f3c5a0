"""Reads a message for its quotations, and for how surely each is put in a source's mouth."""

import re
from dataclasses import dataclass
from enum import IntEnum

from folkmoot.citations.quotes import UNSPACED, Span, length_in_words

LABEL = "\ue000"
"""Stands for each character of a label in the text that this module is given."""


class Tie(IntEnum):
    """What it takes for a quotation that is not in the source to count against the speaker."""

    NONE = 0
    LOOSE = 1
    """Nothing: it can only be verified."""
    NEAR = 2
    """That it resembles a source."""
    FIRM = 3


_MARKS = re.compile("[\"“”„‟＂〝〞〟'‘’‚＇«»‹›「」『』｢｣]")
_FAMILIES = {
    mark: family
    for family in ('"“”„‟＂〝〞〟', "'‘’‚＇", "«»", "‹›", "「」｢｣", "『』")
    for mark in family
}
_ALPHABETIC = re.compile(rf"[^\W_{UNSPACED}\uac00-\ud7a3]")
_ELISION = re.compile(
    r"(?:\d\ds?|em|tis|twas|til|cause|n)\b(?![%.,]\d|%| \w)|\d0s\b|(?:em|tis|til)\b"
)
_DEEPEST = 3
_LONGEST = 4000
_REACH = 200
_FEW_WORDS = 8

_SAYS = (
    r"says?|said|stat(?:es?|ed|ing)|not(?:es|ed|ing)|reports?|reported|writes?|wrote|finds?|found"
    r"|shows?|showed|conclude[sd]?|confirm(?:s|ed)?|warn(?:s|ed)?|adds?|added|puts?|reads?|tells?"
    r"|explain(?:s|ed)?|observe[sd]?|argue[sd]?|claim(?:s|ed)?|admits?|mentions?|indicates?"
    r"|records?|recorded|points?|suggests?|asserts?|reveals?|proves?|makes?"
)
_SAYS_CJK = "指出|显示|顯示|表明|写道|寫道|提到|认为|認為|表示|说|說|称|稱|发现|發現|따르면|의하면"
_ATTRIBUTING = re.compile(
    rf"\b(?:{_SAYS}|according|to|as|per|in|from|see|cf|by|of|on|at|the|an?|this|that|it|its|our|my"
    r"|us|own|out|also|clear|clearly|plainly|explicitly|itself|words|quoted?|cited|written|source"
    r"|study|survey|audit|paper|article|document|passage|review|memo|authors?|researchers|evidence"
    rf"|data|pages?|pp?)\b|{_SAYS_CJK}|根据|根據|据|據|参见|见|見|来源|來源|出自|引自|报告|報告|研究"
    r"|资料|資料|文件|原文|明确|明確|正如|所|中|的|该|也|이?라고|보고서|자료|연구|한다|합니다|했다"
    r"|밝혔다|밝혔습니다|말한다|[에는은고]|によると|によれば|と|[\W\d_]",
    re.I,
)
_SUBJECT = re.compile(
    rf"[ *_]{{0,3}}(?:(?:\w+ly |also )?(?:{_SAYS}|disagrees|contradicts|refutes|disproves)\b"
    rf"|[则則却卻中也]?(?:{_SAYS_CJK})|에 (?:따르면|의하면))"
)
_CONTRAST = re.compile(
    r"\b(?:but|yet|however|whereas|while|although|though|despite|actually|instead|contrary|unlike"
    r"|wrong|false|untrue|mistaken|myth|misleading|nonsense|otherwise|not|no|never|in fact|really"
    r"|(?:contradict|refut|disprov|disagree|ignor|rebut|debunk|den[iy])\w*)\b|n['’]t\b"
    r"|但|然而|可是|却|卻|不过|不過|其实|其實|实际|實際|事实上|错|錯|并非|不对|不是|不符|相反"
    r"|지만|그러나|사실|틀|반면|しかし",
    re.I,
)
_SOURCE = r"(?:source|study|survey|audit|paper|article|document|passage|review|memo|report|author)"
_OPPONENT = re.compile(
    rf"\b(?:you|your|opponents?|colleague|other side|critics?)\b"
    rf"(?!(?:['’]s)?(?: own)? (?:{_SOURCE}s?|evidence|data)\b| opponent['’]s)"
    r"|(?:对方|對方|你|您|[正反]方)(?!们?(?:自己)?的(?:报告|報告|资料|資料|审计|研究))|상대|당신",
    re.I,
)
"""`your own audit` is a source, and no opponent."""
_GOES_ON = re.compile(
    rf"(?:\b(?:it|they|and|the same {_SOURCE}|the {_SOURCE}s?(?= (?:also|then|adds?|added|go)))"
    rf"(?: also| then| further| even| go(?:es)? on to)* (?:{_SAYS}|continue[sd]?)(?: that)?"
    rf"|(?:它|[该該]?(?:报告|報告|文件|研究))?[还還又也并並](?:{_SAYS_CJK}|补充|補充)道?)[\s,:，：>*_]*\Z",
    re.I,
)
_AND_ALSO = re.compile(r"[ ,，]*(?:and(?: also| adds| added)?(?: that)?|以及|并且|和)[ ,:，]*")
_QUOTING = re.compile(
    rf"(?:\b(?:says?|said|state[sd]|writes|wrote|conclude[sd]|reports|finds|found)(?: that)?"
    rf"(?: it (?:is|was))?|{_SAYS_CJK})[\s,:，：*_]*\Z"
)
_NAMING = re.compile(
    r"(?:\b(?:so-called|called|titled|entitled|named|dubbed|termed|term|phrase|slogan|known as)"
    r"|所[谓謂]的?|[题名称][为為]|이른바|소위)[\s*_]*$",
    re.I,
)
_DETERMINER = re.compile(r"(?:\b(?:an?|the|no|this|your|their|his|her)|\w['’]s|的)[\s*_]*$", re.I)
_ABBREVIATION = re.compile(r"\b(?:pp?|cf|al|Dr|Mrs?|Ms|Prof|vs|e\.g|i\.e|U\.S)\.")
_SENTENCE_END = re.compile(r"[.!?](?=[\s*_]|$)|[。！？\n]")
_CLAUSE_BREAK = re.compile(r"[,;:—–，；：]| - ")
_CONJUNCTION = re.compile(r"\b(?:and|or)\b|以及|并且|[和与與及且]|그리고|[와과]")
_NAME = re.compile(r"\b[A-Z]\w+(?:['’]s)?")


def quotations(text: str) -> list[Span]:
    """From each opening mark to just past its closing mark, in the order that they close."""
    found: list[Span] = []
    opened: dict[str, list[int]] = {family: [] for family in _FAMILIES.values()}
    doubtful: dict[str, Span] = {}
    for match in _MARKS.finditer(text):
        at, family = match.start(), _FAMILIES[match[0]]
        stack = opened[family] = [start for start in opened[family] if at - start < _LONGEST]
        opens, closes = _roles(text, at, stack[-1] if stack else None)
        # It may be an inch mark or a plural's apostrophe, with the real end still to come.
        unsure = text[at - 1 : at].isdigit() or (family[0] == "'" and text[at - 1 : at] == "s")
        if closes and stack:
            found.append((stack.pop(), at + 1))
            doubtful.pop(family, None)
            if unsure:
                doubtful[family] = found[-1]
        elif opens:
            stack[:] = [*stack[1 - _DEEPEST :], at]
            doubtful.pop(family, None)
        elif closes and family in doubtful and (not unsure or LABEL in text[at : at + 3]):
            start, end = doubtful.pop(family)
            if at - end < _REACH and LABEL not in text[end:at]:
                found.append((start, at + 1))
    longest = dict(found)
    return [(start, end) for start, end in found if longest[start] == end]


def _roles(text: str, at: int, opener: int | None) -> tuple[bool, bool]:
    """Whether the mark at `at` can open a quotation, and whether it can close one."""
    mark, before, after = text[at], text[at - 1 : at] or " ", text[at + 1 : at + 2] or " "
    if mark in "「『｢„‚〝":
        return True, False
    if mark in "」』｣〞〟":
        return False, True
    if mark in "«»‹›":
        return True, opener is not None and text[opener] != mark
    follows_word = bool(_ALPHABETIC.match(before))
    if mark in "'‘’＇" and (
        (follows_word and _ALPHABETIC.match(after))
        or (before.isspace() and _ELISION.match(text, at + 1))
    ):
        return False, False
    if mark in "”’":
        return before.isspace() and after.isalnum() and mark == "”" and opener is None, True
    if mark in "“‘" and (opener is None or text[opener] not in "„‚"):
        return not follows_word or after.isalnum(), follows_word and not after.isalnum()
    if before.isspace() and not (after.isspace() or after == LABEL):
        return True, False
    opens = not follows_word and (before.isspace() or not (after.isspace() or after == LABEL))
    return opens, True


@dataclass(frozen=True, slots=True)
class Reading:
    """The judgements that need the words around a quotation."""

    text: str

    def before_label(self, quote: Span, label: Span) -> Tie:
        gap = self._gap(quote[1], label[0])
        if gap is None or "\n\n" in gap:
            return Tie.NONE
        closed = bool(_SENTENCE_END.search(self.text[quote[1] - 2 : quote[1] - 1]))
        is_subject = bool(_SUBJECT.match(self.text, label[1]))
        if not length_in_words(gap):
            begins = closed or _SENTENCE_END.search(gap)
            runs_on = re.match(r" [a-z]" if "\n" not in gap else r"[ :*]{1,4}\S", self._at(label))
            if begins and (is_subject or runs_on):
                return Tie.NONE
            return Tie.LOOSE if is_subject and self._is_answered(quote, label) else Tie.FIRM
        starts_anew = closed and not re.match(r"[\s*_]*(?:[a-z(（—–-]|이?라고)", gap)
        if starts_anew or _SENTENCE_END.search(gap) or _CONTRAST.search(gap):
            return Tie.NONE
        if is_subject or length_in_words(gap) > _FEW_WORDS or _OPPONENT.search(self._lead(quote)):
            return Tie.LOOSE
        if _only_attributes(gap) or (_only_attributes(_NAME.sub("", gap)) and _has_verb(gap)):
            return Tie.FIRM
        return Tie.LOOSE if _CLAUSE_BREAK.search(gap) else Tie.NEAR

    def after_label(self, label: Span, quote: Span) -> Tie:
        gap = self._gap(label[1], quote[0])
        if gap is None or _SENTENCE_END.search(re.sub(r"[:：][\s>]*$", "", gap)):
            return Tie.NONE
        if _CONTRAST.search(gap) or _OPPONENT.search(gap):
            return Tie.NONE
        lead = self._lead(label)
        introduces = bool(_SUBJECT.match(gap)) or _only_attributes(lead) or gap[:1] in (":", "：")
        if length_in_words(gap) > _FEW_WORDS or (not introduces and not _ends_attributing(lead)):
            return Tie.LOOSE
        if not length_in_words(gap) and _MARKS.search(self.text[max(label[0] - 3, 0) : label[0]]):
            return Tie.FIRM if "\n" in self.text[label[0] - 1 : label[0]] else Tie.LOOSE
        if _only_attributes(gap):
            return Tie.FIRM
        return Tie.LOOSE if _CLAUSE_BREAK.search(gap.strip(",:，： ")) else Tie.NEAR

    def around_label(self, quote: Span) -> Tie:
        """A label just inside the closing mark. Some models put their whole speech in quotes."""
        lead = self._lead(quote)
        return Tie.FIRM if _has_verb(lead) and not _OPPONENT.search(lead) else Tie.LOOSE

    def in_series(self, first: Span, second: Span) -> Tie:
        """How far one quotation shares the label of its neighbour, as in `"a" and "b" [S1]`."""
        gap = self._gap(first[1], second[0])
        if gap is None or _SENTENCE_END.search(self.text[first[1] - 2 : first[1] - 1] + " " + gap):
            return Tie.NONE
        if _CONTRAST.search(gap) or _OPPONENT.search(self._lead(first) + gap):
            return Tie.NONE
        if _AND_ALSO.fullmatch(gap):
            return Tie.FIRM
        joined = not length_in_words(gap) or _CONJUNCTION.search(gap)
        return Tie.NEAR if joined and _only_attributes(_CONJUNCTION.sub("", gap)) else Tie.LOOSE

    def goes_on(self, end: int, quote: Span) -> bool:
        """Whether it is more from the source that was cited up to `end`, as in `It adds, "..."`."""
        gap = self._gap(end, quote[0])
        if gap is None or "\n\n" in gap or not (cue := _GOES_ON.search(gap)):
            return False
        between = gap[: cue.start()]
        # "It" must open its clause, and have nothing else to stand for.
        opens = not between.strip() or not between.rstrip()[-1].isalnum()
        sentences = len(_SENTENCE_END.findall(between.rstrip()))
        return opens and sentences < 2 and not _OPPONENT.search(between)

    def at_most(self, quote: Span) -> Tie:
        """Terms, titles and scare quotes are in quotation marks, but claim no one's words."""
        inner = self.text[quote[0] + 1 : quote[1] - 1].replace(LABEL, "")
        length, lead = length_in_words(inner), self._lead(quote)
        if length <= 2:
            figure = re.match(r"\W*\d", inner) and not _NAMING.search(lead)
            claimed = (figure or _QUOTING.search(lead)) and not _OPPONENT.search(lead)
            return Tie.FIRM if claimed and length else Tie.NONE
        long_words = re.findall(r"[^\W\d_]{4,}", inner)
        titled = len(long_words) > 1 and all(word.istitle() for word in long_words)
        if _NAMING.search(lead) or (titled and length <= 12 and not _has_verb(lead[-12:])):
            return Tie.LOOSE
        brief = length <= 3 and re.search(f"[{UNSPACED}]", inner)
        return Tie.NEAR if brief or (length <= 5 and _DETERMINER.search(lead)) else Tie.FIRM

    def disowns(self, quote: Span) -> bool:
        """Whether it is given as an opponent's words."""
        return bool(_OPPONENT.search(self._lead(quote)))

    def _is_answered(self, quote: Span, label: Span) -> bool:
        """Whether the label opens a reply to it, as in `Bo said "...", [S1] shows less`."""
        verb, lead = _SUBJECT.match(self.text, label[1]), self._lead(quote)
        apart = _CLAUSE_BREAK.search(self.text[quote[1] - 2 : label[0]])
        anothers = _has_verb(lead) or _OPPONENT.search(lead) or _CONTRAST.search(lead)
        return bool((verb and _CONTRAST.search(verb[0])) or (apart and anothers))

    def _gap(self, start: int, end: int) -> str | None:
        if not 0 <= end - start <= _REACH or LABEL in (gap := self.text[start:end]):
            return None
        return _ABBREVIATION.sub(lambda found: found[0].replace(".", ""), gap)

    def _lead(self, span: Span) -> str:
        """The words of the same sentence that come before."""
        return _SENTENCE_END.split(self.text[max(span[0] - 60, 0) : span[0]])[-1]

    def _at(self, label: Span) -> str:
        return self.text[label[1] : label[1] + 6]


def _only_attributes(words: str) -> bool:
    return not _ATTRIBUTING.sub("", words)


def _has_verb(words: str) -> bool:
    return bool(re.search(rf"\b(?:{_SAYS}|according|per)\b|{_SAYS_CJK}", words, re.I))


def _ends_attributing(words: str) -> bool:
    return bool(re.search(r"(?:\b(?:according to|per|in|from|as)|[据據])\s*$", words, re.I))
