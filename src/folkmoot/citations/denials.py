"""Tells whether words are denied by the words around them, in English and Chinese.

A denial reaches what it governs, and no further: "did not reduce congestion on the bridges"
denies "reduce congestion", and says nothing against "congestion on the bridges".
"""

import re

_ENGLISH = (
    r"\b(?:not|no|never|cannot|neither|nor|none|nobody|nothing|nowhere|without|hardly|scarcely"
    r"|rarely|seldom|unable|unlikely|untrue|false(?= that)|den(?:y|ie[sd])(?= that)"
    r"|(?:fail|refus|declin)\w*(?= to\b)|yet(?= to\b))\b|n['’ʼ]t\b"
)
_CHINESE = "[不未无無非没沒勿않못]|否认|否認|禁止|拒绝|拒絕"
_DENIAL = re.compile(f"{_ENGLISH}|{_CHINESE}", re.I)
_NO_DENIAL = re.compile(
    r"\bnot (?:only|just|merely|least|surprising\w*|to mention)\b|\b(?:whether )?or not\b"
    r"|\b(?:no|without(?: a| any)?) (?:doubt|question|wonder|surprise|secret|matter)\b"
    r"|(?:\b(?:not|no|cannot|nobody|no one)|n['’]t)(?: can| be)? (?:den[yi]|disput|doubt)\w*"
    r"|\bno\.(?= ?\d)|\b(?:nothing|none) (?:but|other than)\b|\bnot-for-profit\b"
    r"|\b(?:with|at) no \w+(?= (?-i:[A-Z]))"
    r"|不得不|不可否[认認]|毫[无無]疑[问問]|[没沒]想到|不少(?![于於])|不同(?!意)|不[过過](?!关)"
    r"|不[仅僅但断斷久管论論错錯良]|不锈钢|不动产|未[来來]|未成年|[无無][论論疑线線数數锡]|无人机"
    r"|非[常洲]|[除南]非|[淹沉][没沒]",
    re.I,
)
_BREAK = re.compile(
    r"[.!?](?=\s|\Z)|[,;:](?!\d)|[。，；：！？|—•]| [-–] |\n\s*\n|\n\s*(?:[-*#]|(?-i:[A-Z][a-z]))"
    r"|\b(?:but|and|because|although|though|while|whereas|so(?! far)|who|which|where|when|if"
    r"|unless|until|since|after|before)\b|但|然而|而|[却卻]|[并並]且|因[为為此]|所以",
    re.I,
)
_ASIDE = re.compile(rf"({_ENGLISH})\s*(?:,[^,.;]{{1,40}},|—[^—.]{{1,40}}—)|\([^()]*\)", re.I)
_FILLERS = re.compile(
    r"(?:\s|\b(?:\w+ly|be|been|being|is|are|was|were|has|have|had|do|does|did|get|got|become|to"
    r"|an?|the|any|yet|ever|even|longer|always|now|once|still|so|far|as|at|all|in|fact|way|means"
    r"|very|quite|much|it|one|present|able|going|(?:consider|deem|seem|appear|expect|intend|found"
    r"|show|prove|known|allow|permit|provid|offer|support|includ|contain|requir|recommend)\w*"
    r"|\w+ or)\b|[*_\"'“”‘’「」]|[有会會能再是曾被得可以经經获獲予必须須应應该該要太够夠法]"
    r"|完全|正式|真正|一定|明显|显著|任何|通过|达到|允许|支持|建议|属于)*+",
    re.I,
)
_REPORTS = re.compile(
    r"\bthat\b|\b(?:think|believe|say|said|mean|claim|suggest|conclude|true|case)\b"
    r"|\b(?:evidence|proof|signs?|indications?)\b|证据|證據|表明|认为|認為|证明|證明|意味|发现|显示",
    re.I,
)
"""After one of these, the whole of the next statement is denied."""
_SUBJECTS = ("no", "none", "neither", "nor", "nobody", "nothing", "nowhere")
_OPENS_A_CLAUSE = re.compile(r"(?:\A|\b(?:that|under|at|in|by)\b|\))[\W\d_]*\Z", re.I)
_PREFIX = re.compile(r"\b(?:non\s+|(?:non|un|anti)[-‐‑–]\s*)\Z", re.I)
_AUXILIARY = re.compile(
    r"\b(?:is|are|was|were|do|does|did|has|have|had|can|could|will|would|should|must|may)\Z", re.I
)
_ANSWERED = re.compile(
    r"[ *_]*[:：?？|][ *_]*(?:no|never|none|false|否|不是|无|没有)[ *_]*(?:[.;|。；]|$)"
    r"|[\"”’]? (?:is|was) (?:not true|untrue|false)\b|不了|的说法(?:并?不|没有)",
    re.I | re.M,
)
_ITEM = r"[ \t>]*+(?:[-*•]|\d+[.)、])[ \t]*+"
_LIST = re.compile(rf"(?m)^([^\n]*)[:：][ *_]*\n(?:[ \t>]*\n)?(?:{_ITEM}[^\n]*\n)*+{_ITEM}\Z")
_RUNS_ON = re.compile(
    r"(?:\b(?:not|never|for|to|in|on|with|be|includes?|covers?)|n['’]t|不得|不能|禁止|用于|包括)\W*\Z",
    re.I,
)
"""Ends a line whose sentence goes on in each item. `Reasons not to buy:` denies none of them."""
_REACH = 200


def denies(text: str) -> bool:
    return bool(_DENIAL.search(_without_idioms(text)))


def is_denied(text: str, start: int, since: int = 0) -> bool:
    """Whether a denial between `since` and `start` governs the words that begin at `start`."""
    since = max(since, start - _REACH)
    if _PREFIX.search(text[since:start]):
        return True
    # An idiom may run on past `start`, as "not only" does.
    before = _without_idioms(text[since : start + 20])[: start - since]
    before = re.sub(r"\b(not|never) ?\n(?! ?\n)", r"\1 ", before)
    before = _ASIDE.sub(lambda aside: f"{aside[1] or ''} ", before)
    # What follows tells whether a last comma or line break ends a clause.
    breaks = _BREAK.finditer(before + text[start : start + 2])
    clause = before[max((b.end() for b in breaks if b.start() < len(before)), default=0) :]
    return any(_governs(denial, clause) for denial in _DENIAL.finditer(clause))


def is_denied_after(text: str, end: int) -> bool:
    """Whether the words that stop at `end` are taken back at once, as in `Approved: no`."""
    after = _without_idioms(text[end : end + 40])
    cut_short = re.match(r"(?i)\s+(?:not|never)\b", after)
    return bool(_ANSWERED.match(after) or (cut_short and _AUXILIARY.search(text[:end][-8:])))


def hides_a_denial(text: str, start: int, end: int) -> bool:
    """Whether leaving out the words from `start` to `end` joins what a denial kept apart."""
    if is_denied(text, end, start):
        return True
    omitted = re.sub(r",[^,.;]{1,60},", " ", _without_idioms(text[start:end]))
    if not (broken := _BREAK.search(omitted)):
        return bool(_DENIAL.search(omitted))
    # "is [not cheap, but it is] fast" is fair, and "is [not safe. The old one is] fast" is not.
    return bool(_DENIAL.match(omitted.lstrip())) and broken[0] in ".!?。！？"


def opens_a_denied_item(text: str, start: int) -> bool:
    """Whether an item begins at `start`, under a line such as `It is not approved for:`."""
    before = text[max(start - 10 * _REACH, 0) : start]
    if not re.search(rf"\n{_ITEM}\Z", before[-20:]) or not (found := _LIST.search(before)):
        return False
    return has_denial_before(found[1], len(found[1])) and bool(_RUNS_ON.search(found[1]))


def has_denial_before(text: str, start: int) -> bool:
    """Whether the clause that runs up to `start` has a denial, whatever that governs."""
    return denies(_BREAK.split(text[max(start - _REACH, 0) : start])[-1])


def _governs(denial: re.Match[str], clause: str) -> bool:
    word, between = denial[0].casefold(), clause[denial.end() :]
    if _FILLERS.fullmatch(between) or _REPORTS.search(between):
        return True
    if word in _SUBJECTS and _OPENS_A_CLAUSE.search(clause[: denial.start()]):
        return True
    if word in ("no", "neither", "nor"):
        return len(between.split()) <= 1
    return not word.isascii() and between.startswith(("有任何", "有一", "任何", "一"))


def _without_idioms(text: str) -> str:
    return _NO_DENIAL.sub(lambda idiom: "x" * len(idiom[0]), text)
