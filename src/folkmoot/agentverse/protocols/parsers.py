"""Every output parser by name, and those of task solving: lists, reviews, scores and code."""

import re
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from folkmoot.agentverse.protocols.actions import action, action_text, as_object, town_action
from folkmoot.agentverse.protocols.labels import ParsedReply, ParserError, after, listed, pair
from folkmoot.protocols.team import harness
from folkmoot.text.code_blocks import code_blocks

Options = Mapping[str, Any]
Parser = Callable[[str, Options], ParsedReply]

PASS_MARK = 8
_CLASS = ("Speak", "CallOn", "RaiseHand", "Listen")
_AGREE = re.compile(r"[\[【]\s*\**agree\**\s*[\]】]", re.IGNORECASE)
_DISAGREE = re.compile(r"[\[【]\s*\**disagree\**\s*[\]】]", re.IGNORECASE)
_DECISION = re.compile(r"""\A[\s*_`"'(\[]*(?:I )?(dis)?agreed?\b""", re.IGNORECASE)
_ALONE = re.compile(r"\W*?(?:\n|\Z|action[ _]?input|response)", re.IGNORECASE)
_RESERVED = re.compile(r"(?i)disagree|n['’]t\b|\b(?:not|cannot|but|part(?:ial)?ly|except)\b")
_ADVICE = "advice|response|speak"
_SCORE = re.compile(
    r"[\s*_`\"(\[]*(\d{1,3}+(?:\.\d+)?+|true\b|false\b|yes\b|no\b)(?! or \d)", re.IGNORECASE
)
_SCORED_LINE = re.compile(r"^[^:：\n]+[:：][ *]*(\d{1,2}(?:\.\d+)?)(?:/\d+)?[ *.]*$", re.MULTILINE)


def _raw(text: str, options: Options) -> ParsedReply:
    return ParsedReply(text)


def _actions(*allowed: str, tools: bool = False) -> Parser:
    return lambda text, options: action(text, allowed, tools=tools)


def _roles(text: str, options: Options) -> ParsedReply:
    if items := listed(text):
        return ParsedReply(text, items=items)
    raise ParserError("list")


def _pairs(text: str, options: Options) -> ParsedReply:
    if items := pairs_in(text):
        return ParsedReply(text, items=items)
    raise ParserError("pairs")


def _plan(text: str, options: Options) -> ParsedReply:
    """A plan that is not shared out can still be given to one executor."""
    return ParsedReply(text, doubt="" if pairs_in(text) else "pairs")


def pairs_in(text: str) -> tuple[str, ...]:
    lines = listed(text) or [line for line in text.splitlines() if re.match(r".{1,40} - ", line)]
    return tuple(line for line in lines if pair(line))


def _agrees(decision: str | None) -> bool | None:
    """An objection may go on in the same line, but an agreement that does is in doubt."""
    if not (found := _DECISION.match(decision or "")):
        return None
    return False if found[1] else True if _ALONE.match(found.string, found.end()) else None


def _review(text: str, options: Options) -> ParsedReply:
    decision = after("action|decision", text) or text
    if (agree := _agrees(decision)) is None:
        raise ParserError("review")
    reason = after("action[ _]?input|response", text)
    if reason is None:
        reason = _DECISION.sub("", decision).lstrip(" \n*.,:]\"'")
    return ParsedReply("" if agree else reason, agree=agree)


def _marked_review(text: str, options: Options) -> ParsedReply:
    if _AGREE.search(text):
        return ParsedReply(agree=True)
    return ParsedReply(_DISAGREE.sub("", text).strip(), agree=False)


def _decision(text: str, options: Options) -> ParsedReply:
    decision = (after("decision", text, "response") or "").partition("\n")[0]
    agree = bool(re.search(r"(?i)\bagreed?\b", decision)) and not _RESERVED.search(decision)
    return ParsedReply(after("response", text) or text, agree=agree)


def _score(label: str, text: str) -> float | None:
    if not (found := _SCORE.match(after(label, text) or "")):
        return None
    word = found[1].casefold()
    number = float(word) if word[0].isdigit() else float(word in ("true", "yes"))
    return int(number) if number.is_integer() else number


def _named(dimension: str) -> str:
    """A model may repeat the scale, as in "Fluency (1-10): 9"."""
    return rf"{re.escape(dimension)}(?: ?\([^()\n]{{1,30}}\))?"


def _dimensions(options: Options) -> Sequence[str]:
    return [str(name) for name in options.get("dimensions") or ["Score"]]


def _rubric(text: str, options: Options) -> ParsedReply:
    names = _dimensions(options)
    scores = {name: score for name in names if (score := _score(_named(name), text)) is not None}
    marks = re.split(rf"(?i)(?:{_ADVICE})\W{{0,3}}[:：]", text)[0]
    if len(scores) < len(set(names)) and len(in_order := _SCORED_LINE.findall(marks)) == len(names):
        scores = dict(zip(names, map(float, in_order), strict=True))
    if len(scores) < len(set(names)):
        raise ParserError("scores", names=", ".join(names))
    accepted = all(score >= PASS_MARK for score in scores.values())
    return ParsedReply(after(_ADVICE, text) or text, scores=scores, accepted=accepted)


def _yes_or_no(label: str = "") -> Parser:
    def parser(text: str, options: Options) -> ParsedReply:
        name = label or _dimensions(options)[0]
        if (score := _score(_named(name), text)) is None:
            score = _score("score|correctness|status", text)
        if score is None or score not in (0, 1):
            raise ParserError("scores", names=f"{name} (0 / 1)")
        return ParsedReply(after(_ADVICE, text) or text, scores={name: score}, accepted=score == 1)

    return parser


def _last_code(text: str, options: Options) -> ParsedReply:
    blocks = [each.code.strip("\n").rstrip() for each in code_blocks(text) if each.code.strip()]
    if not (code := blocks[-1] if blocks else harness.code_in(text)):
        return ParsedReply(text, doubt="code")
    # A message loses the indentation of its first line, which a function's bare body needs.
    return ParsedReply(f"```python\n{code}\n```" if code[0].isspace() else code)


def _test_file(text: str, options: Options) -> ParsedReply:
    written = (as_object(text) or {}).get("code")
    for place in (written, after("code", text, "command"), text):
        if isinstance(place, str) and (tests := harness.tests_in(place)):
            return ParsedReply(tests)
    raise ParserError("tests")


_RAW = (
    *("dummy", "commongen", "mgsm", "responsegen", "humaneval-manager", "tool-using-executor"),
    *("sde_team/sde_team_2players", "sde_team/sde_team_3players"),
)
PARSERS: dict[str, Parser] = {
    **dict.fromkeys(_RAW, _raw),
    "nlp_classroom_3players": _actions("Speak"),
    "prisoner_dilemma": _actions("Speak"),
    "math_problem_2players_tools": _actions("Speak", tools=True),
    "db_diag": _actions(*_CLASS, tools=True),
    "nlp_classroom_3players_withtool": _actions(*_CLASS, tools=True),
    "nlp_classroom_9players": _actions(*_CLASS),
    "nlp_classroom_9players_group": _actions(*_CLASS, "GroupDiscuss"),
    "alice_home": lambda text, options: action_text(text),
    "pokemon": lambda text, options: town_action(text),
    "role_assigner": _roles,
    "role-description-name-assigner": _pairs,
    "critic": _review,
    "responsegen-critic": _review,
    "humaneval-critic-agree": _marked_review,
    "mgsm-critic-agree": _marked_review,
    "responsegen-critic-2": _decision,
    "evaluator": _rubric,
    "responsegen-evaluator": _rubric,
    "humaneval-evaluator": _yes_or_no(),
    "mgsm-evaluator": _yes_or_no(),
    "tool-using-evaluator": _yes_or_no("Status"),
    "humaneval-solver": _last_code,
    "humaneval-executor": _test_file,
    "tool-using-solver": _plan,
}
