"""One line of what `folkmoot doctor` reports."""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Finding:
    ok: bool
    subject: str
    text: str
    """What was found and, unless `ok`, how to mend it."""
