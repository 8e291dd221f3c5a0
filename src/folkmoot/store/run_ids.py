"""Which run ids may be shortened: those that Folkmoot made, and never a name that a user chose."""

import re

_RANDOM = re.compile(r"[0-9a-f]{12}")
_BENCH = re.compile(r"b[0-9a-f]{6}-.+-\d+-\d+(-[0-9a-f]{6})?")


def abbreviates(prefix: str, run: str) -> bool:
    """Whether `run` has the form of Folkmoot's ids, and `prefix` is its start and no whole id."""
    # A bench's repeat 1 is the start of its repeat 12.
    made = _RANDOM.fullmatch(run) or (_BENCH.fullmatch(run) and not _BENCH.fullmatch(prefix))
    return bool(prefix and made) and run.startswith(prefix)
