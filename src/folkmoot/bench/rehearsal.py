"""Counts what a user's own protocol would use, by going through it once with stand-in replies."""

import random
from collections.abc import Mapping
from typing import Any

from folkmoot.bench.jobs import Job
from folkmoot.conversation.managed import ManagedConversation
from folkmoot.core.codec import encode
from folkmoot.core.model import Model, Reply, Request
from folkmoot.core.suspension import Suspension
from folkmoot.core.usage import UNREPORTED, Usage
from folkmoot.models.wrapper import Wrapper
from folkmoot.scenario import restore
from folkmoot.scenario.estimating import TYPICAL_REPLY
from folkmoot.text.tokens import estimate, weigh_turns

MOST_CALLS = 2000
_SECONDS = 20
_WORDS = "plan cost risk time case fact step goal test rule part sum".split()  # noqa: SIM905
_LIVE = ("tools", "documents", "evidence", "python", "memory")
"""A seat's keys that would reach outside the rehearsal."""


def rehearsed(job: Job) -> Usage:
    """Unknown if the protocol cannot get to its end on such replies."""
    data = {k: v for k, v in job.scenario.items() if k not in (*_LIVE, "workspace")}
    data["agents"] = [{k: v for k, v in s.items() if k not in _LIVE} for s in data["agents"]]
    data["limits"] = {**(data.get("limits") or {}), "seconds": _SECONDS}
    calls = iter(range(MOST_CALLS))
    try:
        with ManagedConversation.rehearsing(
            restore(data, job.folder), job.seed, lambda model: _StandIn(model, calls)
        ) as talk:
            result = talk.run()
    except Exception:
        return UNREPORTED
    whole = result.status in ("finished", "limit") and next(calls, None) is not None
    return result.usage if whole and "seconds" not in result.reason else UNREPORTED


class _StandIn(Wrapper):
    """It has the real model's name, window and price, and never calls it."""

    def __init__(self, inner: Model, calls: Any) -> None:
        super().__init__(inner)
        self._calls = calls

    async def __call__(self, request: Request) -> Reply:
        if next(self._calls, None) is None:
            raise Suspension("failed", "The rehearsal has gone on too long.")
        chance = random.Random(request.seed)
        written = min(TYPICAL_REPLY, request.settings.get("max_tokens") or TYPICAL_REPLY)
        text = _words(chance, min(written * 3 // 4, request.max_words or written))
        if schema := request.schema:
            written = estimate(text := encode(_instance(schema, schema, chance)))
        read = weigh_turns(request.turns)
        return Reply(text, self.name, Usage(1, read, 0, written, self.cost(read, written)))


def _words(chance: random.Random, count: int) -> str:
    return " ".join(chance.choices(_WORDS, k=max(count, 1))) + "."


def _instance(schema: Mapping[str, Any], root: Mapping[str, Any], chance: random.Random) -> Any:
    if "$ref" in schema:
        return _instance(root["$defs"][schema["$ref"].rpartition("/")[2]], root, chance)
    if "enum" in schema or "const" in schema:
        return chance.choice(schema.get("enum") or [schema["const"]])
    if ways := schema.get("anyOf") or schema.get("oneOf"):
        return _instance(ways[0], root, chance)
    items, count = schema.get("items", {}), schema.get("minItems", 1)
    match schema.get("type"):
        case "object":
            return {k: _instance(v, root, chance) for k, v in schema.get("properties", {}).items()}
        case "array" if "enum" in items:
            return chance.sample(items["enum"], min(count, len(items["enum"])))
        case "array":
            return [_instance(items, root, chance) for _ in range(count)]
        case "integer" | "number":
            least = int(schema.get("minimum", min(1, schema.get("maximum", 1))))
            return chance.randint(least, int(schema.get("maximum", least + 9)))
        case "boolean":
            return chance.random() < 0.5
    return _words(chance, 12)[: schema.get("maxLength")]
