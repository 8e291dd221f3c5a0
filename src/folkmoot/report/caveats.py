"""Warnings that a result is incomplete: its gaps, and an end that fell short."""

from folkmoot.core.events import End
from folkmoot.report.language import translated
from folkmoot.report.text import as_text, one_line, some_names

_GAPS = {
    "outage": "{seats} missed at least one turn: the model could not be reached.",
    "refused": "{seats} missed at least one turn: the service refused or filtered it.",
    "empty": "{seats} missed at least one turn: the reply was empty.",
    "capped": "{seats} missed at least one turn: max_tokens left no room for an answer.",
    "exception": "{seats} missed at least one turn: its code raised an error.",
    "unreadable": "{seats} gave an answer that could not be read.",
    "dropped": "{seats} gave an answer that the rules did not allow.",
    "team": "The team behind {seats} did not do all of its work.",
    "absent": "The run went on without {seats}.",
    "truncated": "The words of {seats} were cut short by max_tokens.",
    "shortened": "{seats} had room to read only a part of what was given.",
    "no_sources": "{seats} had no sources to give evidence from.",
    "document": "A document for {seats} could not be read, or only in part.",
}


def caveats(end: End) -> list[str]:
    """A sentence for each. Every medium shows them before the result."""
    if end.status == "failed":
        return []
    seats: dict[str, list[str]] = {}
    for gap in end.gaps:
        seats.setdefault(gap["cause"], []).append(gap["seat"])
    lines: list[str] = []
    for cause, names in seats.items():
        who = some_names(names)
        text = _GAPS[cause].format(seats=who) if cause in _GAPS else f"{who}: {cause}."
        lines.append(one_line(text))
    if end.cause == "not_accepted":
        lines.append("The team did not accept this answer.")
    elif end.cause == "cut_short":
        lines.append(one_line(end.reason))
    return lines


def with_caveats(end: End, protocol: str = "", language: str = "en") -> str:
    """The result as a text of its own. A typed one stays JSON, and nothing else."""
    lines = caveats(end)
    # A run of rounds has no conclusion to fall short of, and its caller chose where it stops.
    if end.status != "finished" and (protocol, end.cause) != ("rounds", "max_turns"):
        lines.insert(0, "The run stopped at a limit, and this is only the result so far.")
    if not lines or not isinstance(end.result, str):
        return as_text(end.result)
    # Programs look for the mark, so that is the same in every language.
    marked = (f"[Incomplete] {translated(line, language)}\n" for line in lines)
    return f"{''.join(marked)}\n{end.result}"
