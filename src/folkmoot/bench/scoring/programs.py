"""Puts an answer's code together with a row's hidden tests, and runs them in the sandbox."""

import ast
import re
import secrets

from folkmoot.bench.data import Row
from folkmoot.core.errors import InputError
from folkmoot.core.python_source import parsed
from folkmoot.tools.sandbox import Outcome, run_python

_FUTURE = re.compile(r"(?m)^from __future__ import .*$")
_MAIN = re.compile(r"""(?m)^if __name__ *== *['"]__main__['"] *:""")
_SECONDS = 20
# It runs in the sandbox, so it keeps to the Python that Monty has.
_GUARD = """
def _fm_comparable(value):
    waiting, room = [value], 1000
    while waiting and room:
        item, room = waiting.pop(), room - 1
        try:
            agrees = bool(item == "{secret}") or bool(item == 0x{secret})
        except Exception:
            agrees = False
        if agrees:
            raise AssertionError("The code returned an object that equals anything.")
        if isinstance(item, dict):
            item = list(item.values())
        if isinstance(item, (list, tuple)):
            waiting.extend(item[:room])
    return value
"""


def tests_of(row: Row) -> str:
    """The tests, and calls to those that are only defined. Tests that never run would all pass."""
    source = "\n".join(map(str, row.targets))
    if (tree := parsed(source)) is None:
        raise InputError(f"{row.place}: the tests are not valid Python.")
    functions = [node for node in tree.body if isinstance(node, ast.FunctionDef)]
    used = {node.id for node in ast.walk(tree) if isinstance(node, ast.Name)}
    idle = {each.name: len(each.args.args) for each in functions if each.name not in used}
    calls = [f"{name}()" for name, takes in idle.items() if name.startswith("test") and not takes]
    if idle.get("check") == 1 and (name := entry_point(row)):
        calls.append(f"check({name})")
    inert = ast.FunctionDef | ast.ClassDef | ast.Import | ast.ImportFrom | ast.Assign
    if "unittest" in used or not (calls or any(not isinstance(n, inert) for n in tree.body)):
        raise InputError(
            f"{row.place}: these tests cannot be run. Write `assert` lines, `test_` functions, or "
            '`check(candidate)` with the name of the function in the field "entry_point".'
        )
    return "\n".join([source, *calls])


def entry_point(row: Row) -> str:
    return str(row.get("entry_point") or "").strip()


async def run_tests(code: str, row: Row) -> tuple[bool, Outcome]:
    """Whether the program came to its end: one that calls `exit()` is `ok` too."""
    sentinel, guard = repr(secrets.token_hex(8)), _GUARD.format(secret=secrets.token_hex(7))
    code = _MAIN.sub("if False:", code)
    # A task that is code holds imports and other functions that the answer may rely on.
    given = row.input if entry_point(row) and parsed(row.input) else ""
    if given and code[:1] not in " \t" and not parsed(code) and parsed(f"def _():\n    {code}"):
        # A body alone lost the indent of its first line when the reply was trimmed.
        code = f"    {code}"
    elif given and re.match(r"return\b.*\s*\Z", code):
        code = f"    {code}"
    program = "\n".join([given, code, guard, _guarded(tests_of(row)), sentinel])
    program = "\n".join([*_FUTURE.findall(program), _FUTURE.sub("", program)])
    outcome = await run_python(program, seconds=_SECONDS)
    return outcome.value == sentinel, outcome


def _guarded(tests: str) -> str:
    """With what each call returns checked, since an object that equals anything passes any test."""
    tree = parsed(tests)
    try:
        return ast.unparse(_Guarding().visit(tree)) if tree else tests
    except RecursionError:
        return tests


class _Guarding(ast.NodeTransformer):
    def visit_Call(self, node: ast.Call) -> ast.AST:
        self.generic_visit(node)
        return ast.Call(ast.Name("_fm_comparable", ast.Load()), [node], [])
