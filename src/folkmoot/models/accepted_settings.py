"""Fits a request's settings to what a model takes, as learnt from the service's refusals."""

import re
from collections.abc import Collection
from dataclasses import replace
from typing import Any, NamedTuple

from folkmoot.core.model import Reply, Request
from folkmoot.models.faults import ErrorReply
from folkmoot.models.route import Route
from folkmoot.models.stop_sequences import StopCutter

HIGHEST_MINIMUM = 1024
"""Budgets rest on the cap, so it is not raised to meet a minimum above this."""

# Hyphens count as letters, or "doubao-seed" and "kimi-k2-thinking" would name settings.
_MENTIONS = {
    name: re.compile(rf"(?i)(?<![a-z_-])({pattern})(?![a-z_-])")
    for name, pattern in {
        "top_p": r"top[_ ]?p",
        "temperature": "temperature",
        "presence_penalty": r"presence[_ ]?penalty|penalty is not",
        "frequency_penalty": r"frequency[_ ]?penalty|penalty is not",
        "stop": r"stop([_ ]?sequences?)?",
        "seed": r"(random_)?seed",
        "reasoning": r"(reasoning_?)?effort|reasoning|(enable_)?think(ing)?"
        r"|thinking_?(config|level|budget)|chat_template_kwargs",
    }.items()
}
_ABOUT_VALUE = re.compile(
    r"(?i)range|between|(less|greater) than|m(ax|in)imum|at (most|least)|too (long|many)|[<>]=|both"
    r"|must be in|whitespace|范围"
)
_ABOUT_PROMPT = re.compile(r"messages[.\[]\d")
_ECHOED_REQUEST = re.compile(r"""["']input\\?["']: .*""", re.DOTALL)
_STREAM_ONLY = re.compile(
    r"(?i)false for non-stream|only supports? stream|stream\W{0,2} must be (set to )?true"
)
_CAP = re.compile(r"(?i)max(imum)?[_ ]?((completion|output|new)[_ ]?)?tokens")
_MOST = re.compile(
    r"(?i)(?:\[\d+, ?|between \d+ and |\(inclusive\) to |at most |less than or equal to |<= ?"
    r"|\d > |limit of |maximum output tokens \()\W?(\d{1,9})( \(exclusive)?"
)
_LEAST = re.compile(r"(?i)(?:>= ?|at least |greater than or equal to |\[(?=\d+,))\W?(\d{1,9})")


class _Limits(NamedTuple):
    refused: frozenset[tuple[str, str]] = frozenset()
    """Each is a setting, and the one value of it that is refused or "" for all."""
    least: int = 0
    most: int = 2**40
    """The bounds of `max_tokens`."""
    stream_only: bool = False

    def joined(self, other: "_Limits") -> "_Limits":
        return _Limits(
            self.refused | other.refused,
            max(self.least, other.least),
            min(self.most, other.most),
            self.stream_only or other.stream_only,
        )

    def cap(self, asked: int) -> int:
        return min(max(asked, self.least), self.most)


_NO_LIMITS = _Limits()
Learnt = dict[tuple[str, str, object], _Limits]
"""By address, model and level of reasoning, since what a model takes depends on that level."""


class Fitting:
    """The attempts of one call: `request` gives what to send, and `finish` takes the answer.

    After a complaint, `reshape` or `drop` says whether there is something else to send.
    `lacking` names the settings for which the API has no place, and `learnt` outlasts the call.
    """

    def __init__(
        self, route: Route, request: Request, lacking: Collection[str], learnt: Learnt
    ) -> None:
        self._route, self._asked, self._sent = route, request, request
        self._key = route.base, route.name, request.settings.get("reasoning")
        self._limits = self._known = learnt.get(self._key, _NO_LIMITS)
        self._lacking, self._learnt = lacking, learnt
        self._this_once: tuple[str, ...] = ()
        self._notes: list[str] = []
        self._cutter: StopCutter | None = None

    def request(self) -> Request:
        asked, limits = self._asked, self._limits
        if limits is _NO_LIMITS and not (self._lacking or self._this_once):
            return asked
        settings: dict[str, Any] = {}
        self._notes = []
        for name, value in asked.settings.items():
            if name in self._lacking:
                self._notes.append(left_out(self._route, name, "its API has no such setting"))
            elif name in self._this_once or limits.refused & {(name, ""), (name, repr(value))}:
                self._notes.append(left_out(self._route, name, "the service refuses it"))
            else:
                settings[name] = value
        if (cap := settings.get("max_tokens")) and (fitted := limits.cap(cap)) != cap:
            settings["max_tokens"] = fitted
            bound = "most" if fitted < cap else "least"
            self._notes.append(
                f'{self._route.name} is called with "max_tokens" at {fitted:,}, the {bound} that '
                "it takes."
            )
        on_text = asked.on_text
        if "stop" not in settings and (stop := asked.settings.get("stop")):
            self._cutter = StopCutter(stop, on_text)
            on_text = on_text and self._cutter.feed
        if limits.stream_only and not on_text:
            on_text = _ignore
        self._sent = replace(asked, settings=settings, on_text=on_text)
        return self._sent

    def reshape(self, complaint: ErrorReply) -> bool:
        """Meet a demand for a stream, or for a cap within the model's bounds."""
        said = _objection(complaint)
        if _STREAM_ONLY.search(said) and not self._sent.on_text:
            self._limits = self._limits._replace(stream_only=True)
            return True
        cap = self._sent.settings.get("max_tokens")
        if not (cap and _CAP.search(said)):
            return False
        said, limits = re.sub(r"(?<!\[\d)(?<=\d),(?=\d{3}\b)", "", said), self._limits
        if (most := _MOST.search(said)) and 1 < int(most[1]) <= cap:
            limits = limits.joined(_Limits(most=int(most[1]) - bool(most[2])))
        elif (least := _LEAST.search(said)) and cap < int(least[1]) <= HIGHEST_MINIMUM:
            limits = limits.joined(_Limits(least=int(least[1])))
        if limits.cap(cap) == cap:
            return False
        self._limits = limits
        return True

    def drop(self, complaint: ErrorReply) -> bool:
        """Leave out the setting that the complaint blames, if it blames one that was sent."""
        said, sent = _objection(complaint), self._sent.settings
        # Reasoning comes last, since it is often named as the reason why another is refused.
        name = next((n for n in _MENTIONS if n in sent and _MENTIONS[n].search(said)), None)
        if name is None or complaint.lacking(self._route):
            return False
        if _ABOUT_PROMPT.search(said):
            self._this_once += (name,)
        else:
            # One seat's temperature out of range must not cost the other seats theirs.
            value = repr(sent[name]) if _ABOUT_VALUE.search(said) else ""
            self._limits = self._limits.joined(_Limits(frozenset({(name, value)})))
        return True

    def finish(self, reply: Reply) -> Reply:
        if self._limits is not self._known:
            # Only an answer proves the cure, and other calls may have learnt more meanwhile.
            self._learnt[self._key] = self._limits.joined(self._learnt.get(self._key, _NO_LIMITS))
        if self._cutter:
            reply = self._cutter.finish(reply)
        return replace(reply, notes=(*self._notes, *reply.notes)) if self._notes else reply


def left_out(route: Route, setting: str, why: str) -> str:
    """The note for a setting that was not sent. A run shows each distinct text once."""
    return f'{route.name} is called without "{setting}": {why}.'


def _objection(complaint: ErrorReply) -> str:
    """What a service has against a request, less any copy of it, which names every setting."""
    return _ECHOED_REQUEST.sub("", complaint.text) if complaint.status in (400, 422) else ""


def _ignore(piece: str) -> None:
    """Stands in for a listener, since a client streams only to one."""
