"""The process that `symbolic.py` starts. Each line in is a request, and each line out an answer."""

import json
import math
import sys
from typing import Any

from math_verify import LatexExtractionConfig, parse, verify  # type: ignore[import-untyped]


def _read(formula: str) -> list[Any]:
    """As TeX only, which a grammar reads. The reader of plain expressions evaluates them."""
    tex = formula.replace("π", r"\pi ").replace("√", r"\sqrt ").replace("**", "^").strip("$ ")
    found: list[Any] = parse(
        rf"\boxed{{{tex}}}", [LatexExtractionConfig()], "no_fallback", parsing_timeout=None
    )
    return found


def _answer(job: str, *formulas: str) -> bool | float | None:
    if job == "equal":
        return bool(verify(*map(_read, formulas), timeout_seconds=None))
    number = float(_read(formulas[0])[0])
    return number if math.isfinite(number) else None


if __name__ == "__main__":
    for line in sys.stdin:
        try:
            answer = _answer(*json.loads(line))
        except Exception:
            answer = None
        print(json.dumps(answer), flush=True)
