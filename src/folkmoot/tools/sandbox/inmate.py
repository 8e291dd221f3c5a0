"""The first thing to run inside bubblewrap. It is passed in as text, and imports nothing of ours.

It reads a job from standard input, and writes its report to what was standard error.
"""

import ast
import json
import linecache
import os
import site
import sys
import traceback
from types import ModuleType
from typing import Any

_FILE = "main.py"


def _confine(job: dict[str, Any]) -> None:
    if sys.platform == "linux":
        import resource

        for limit, most in (
            (resource.RLIMIT_AS, job["megabytes"] << 20),
            (resource.RLIMIT_CPU, int(job["seconds"]) + 5),
            (resource.RLIMIT_NPROC, 64),
            (resource.RLIMIT_NOFILE, 64),
            (resource.RLIMIT_CORE, 0),
        ):
            ceiling = resource.getrlimit(limit)[1]
            lowest = most if ceiling == resource.RLIM_INFINITY else min(most, ceiling)
            resource.setrlimit(limit, (lowest, lowest))
    os.environ.clear()


def _execute(code: str, scope: dict[str, Any]) -> str | None:
    linecache.cache[_FILE] = (len(code), None, code.splitlines(keepends=True), _FILE)
    tree = ast.parse(code, _FILE)
    last = tree.body.pop() if tree.body and isinstance(tree.body[-1], ast.Expr) else None
    exec(compile(tree, _FILE, "exec"), scope)
    if not isinstance(last, ast.Expr):
        return None
    value = eval(compile(ast.Expression(last.value), _FILE, "eval"), scope)
    return None if value is None else repr(value)


def _trace(error: BaseException) -> str:
    """Only the program's own frames: the others would name folders of the host."""
    frames = [each for each in traceback.extract_tb(error.__traceback__) if each.filename == _FILE]
    heading = ["Traceback (most recent call last):\n"] if frames else []
    lines = [*heading, *traceback.format_list(frames), *traceback.format_exception_only(error)]
    return "".join(lines).replace(os.path.dirname(os.__file__), "<stdlib>").strip()  # noqa: PTH120


def main() -> None:
    job = json.load(sys.stdin)
    channel = os.fdopen(os.dup(2), "w")
    os.dup2(1, 2)
    _confine(job)
    site.setquit()
    sys.argv[:] = [_FILE]
    program = sys.modules["__main__"] = ModuleType("__main__")
    status, value, trace = "ok", None, ""
    # Set aside, so that there is room to report that memory ran out.
    reserve = bytes(2 << 20)
    try:
        value = _execute(job["code"], vars(program))
    except MemoryError:
        del reserve
        status = "memory"
    except BaseException as error:
        if not (isinstance(error, SystemExit) and not error.code):
            status = "unsupported" if isinstance(error, ImportError) else "error"
            trace = _trace(error)
    most = job["characters"]
    channel.write(json.dumps([status, value and value[:most], trace[-most:]]))
    channel.flush()
    # Threads that the program left behind must not keep it alive.
    os._exit(0)


if __name__ == "__main__":
    main()
