"""A review of a diff, which is approved only if every reviewer has read and approved all of it."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Annotated, Any

from annotated_types import Ge

from folkmoot.core.errors import InputError, RunError
from folkmoot.core.events import Message, Pass
from folkmoot.core.marks import Safe
from folkmoot.core.model import BRIEF_TEXT
from folkmoot.engine.floor import Floor
from folkmoot.protocols.follow_up import FollowUp
from folkmoot.protocols.interface import BundledProtocol, Forecast, require_present
from folkmoot.seats.agent import Agent
from folkmoot.text.authorship import one_line
from folkmoot.text.diffs import DiffLine, read_diff, size_of, split
from folkmoot.text.schemas import object_schema, preferring

MOST_CHARACTERS = 2_000_000
_SMALLEST_PART = 100
"""Tokens. A model with less room than this cannot review anything."""
_AT_ONCE = 8
_THE_DIFFS_OWN = ("binary", "truncated", "absent", "empty")
_FLAWS = {"shortened": "shortened", "truncated": "capped"}
_TOO_LONG = "This part of the diff is too long for its model's window."

_TEXT = {"type": "string"}
_SEVERITY = {"type": "string", "enum": ["minor", "blocking"]}
_FINDING = {
    "file": _TEXT,
    "line": {"type": "integer"},
    "problem": BRIEF_TEXT,
    "severity": _SEVERITY,
}
_ANSWER = object_schema(
    {
        "findings": preferring({"type": "array", "items": object_schema(_FINDING)}, maxItems=6),
        "verdict": {"type": "string", "enum": ["approve", "request_changes"]},
    }
)
_PLACE = {"file": _TEXT, "line": {"type": ["integer", "null"]}}
RESULT = object_schema(
    {
        "verdict": {"type": "string", "enum": ["approve", "request_changes", "incomplete"]},
        "findings": {"type": "array", "items": object_schema(_FINDING | _PLACE | {"seat": _TEXT})},
        "unread": {"type": "array", "items": object_schema(_PLACE | {"cause": _TEXT})},
        "files": {"type": "integer"},
    }
)

Part = Sequence[DiffLine]


@dataclass(frozen=True, kw_only=True)
class CodeReview(BundledProtocol):
    """A protocol in which every seat reviews a diff, in parts that fit its model.

    The result is JSON: a `verdict`, the `findings`, what was `unread`, and how many `files`.
    """

    kind = "code-review"

    diff: Safe[str]
    """A unified diff, as `git diff` or `diff -u` writes it."""
    part_tokens: Safe[Annotated[int, Ge(_SMALLEST_PART)]] = 2500
    """The most of the diff that goes in one call. Parts get smaller if the model needs that."""

    async def __call__(self, floor: Floor) -> None:
        # Recorded answers are matched by their place, and must never vouch for another diff.
        digest = hashlib.sha256(f"{self.part_tokens} {self.diff}".encode()).hexdigest()
        if await floor.record("diff", lambda: digest, idempotent=True) != digest:
            raise RunError("This run began with another diff or part_tokens. Start a new run.")
        await _Review(floor, self).hold()

    def check(self, agents: Sequence[Agent]) -> None:
        if len(self.diff) > MOST_CHARACTERS:
            raise InputError(
                f"the diff has {len(self.diff):,} characters, and the limit is "
                f"{MOST_CHARACTERS:,}. Review it a folder at a time, as with: git diff -- FOLDER",
                "diff",
            )
        if self.diff.strip() and not read_diff(self.diff).files:
            raise InputError(
                "the text to review is not a unified diff, since it names no changed file. Give "
                "the output of git diff or diff -u, without --stat or --name-only.",
                "diff",
            )
        for agent in agents:
            require_present(agents, [agent.name], "every reviewer")

    def forecast(self, agents: Sequence[Agent]) -> Forecast:
        lines = read_diff(self.diff).lines
        parts = len(split(lines, self.part_tokens))
        return Forecast(parts * len(agents), share=0.01, exhibit=size_of(lines) // parts + 300)

    def follow_up(self, floor: Floor) -> FollowUp:
        return FollowUp(public=True)


class _Review:
    def __init__(self, floor: Floor, options: CodeReview) -> None:
        self._floor, self._room = floor, options.part_tokens
        self._diff = read_diff(options.diff)
        self._order = {file: place for place, file in enumerate(self._diff.files)}
        self._findings: list[dict[str, Any]] = []
        self._unread = [_unread(file, None, cause) for file, cause in self._diff.unseen]
        self._objected = False

    async def hold(self) -> None:
        floor = self._floor
        floor.set_result(self._result(finished=False))
        if self._order:
            await self._read_all()
        else:
            self._unread.append(_unread("", None, "empty"))
        if await floor.record("dropped", partial(_server_dropped_text, floor), idempotent=True):
            self._unread.append(_unread("", None, "shortened"))
        result = self._result(finished=True)
        for cause in dict.fromkeys(each["cause"] for each in result["unread"]):
            files = dict.fromkeys(u["file"] for u in result["unread"] if u["cause"] == cause)
            places = [one_line(file) or floor.prompt("review.whole") for file in files]
            text = floor.prompt("review.unread", places=places, cause=cause)
            gap = (floor.seats[0], "document") if cause in _THE_DIFFS_OWN else None
            await floor.note(text, warning=True, gap=gap)
        floor.set_result(result, reason=floor.prompt(f"review.{result['verdict']}"))

    async def _read_all(self) -> None:
        """The largest part goes first and alone, so that few calls are spent on finding a size."""
        waiting: list[Part] = list(split(self._diff.lines, self._room))
        count = 0
        while waiting:
            if not count:
                waiting.insert(0, waiting.pop(_largest(waiting)))
            batch, waiting = waiting[: count or 1], waiting[count or 1 :]
            answers = await self._floor.parallel(*(partial(_ask, part) for part in batch))
            too_long = [p for p, said in zip(batch, answers, strict=True) if _was_too_long(said)]
            for part, said in zip(batch, answers, strict=True):
                if not _was_too_long(said):
                    await self._take(part, said)
            self._floor.set_result(self._result(finished=False))
            count = 0 if too_long else _AT_ONCE
            if too_long:
                waiting = await self._in_smaller_parts(too_long, waiting)

    async def _in_smaller_parts(self, too_long: list[Part], waiting: list[Part]) -> list[Part]:
        self._room = min(map(size_of, too_long)) * 6 // 10
        if self._room < _SMALLEST_PART:
            for part in (*too_long, *waiting):
                self._miss(part, "shortened")
            text = "The model has too little room to review in. Use one with a larger window."
            await self._floor.note(text, gap=(self._floor.seats[0], "shortened"))
            return []
        await self._floor.note(f"The diff is now read in parts of {self._room:,} tokens.")
        return [piece for part in (*too_long, *waiting) for piece in split(part, self._room)]

    async def _take(self, part: Part, answers: Sequence[Message | Pass]) -> None:
        for said in answers:
            if isinstance(said, Pass):
                self._miss(part, said.cause)
                continue
            if flaw := next((_FLAWS[flag] for flag in said.flags if flag in _FLAWS), None):
                self._miss(part, flaw)
            found = [_placed(each, part) | {"seat": said.speaker} for each in said.data["findings"]]
            found = [each for n, each in enumerate(found) if each not in found[:n]]
            blocked = any(each["severity"] == "blocking" for each in found)
            objects = blocked or said.data["verdict"] != "approve"
            self._findings += found
            self._objected |= objects
            outcome = "objects" if objects else "partly" if flaw else "passes"
            lines = [self._floor.prompt(f"review.{outcome}", places=_spans(self._floor, part))]
            lines += [self._in_words(each) for each in found]
            await self._floor.tell("\n".join(lines), speaker=said.speaker)

    def _in_words(self, finding: dict[str, Any]) -> str:
        return self._floor.prompt(
            "review.finding",
            place=":".join(str(finding[key]) for key in ("file", "line") if finding[key]) or "?",
            severity=self._floor.prompt(f"review.{finding['severity']}"),
            problem=one_line(finding["problem"]),
        )

    def _miss(self, part: Part, cause: str) -> None:
        self._unread += [
            _unread(file, min(n, default=None), cause) for file, n in _numbers(part).items()
        ]

    def _result(self, *, finished: bool) -> dict[str, Any]:
        whole = finished and not self._unread
        verdict = "request_changes" if self._objected else "approve" if whole else "incomplete"

        def place(entry: dict[str, Any]) -> tuple[int, int]:
            return self._order.get(entry["file"], -1), entry["line"] or 0

        return {
            "verdict": verdict,
            "findings": sorted(self._findings, key=place),
            "unread": sorted(self._unread, key=place),
            "files": len(self._order),
        }


async def _ask(part: Part, floor: Floor) -> list[Message | Pass]:
    shown = floor.exhibit("review.part", "\n".join(map(str, part)), places=_spans(floor, part))
    return await floor.ask_all(
        floor.seats,
        floor.prompt("review.ask"),
        schema=_ANSWER,
        remember=False,
        exhibits=[shown],
        fresh=True,
        purpose="review",
        edit=_set_aside if len(part) > 1 else None,
    )


def _set_aside(said: Message) -> Message | Pass:
    """An answer on a shortened part is void, and leaves no gap: the part is read again."""
    if "shortened" not in said.flags:
        return said
    return Pass(seat=said.speaker, cause="declined", reason=_TOO_LONG)


def _was_too_long(answers: Sequence[Message | Pass]) -> bool:
    return any(isinstance(said, Pass) and said.reason == _TOO_LONG for said in answers)


def _largest(parts: Sequence[Part]) -> int:
    """A single line cannot be split, so it says nothing of the size that will do."""
    return max(range(len(parts)), key=lambda n: size_of(parts[n]) * (len(parts[n]) > 1))


def _server_dropped_text(floor: Floor) -> bool:
    """Some servers cut a prompt without saying so. It shows only in the tokens that they count."""
    return any(c.size and c.estimate > 2000 and c.size < c.estimate * 0.35 for c in floor.calls)


def _numbers(part: Part) -> dict[str, list[int]]:
    """The numbered lines of each file in the part."""
    numbers: dict[str, list[int]] = {}
    for line in part:
        numbers.setdefault(line.file, []).extend([line.number] if line.number else [])
    return numbers


def _spans(floor: Floor, part: Part) -> list[str]:
    spans = [
        f"{one_line(file)[-200:]!r}" + (f" {lines[0]}-{lines[-1]}" if lines else "")
        for file, lines in _numbers(part).items()
        if file
    ]
    return spans or [floor.prompt("review.preamble")]


def _placed(finding: dict[str, Any], part: Part) -> dict[str, Any]:
    """A finding's file and line are kept only as far as the part has them."""
    numbers, named = _numbers(part), finding["file"].strip("'\" ")
    files = [file for file in numbers if file]
    meant = [file for file in files if file == named]
    meant = (
        meant or [f for f in files if named.endswith(f"/{f}") or f.endswith(f"/{named}")] or files
    )
    if len(meant) > 1:
        meant = [file for file in meant if finding["line"] in numbers[file]]
    file = meant[0] if len(meant) == 1 else ""
    line = finding["line"] if file and finding["line"] in numbers[file] else None
    return {**finding, "file": file, "line": line}


def _unread(file: str, line: int | None, cause: str) -> dict[str, Any]:
    return {"file": file, "line": line, "cause": cause}
