"""The parsers of simulations, whose replies name an action."""

import ast
import json
import re
import warnings
from collections.abc import Sequence
from contextlib import suppress

from folkmoot.agentverse.protocols.labels import ParsedReply, ParserError, after
from folkmoot.protocols.simulation.actions import is_plain

_INPUT = "action[ _]?input"
_IN_SPEECH = f"thought|{_INPUT}|action"
_LABELS = f"{_IN_SPEECH}|observation"
_DRESS = " \t*_`\"'[]().。"
_CALL = re.compile(r"\b(say|act|do_nothing)\s*\(")
_LOOSE = re.compile(r"""\(\s*["'](.*?)["']\s*(?:,\s*(?:target\s*=\s*)?(.{1,100}?))?\)""", re.S)
_MOST_TRIES = 20


def action(text: str, allowed: Sequence[str], *, tools: bool = False) -> ParsedReply:
    """One of the `allowed` actions or, with `tools`, the name of a tool."""
    name, given = _action_and_input(text, _LABELS if tools else _IN_SPEECH)
    for known in allowed:
        spelling = "[ _-]?".join(re.findall("[A-Z][a-z]+", known))
        if found := re.match(rf"{spelling}(?![a-z_])[\]):：*\s]*(.*)", name, re.IGNORECASE):
            said = given or (found[1] if known != "Listen" else "")
            if known == "Listen":
                return ParsedReply()
            if said or known in ("RaiseHand", "GroupDiscuss"):
                return ParsedReply(said if known == "Speak" else f"[{known}] {said}".strip())
            break
    else:
        if tools and name:
            return ParsedReply(given, tool=name[:100])
    raise ParserError("action", actions=" / ".join(allowed))


def _action_and_input(text: str, labels: str = _LABELS) -> tuple[str, str]:
    named, given = after("action", text, labels), after(_INPUT, text, labels)
    if named is None:
        given = given or (text if is_plain(text) else "")
        return ("Speak", given) if given else ("", "")
    name, _, rest = re.split(f"(?i){_INPUT}", named)[0].partition("\n")
    return name.strip(_DRESS + ",;"), given or rest.strip()


def action_text(text: str) -> ParsedReply:
    if said := after("action", text, _LABELS) or (text if _CALL.search(text) else ""):
        return ParsedReply(said)
    if is_plain(text):
        return ParsedReply(f"say({text!r})")
    raise ParserError("deed")


def deed(text: str) -> ParsedReply:
    """`say(...)`, `act(...)` or `do_nothing()`. The call is read, and never run."""
    if not (call := _CALL.search(text)):
        raise ParserError("deed")
    if call[1] == "do_nothing":
        return ParsedReply()
    if (given := _arguments(text[call.start() :])) is None:
        raise ParserError("deed")
    words, target = given
    shown = f"[Action] {words}" if words and call[1] == "act" else words
    return ParsedReply(shown, action=call[1], target=target)


def _arguments(source: str) -> tuple[str, str] | None:
    for end in list(re.finditer(r"\)", source))[:_MOST_TRIES]:
        with suppress(SyntaxError, ValueError, RecursionError, MemoryError):
            with warnings.catch_warnings(action="ignore"):
                call = ast.parse(source[: end.end()], mode="eval").body
            if not isinstance(call, ast.Call):
                return None
            aimed = [each.value for each in call.keywords if each.arg == "target"]
            given = [*call.args, *(each.value for each in call.keywords if each.arg != "target")]
            if not given or not isinstance(given[0], ast.Constant):
                return None
            target = [*aimed, *given[1:], None][0]
            name = getattr(target, "value", None) or getattr(target, "id", "")
            return str(given[0].value or ""), name if isinstance(name, str) else ""
    # Quotes within the quotes are the usual reason why a call is not Python.
    loose = _LOOSE.match(source, source.index("("))
    return (loose[1], (loose[2] or "").strip(_DRESS)) if loose else None


def town_action(text: str) -> ParsedReply:
    """An action whose input is JSON, with `to` and `text`."""
    name, given = _action_and_input(text)
    fields = as_object(given)
    kind = re.sub(r"[\s_-]", "", name).casefold()
    if fields is None:
        fields = {} if "{" in given else {"to" if kind == "moveto" else "text": given}
    words, target = str(fields.get("text") or ""), str(fields.get("to") or "")
    if kind == "speak" and words:
        return ParsedReply(words, action="Speak", target=target)
    if kind == "moveto" and target:
        return ParsedReply(f"[MoveTo] {target}", action="MoveTo", target=target)
    if name and kind not in ("speak", "moveto"):
        return ParsedReply(f"[{name}]", action=name)
    raise ParserError("town")


def as_object(text: str) -> dict[str, object] | None:
    """The first JSON object in the text."""
    with suppress(ValueError, RecursionError):
        found: dict[str, object] = json.JSONDecoder(strict=False).raw_decode(
            text[text.index("{") :]
        )[0]
        return found
    return None
