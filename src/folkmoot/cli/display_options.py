"""The flags that say how a command runs a conversation and prints it."""

import sys
from collections.abc import Sequence
from contextlib import AbstractContextManager, redirect_stdout
from dataclasses import dataclass, field
from pathlib import Path

from folkmoot.cli.screen import Screen
from folkmoot.store.urls import shown


@dataclass(frozen=True, slots=True)
class DisplayOptions:
    json: bool = False
    stream: bool = True
    verbose: bool = False
    max_turns: int | None = None
    out: Path | None = None
    store: str | None = field(default=None, repr=False)
    cache: bool = False
    expect: Sequence[str] = ()
    memo: bool = False
    """Whether `out` gets a memo, whatever the protocol."""
    output: Screen = field(default_factory=lambda: Screen(sys.stdout))
    errors: Screen = field(default_factory=lambda: Screen(sys.stderr))

    @property
    def notices(self) -> Screen:
        """Where words for the user go."""
        return self.errors if self.json else self.output

    @property
    def store_flag(self) -> list[str]:
        return ["--store", shown(self.store)] if self.store else []

    @property
    def kept_flags(self) -> list[str]:
        out = ["--out", str(self.out)] if self.out else []
        switches = {"--cache": self.cache, "--json": self.json}
        gates = [word for item in self.expect for word in ("--expect", item)]
        return [*self.store_flag, *out, *gates, *(flag for flag, on in switches.items() if on)]

    def guarding_output(self) -> AbstractContextManager[object]:
        """What a scenario's own Python prints must not land among the JSON."""
        return redirect_stdout(sys.stderr if self.json else sys.stdout)
