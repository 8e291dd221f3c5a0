"""Tells whether an ellipsis or square brackets keep a source's meaning, in English and Chinese.

An ellipsis may shorten a statement, but not make one out of two. Brackets may say who or what is
meant, but not make a claim of their own.
"""

import re

from folkmoot.citations import denials

INFLECTION = re.compile(r"(?:e?[sdn]?|['’]s|ing|y|ie[sd]|ly)", re.I)
_REACH = 200
_LONGEST_REPLACED = 80

_PRONOUNS = "i|we|you|he|she|it|they|me|us|him|her|them|who|which"
_DEFINITE = "the|this|that|these|those|its|their|his|her|our|my|your|such"
_AUXILIARIES = "is|are|was|were|be|been|has|have|had|do|does|did|will|would|can"
_PREPOSITIONS = "by|to|for|from|of|in|on|at|with|than|against|into|over|under|after|before|during"
_SMALL = re.compile(
    rf"\b(?:{_PRONOUNS}|{_DEFINITE}|{_AUXILIARIES}|an?|and|but|also|then|however|yet|so|still"
    r"|there|here|later|sic|emphasis \w+|\w+ omitted)\b|['’]s\b"
    r"|[它他她我这這那其该該此们們也还還又并並且的了但]|[\W_]",
    re.I,
)
"""Words that claim nothing."""
_REFERRING = re.compile(rf"\W*(?:(?:{_DEFINITE})\b(?:\W+\w+){{0,3}}|(?-i:[A-Z]{{2,}}))\W*", re.I)
_SCALE = r"(?:hundred|thousand|[mb]illion|trillion|percent)s?\b|[百千万萬亿億%％]"
_POWER = re.compile(r"(?<![\d.,])(?:10|\D2)(?:⁻?[⁰¹²³⁴-⁹]|\^)")
_SCALE_NEXT = re.compile(r" ?((?:hundred|thousand|[mb]illion|trillion)\b|[百千万萬亿億])", re.I)
_NAME = re.compile(r"\s*(?:[A-Z][a-z]+\s+)+")
_FIGURE = rf"\d+(?:[.,]\d+)*|\b(?:half|twice|doubl|tripl|two\b|three\b|ten\b)|{_SCALE}"
_CHANGE = (
    r"\b(?:r[io]s(?:e[sn]?|ing)\b|f[ae]ll|gr[eo]w|drop|[id][ne]creas|declin|reduc|improv|worse"
    r"|cuts?\b|gain|los[est]|up\b|down\b)"
    r"|上[升涨漲]|下[降跌滑]|增[长長加]|[减減]少|提高|降低"
)
_CLAIM = re.compile(
    rf"{_FIGURE}|{_CHANGE}|\b(?:(?:un|in)?(?:safe|secure|effective)\b|harm(?:ful|less)|dangerous"
    r"|higher|lower|more\b|less\b|fewer|better|all\b|every|always|only|most\b|succe|fail|approv"
    r"|reject|profit|true\b|false\b)|安全|有效|成功|失[败敗]|所有|全部|批准",
    re.I,
)
_VERB = rf"(?:{_AUXILIARIES}|\w{{2,}}[^\We]ed)\b|{_CHANGE}"
_STARTS_WITH_VERB = re.compile(rf"\W*(?:{_VERB})", re.I)
_ENDS_WITH_VERB = re.compile(rf"(?:\b(?:{_AUXILIARIES}) \w+|\w{{2,}}[^\We]ed)\W*\Z", re.I)
_PREDICATE = re.compile(rf"\W*(?:{_VERB}|(?:{_PREPOSITIONS})\b|\d)", re.I)
_UNFINISHED = re.compile(rf"\b(?:{_AUXILIARIES}|{_PREPOSITIONS}|an?|the)\W*\Z", re.I)
_HEDGE = re.compile(
    r"\b(?:may|might|could|allegedly|supposedly|falsely|wrongly|far from|anything but)\b"
    r"|可能|据称|據稱"
)
_STOP = re.compile(r"[.!?][\"'”’)]*\s+(?![a-z\d])|[。！？]|\n\s*\n|\n\s*[-*•|#]")
_NEW_STATEMENT = re.compile(
    rf"{_STOP.pattern}|[;；]|\b(?:but|while|whereas|although|though|because)\b|但|而|[却卻]"
)
TABLE_ROW = re.compile(r"^[^\n]*; [^\n;:]{1,100}: [^\n]*$", re.MULTILINE)
"""As the readers of documents write one: `Supplier: Acme; Cost: 120`."""
_NEW_CLAUSE = re.compile(r",(?!\d)|[，:：]|\band\b")
_ASIDE = re.compile(r"\A\s*,[^,.;]{1,80},|\([^()]*\)")
_OPENING = re.compile(rf"\A\W*(?:{_PREPOSITIONS})\b[^,]*,|.*\bthat\s*\Z", re.I | re.S)
"""What may come before a statement's subject: `In May,` or `The audit found that`."""


def may_omit(text: str, start: int, end: int) -> bool:
    """Whether an ellipsis may stand for the source's text from `start` to `end`."""
    omitted = _ASIDE.sub(" ", text[start:end])
    if denials.hides_a_denial(text, start, end) or _changes_row(text, start, end):
        return False
    if text[start - 1].isdigit() and re.match(rf" ?(?:{_SCALE})", omitted):
        return bool(_STOP.search(omitted) or _NEW_CLAUSE.search(omitted))
    after = text[end : end + 40]
    breaks = list(_NEW_STATEMENT.finditer(omitted))
    # "and" or a comma starts another statement only once the first has had its verb or figure.
    swaps_figures = _PREDICATE.match(omitted) and _figures(omitted, after)
    if swaps_figures or _STARTS_WITH_VERB.match(omitted):
        breaks = breaks or list(_NEW_CLAUSE.finditer(omitted))
    subject = omitted[breaks[-1].end() :] if breaks else omitted
    if _HEDGE.search(subject):
        return False
    if not breaks:
        return True
    if _PREDICATE.match(after):
        # The second part has lost its subject, which must be the first part's.
        return _is_small(_OPENING.sub("", subject)) and len(_STOP.findall(omitted)) < 2
    lacks_a_verb = omitted.lstrip()[:1].isalnum() and _STARTS_WITH_VERB.match(omitted)
    if lacks_a_verb or _UNFINISHED.search(text[max(start - 20, 0) : start]):
        return _is_small(_OPENING.sub("", subject))
    return True


def may_replace(text: str, start: int, end: int, insertion: str) -> bool:
    """Whether words in brackets may stand for the source's text from `start` to `end`."""
    omitted = text[start:end]
    if len(omitted) > _LONGEST_REPLACED or not may_omit(text, start, end):
        return False
    if _is_small(insertion):
        return not _CLAIM.search(omitted)
    if _stems(omitted) <= _stems(insertion) or _stems(insertion) <= _stems(omitted):
        return True
    is_name = insertion[0].isupper() and omitted.islower() and len(omitted.split()) <= 3
    return bool(is_name or _REFERRING.fullmatch(omitted)) and not _CLAIM.search(omitted)


def _changes_row(text: str, start: int, end: int) -> bool:
    """Whether it leaves one row of a table for the middle of another."""
    left, entered = (text.rfind("\n", 0, at) + 1 for at in (start, end))
    if entered in (left, end) or not TABLE_ROW.match(text, entered):
        return False
    # A long row takes several lines, which each begin with its first cell.
    return not text.startswith(text[entered : text.index(";", entered) + 1], left)


def may_add(text: str, start: int, end: int, insertion: str) -> bool:
    """Whether words in brackets claim nothing, or only what they replace or follow on from."""
    if denials.denies(insertion):
        return False
    own = text[start:end].casefold()
    # A year may come from anywhere in the source, as in `[the 2023 audit]`.
    years = re.findall(r"\b(?:19|20)\d\d\b", text)
    claims = {*_CLAIM.findall(insertion.casefold())} - {*_CLAIM.findall(own), *years}
    is_verb = _ENDS_WITH_VERB.search(insertion) and not _stems(insertion) <= _stems(own)
    return not claims and not is_verb


def may_open(text: str, start: int, insertion: str) -> bool:
    """For brackets before a quotation that begins at `start`."""
    lead = _NEW_STATEMENT.split(text[max(start - _REACH, 0) : start])[-1]
    subject = _OPENING.sub("", lead)
    if _STARTS_WITH_VERB.match(text, start) and _NAME.fullmatch(subject):
        # A name may stand for "it" or "the firm", and not for another name.
        named = not _is_small(subject) and not _is_small(insertion) and insertion[0].isupper()
        if named and not _stems(subject) & _stems(insertion):
            return False
    return may_add(text, start - len(lead), start, insertion)


def cuts_a_figure(text: str, end: int, sequel: str) -> bool:
    """Whether a quotation stops between `5` and `million`, and its own `sequel` leaves that out.

    Or between 10 and its exponent.
    """
    if _POWER.match(text, max(end - 2, 0)):
        return True
    scale = text[end - 1].isdigit() and _SCALE_NEXT.match(text, end)
    return bool(scale and scale[1].casefold() not in sequel.casefold())


def may_close(text: str, end: int, insertion: str) -> bool:
    """For brackets after a quotation that stops at `end`."""
    rest = _NEW_CLAUSE.split(_NEW_STATEMENT.split(text[end : end + _REACH])[0])[0]
    if _UNFINISHED.search(text[max(end - 20, 0) : end]):
        rest = " ".join(rest.split(" ")[: len(insertion.split()) + 2])
        if not may_replace(text, end, end + len(rest), insertion):
            return False
    return may_add(text, end, end + len(rest), insertion)


def _is_small(words: str) -> bool:
    return not _SMALL.sub("", words)


def _stems(words: str) -> set[str]:
    return {word[:4].rstrip("es") for word in _SMALL.sub(" ", words.casefold()).split()}


def _figures(*texts: str) -> bool:
    return all(re.search(r"\d", text) for text in texts)
