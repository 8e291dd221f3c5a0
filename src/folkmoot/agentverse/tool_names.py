"""Which of Folkmoot's tools does the work of a BMTools or XAgent tool, going by its name."""

import re
from collections.abc import Callable, Iterable
from typing import Any

_SIGNS = {
    "web_search": "search|bing|google|wikipedia|arxiv",
    "read_page": "browse|load_page|read_page",
    "calculator": "wolfram|calculat|(?<![a-z])math",
    "python": "python|notebook|code_interpreter|execute_code|unit_tests",
    "files": "(?<![a-z])file",
}
SUBMIT = "submit_task"
DESCRIBED = (*_SIGNS, SUBMIT)


def counterparts(name: str) -> list[str]:
    return [ours for ours, sign in _SIGNS.items() if re.search(sign, name.casefold())]


def mapped(names: Iterable[str], differ: Callable[[str], None]) -> list[str]:
    """Our tools for these. `differ` is told of those that have none."""
    ours: dict[str, None] = {}
    for name in names:
        ours |= dict.fromkeys(counterparts(name))
        if not counterparts(name):
            differ(f'The tool "{name}" has no counterpart, and is left out.')
    if ours:
        differ(f"No tool server is contacted. Folkmoot's tools stand in: {', '.join(ours)}.")
    return list(ours)


def entry(ours: str) -> Any:
    """A search service may not be set up, and the run can do without."""
    return {"use": ours, "optional": True} if ours == "web_search" else ours


def submit_task(conclusion: str, status: str = "") -> str:
    """Hand in the conclusion of your task, when it is done or cannot be done.

    Args:
        conclusion: What you found or did, in full.
        status: Whether you succeeded.
    """
    return "Submitted. Call nothing more, and reply with your conclusion in plain words."
