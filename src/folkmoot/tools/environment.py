"""Settings that come from environment variables, and keeping their values out of messages."""

import os
import re
from collections.abc import Iterable
from pathlib import PureWindowsPath

from folkmoot.core.secrets import VARIABLE, redact
from folkmoot.core.tool import ToolError

_LONGEST_MESSAGE = 2000


class NotSetUp(ToolError):
    """A key, address, program or extra is missing. An `optional` entry is then left out."""


def expand(text: str) -> str:
    def value(match: re.Match[str]) -> str:
        if found := os.environ.get(match[1], "").strip():
            return found
        raise NotSetUp(f"The variable {match[1]} is not set. Set it, or put it in a .env file.")

    return VARIABLE.sub(value, text)


def explain(error: BaseException, variables: Iterable[str] = ()) -> str:
    """An exception as a model may read it, and a log may keep it."""
    while isinstance(error, BaseExceptionGroup):
        error = error.exceptions[0]
    text = str(error)
    if isinstance(error, OSError) and isinstance(error.filename, str | os.PathLike):
        # The Windows flavour splits at both kinds of slash.
        text = f"{error.strerror}: {PureWindowsPath(error.filename).name}"
    if not isinstance(error, ToolError):
        text = f"{type(error).__name__}: {text}".removesuffix(": ")
    return redact(text, variables)[:_LONGEST_MESSAGE]
