"""Puts an exception from the user's code into one line, with no key in it."""

import traceback
from pathlib import Path

from folkmoot.core.codec import valid_text
from folkmoot.core.secrets import redact


def describe(error: BaseException) -> str:
    frames = traceback.extract_tb(error.__traceback__)
    package = str(Path(__file__).parent.parent)
    theirs = [frame for frame in frames if not frame.filename.startswith(package)]
    place = f" ({Path(theirs[-1].filename).name}:{theirs[-1].lineno})" if theirs else ""
    return valid_text(f"{type(error).__name__}: {redact(str(error)):.500}{place}")
