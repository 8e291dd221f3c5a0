"""Compares formulas with `math-verify`, in another process, since one may take for ever."""

import atexit
import json
import re
import subprocess
import sys
import threading
from fractions import Fraction
from functools import lru_cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from folkmoot.core.errors import InputError

SECONDS = 10
"""For one comparison."""
LONGEST = 500
"""Characters of a formula."""
_START_SECONDS = 120
_FORMULA = re.compile(
    r"\\(?!text|math|[,!;$% ])[a-zA-Z]|[\^√π]"
    r"|(?<![a-zA-Z])(?:[a-z] ?[+*=] ?[\da-z(]|\d ?[+*] ?[\d(]"
    r"|\d ?[-+*/] ?[a-z]|[a-z] ?[-/] ?\d)(?![a-zA-Z])"
    r"|\A[(\[]-?\d+, ?-?\d+[)\]]\Z"
)
_WORDS = re.compile(r"(?<![\\a-zA-Z{])[a-zA-Z]{5,}")


def is_formula(text: str) -> bool:
    return len(text) <= LONGEST and bool(_FORMULA.search(text)) and not _WORDS.search(text)


def available() -> bool:
    return find_spec("math_verify") is not None


def require(what: str) -> None:
    if not available():
        raise InputError(
            f'{what} is a formula, and comparing those needs the extra "bench". In Folkmoot\'s '
            'folder, run: pip install ".[bench]"'
        )


def equal(right: str, given: str) -> bool:
    return bool(_asked("equal", right, given))


def value(formula: str) -> Fraction | None:
    found = _asked("value", formula)
    return None if found is None else Fraction(found).limit_denominator(10**12)


class _Worker:
    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._process: subprocess.Popen[str] | None = None
        atexit.register(self._stop)

    def ask(self, request: str) -> Any:
        """None if it took too long, or the worker died of it."""
        with self._lock:
            if self._process is None:
                script = Path(__file__).with_name("symbolic_worker.py")
                pipe, command = subprocess.PIPE, [sys.executable, "-P", str(script)]
                self._process = subprocess.Popen(
                    command, stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL, text=True
                )
                if not self._exchange('["value", "1"]', _START_SECONDS):
                    raise InputError('math-verify does not start. Install the extra "bench" again.')
            return self._exchange(request, SECONDS)

    def _exchange(self, request: str, seconds: float) -> Any:
        process = self._process
        assert process and process.stdin and process.stdout
        timer = threading.Timer(seconds, process.kill)
        timer.daemon = True
        timer.start()
        try:
            print(request, file=process.stdin, flush=True)
            return json.loads(process.stdout.readline())
        except (OSError, ValueError):
            self._stop()
            return None
        finally:
            timer.cancel()

    def _stop(self) -> None:
        if process := self._process:
            self._process = None
            process.kill()
            process.communicate()


_worker = _Worker()


@lru_cache(maxsize=4096)
def _asked(*request: str) -> Any:
    too_long = any(len(each) > LONGEST for each in request)
    return None if too_long or not available() else _worker.ask(json.dumps(request))
