"""Puts together the tool calls of a Chat Completions reply, and the reasoning tied to them."""

import json
from dataclasses import dataclass, field
from typing import Any

from folkmoot.core.model import Request, ToolCall
from folkmoot.models import signed_reasoning
from folkmoot.models.calls import identified
from folkmoot.models.route import Route


@dataclass(slots=True)
class _Draft:
    index: object = None
    id: str = ""
    name: str = ""
    arguments: list[str] = field(default_factory=list)
    extra: object = None
    """Where Gemini puts its thought signature."""

    @property
    def whole(self) -> bool:
        try:
            return isinstance(json.loads("".join(self.arguments)), dict)
        except (ValueError, RecursionError):
            return False


class CallReader:
    def __init__(self) -> None:
        self.pieces = 0
        """How many it has read, which tells a stream that advances from one that only pings."""
        self.filled = 0
        """How many of them held more than white space."""
        self._drafts: list[_Draft] = []
        self._reasoning_field = ""
        self._details: list[dict[str, Any]] = []

    def read(self, message: dict[str, Any], *, streamed: bool) -> None:
        """Take a message or a delta. One of another shape raises AttributeError or TypeError."""
        pieces = message.get("tool_calls") or ()
        if not pieces and (older := message.get("function_call")):
            pieces = [{"function": older}]
        for piece in pieces:
            self._read_piece(piece, streamed)
        for name in ("reasoning", "reasoning_content"):
            if message.get(name) and isinstance(message[name], str):
                self._reasoning_field = name
        if isinstance(details := message.get("reasoning_details"), list):
            for detail in details:
                self._read_detail(detail, streamed)

    def result(
        self, request: Request, route: Route, reasoning: str
    ) -> tuple[tuple[ToolCall, ...], str]:
        """The calls, and their carry."""
        drafts = [draft for draft in self._drafts if draft.name]
        if not drafts:
            return (), ""
        calls = identified((ToolCall(d.id, d.name, "".join(d.arguments)) for d in drafts), request)
        kept: dict[str, Any] = {}
        if self._details:
            kept["fields"] = {"reasoning_details": self._details}
        elif self._reasoning_field:
            kept["fields"] = {self._reasoning_field: reasoning}
        if extras := {c.id: d.extra for c, d in zip(calls, drafts, strict=True) if d.extra}:
            kept["extras"] = extras
        return calls, signed_reasoning.pack(route, kept)

    def _read_piece(self, piece: dict[str, Any], streamed: bool) -> None:
        function = piece.get("function") or {}
        arguments = function.get("arguments")
        if not isinstance(arguments, str):
            arguments = "" if arguments is None else json.dumps(arguments, ensure_ascii=False)
        new = _Draft(piece.get("index"), str(piece.get("id") or ""), function.get("name") or "")
        if not isinstance(new.name, str):
            raise TypeError
        draft = self._continued(new, arguments) if streamed else None
        if draft is None:
            self._drafts.append(draft := new)
        elif new.name != draft.name:
            draft.name += new.name
        draft.id = draft.id or new.id
        draft.arguments.append(arguments)
        draft.extra = piece.get("extra_content") or draft.extra
        self.pieces += bool(new.name or arguments)
        self.filled += bool(new.name or arguments.strip())

    def _continued(self, new: _Draft, arguments: str) -> _Draft | None:
        """The call that a piece belongs to, or None if it begins one."""
        drafts = self._drafts[::-1]
        if new.index is not None:
            drafts = [draft for draft in drafts if draft.index == new.index]
        draft = next((d for d in drafts if new.id and d.id == new.id), next(iter(drafts), None))
        if draft is None or not (new.name and draft.name):
            return draft
        # Some servers repeat the name in every piece, and others give every call the same index.
        if new.id and draft.id and new.id != draft.id:
            return None
        if new.name != draft.name:
            return draft if new.index is not None and not any(draft.arguments) else None
        return None if arguments.strip() and draft.whole else draft

    def _read_detail(self, detail: dict[str, Any], streamed: bool) -> None:
        """OpenRouter streams a block's text in pieces, and wants it back whole and signed."""
        self.pieces += 1
        self.filled += any(str(detail.get(part) or "").strip() for part in ("data", "signature"))
        last = self._details[-1] if streamed and self._details else {}
        same = last and all(last.get(key) == detail.get(key) for key in ("type", "index"))
        if not same or "data" in detail or last.get("signature"):
            self._details.append(dict(detail))
            return
        for key, value in detail.items():
            if key in ("text", "summary"):
                last[key] = (last.get(key) or "") + (value or "")
            elif value:
                last[key] = value
