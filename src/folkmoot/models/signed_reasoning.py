"""Reasoning that a model must get back with its calls, labelled with who may read it."""

import json
from typing import Any

from folkmoot.models.route import Route


def pack(route: Route, content: object) -> str:
    if not content:
        return ""
    return json.dumps({"by": _maker(route), "content": content}, separators=(",", ":"))


def unpack(route: Route, carry: str) -> Any:
    """What `pack` was given, or None if another model made it: a signature fits only its maker."""
    if not carry:
        return None
    try:
        packed = json.loads(carry)
        return packed["content"] if packed["by"] == _maker(route) else None
    except (ValueError, LookupError, TypeError):
        return None


def _maker(route: Route) -> str:
    # Not the address, which may change between a run and its resumption.
    return f"{route.provider.api} {route.name}"
