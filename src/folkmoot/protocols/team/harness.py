"""Joins a model's code and tests into one program that counts the assertions that held.

A sandbox takes one file, and Monty has no test runner. The code is only parsed here, never run.
"""

import ast
import re
import sys
import textwrap
import warnings
from collections.abc import Iterator
from typing import Any, Literal

SOLUTION, TESTS = "solution.py", "test_solution.py"
_MODULES = ("solution", "main", "tmp.main")
"""What tests may call the module that they test."""
_FENCED = re.compile(
    r"^([ \t]*+)[^`\n]*+```+[ \t]*+(\w*+)[^`\n]*+\n(.*?)(?:^\1 ?```|\Z)", re.M | re.S
)
_DEFINES = re.compile(r"^(?:(?:async )?def \w+\(|class \w+[(:])", re.M)
_ASSERTS = re.compile(r"^\s*(?:assert\b|def test|class Test)|\.assert[A-Z]", re.M)
_Definition = ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef

_PRELUDE = """
_fm_held = []
_fm_failed = []
def _fm_check(holds, source, counts):
    if not holds:
        _fm_failed.append(source)
        raise AssertionError(source)
    _fm_held.extend([1] * counts)
def _fm_equal(left, right, source, counts):
    holds = left == right
    if not holds:
        source = source + "  # " + repr(left)[:200] + " != " + repr(right)[:200]
    _fm_check(holds, source, counts)
def _fm_run(test):
    before = len(_fm_failed)
    try:
        test()
    except AssertionError as error:
        if len(_fm_failed) == before:
            _fm_failed.append("AssertionError: " + str(error))
"""
# The verdict is the last line's value, so nothing that the program prints can pass for it.
_VERDICT = "[len(_fm_held), [line[:500] for line in _fm_failed[:10]]]"


def code_in(text: str) -> str:
    """The blocks of an answer that define something, without its examples of use."""
    blocks = _blocks(text, _DEFINES)
    return "\n\n".join([block for block in blocks if _DEFINES.search(block)] or blocks[:1])


def tests_in(text: str) -> str:
    return "\n\n".join(block for block in _blocks(text, _ASSERTS) if _ASSERTS.search(block))


def fenced(text: str) -> list[tuple[str, str]]:
    """The language and the body of each block."""
    return [(language, body) for _, language, body in _FENCED.findall(text) if body.strip()]


def _blocks(text: str, sign: re.Pattern[str]) -> list[str]:
    if "```" not in text:
        return [text.strip()] if sign.search(text) else []
    return [
        textwrap.dedent(body).strip("\n")
        for language, body in fenced(text)
        if language.lower() in ("", "py", "python", "python3")
    ]


def test_file(code: str, tests: str) -> str:
    """The tests as they are run, in a form that works beside the solution's file."""
    solution, checks = _parsed(code), _parsed(tests)
    if isinstance(solution, str) or isinstance(checks, str):
        return tests
    return f"from {_MODULES[0]} import *\n\n{ast.unparse(_prepared(checks, _defined(solution)))}"


async def run_tests(
    code: str, tests: str, sandbox: Literal["auto", "monty", "bubblewrap"], seconds: float = 10
) -> dict[str, Any]:
    """A `status`, how many assertions `held`, and the `detail` of what went wrong."""
    from folkmoot.tools.sandbox import run_python

    if isinstance(solution := _parsed(code), str):
        return {"status": "failed", "detail": f"{SOLUTION}: {solution}"}
    if isinstance(checks := _parsed(tests), str):
        return {"status": "broken_tests", "detail": f"{TESTS}: {checks}"}
    names = _defined(solution)
    checks = _prepared(checks, names)
    if not any(isinstance(node, ast.Name) and node.id in names for node in ast.walk(checks)):
        return {"status": "unchecked"}
    outcome = await run_python(_program(solution, checks), sandbox=sandbox, seconds=seconds)
    if outcome.status != "ok":
        ending = "failed" if outcome.status == "error" else outcome.status
        return {"status": ending, "detail": outcome.error}
    try:
        held, failed = ast.literal_eval(outcome.value or "")
    except (ValueError, SyntaxError, TypeError):
        # The program left before its last line.
        return {"status": "unchecked"}
    status = "failed" if failed else "passed" if held else "unchecked"
    return {"status": status, "held": held, "detail": "\n".join(failed)}


def _parsed(source: str) -> ast.Module | str:
    """The tree, or what is wrong with the source."""
    try:
        with warnings.catch_warnings(action="ignore"):
            tree = ast.parse(source)
        # A tree may parse and still be too deep to go through.
        ast.unparse(tree)
    except (SyntaxError, ValueError, RecursionError, MemoryError) as error:
        return f"{type(error).__name__}: {error}".replace("<unknown>, ", "")
    return tree


def _defined(tree: ast.Module) -> set[str]:
    names = {node.name for node in tree.body if isinstance(node, _Definition)}
    for node in tree.body:
        if isinstance(node, ast.Assign | ast.AnnAssign):
            targets = node.targets if isinstance(node, ast.Assign) else [node.target]
            names |= {target.id for target in targets if isinstance(target, ast.Name)}
    return names


def _is_main(node: ast.stmt) -> bool:
    return isinstance(node, ast.If) and ast.unparse(node.test) == "__name__ == '__main__'"


def _is_test(node: ast.stmt) -> bool:
    return isinstance(node, ast.FunctionDef) and node.name.startswith("test")


def _prepared(checks: ast.Module, names: set[str]) -> ast.Module:
    """Models often paste a copy of the code among its tests, which would then test the copy."""
    body: list[ast.stmt] = []
    for node in checks.body:
        if isinstance(node, ast.If) and _is_main(node):
            body += [inner for inner in node.body if _asserts(inner)]
        elif _is_test(node) or not (isinstance(node, _Definition) and node.name in names):
            body.append(node)
    tree: ast.Module = _Unimporting(names).visit(ast.Module(body, []))
    tree.body = [node for node in tree.body if not isinstance(node, ast.Pass)]
    return ast.fix_missing_locations(tree)


def _asserts(node: ast.AST) -> bool:
    return any(isinstance(inner, ast.Assert) for inner in ast.walk(node))


def _program(solution: ast.Module, checks: ast.Module) -> str:
    future = [
        n for n in solution.body if isinstance(n, ast.ImportFrom) and n.module == "__future__"
    ]
    code = [node for node in solution.body if not _is_main(node) and node not in future]
    called = {ast.unparse(node.func) for node in ast.walk(checks) if isinstance(node, ast.Call)}
    calls = [f"_fm_run({test})" for test in _tests(checks) if test not in called]
    counted = ast.fix_missing_locations(_Counting().visit(checks))
    parts = [*map(ast.unparse, future), _PRELUDE, *map(ast.unparse, [*code, counted])]
    return "\n".join([*parts, *calls, _VERDICT])


def _tests(checks: ast.Module) -> Iterator[str]:
    for node in checks.body:
        if isinstance(node, ast.FunctionDef) and _is_test(node):
            yield node.name
        elif isinstance(node, ast.AsyncFunctionDef) and node.name.startswith("test"):
            yield f"lambda: __import__('asyncio').run({node.name}())"
        elif isinstance(node, ast.ClassDef) and _holds_tests(node):
            methods = [each.name for each in node.body if isinstance(each, ast.FunctionDef)]
            prepare = "case.setUp()" if "setUp" in methods else "None"
            for name in (name for name in methods if name.startswith("test")):
                yield f"lambda case={node.name}(): [{prepare}, case.{name}()]"


def _holds_tests(node: ast.ClassDef) -> bool:
    return node.name.startswith("Test") or any("TestCase" in ast.unparse(b) for b in node.bases)


class _Unimporting(ast.NodeTransformer):
    """The solution is in the same program, whatever module the tests think that it is in."""

    def __init__(self, names: set[str]) -> None:
        self._names, self._modules = names, set(_MODULES) - names

    def visit_Import(self, node: ast.Import) -> ast.AST:
        self._modules |= {e.asname for e in node.names if e.name in _MODULES and e.asname}
        node.names = [each for each in node.names if each.name not in _MODULES]
        return node if node.names else ast.Pass()

    def visit_ImportFrom(self, node: ast.ImportFrom) -> ast.AST | list[ast.stmt]:
        module = node.module or ""
        if whole := [each for each in node.names if f"{module}.{each.name}" in _MODULES]:
            self._modules |= {each.asname or each.name for each in whole}
            return ast.Pass()
        foreign = module.partition(".")[0] not in sys.stdlib_module_names
        own = foreign and any(each.name in self._names for each in node.names)
        if module not in (*_MODULES, "__future__") and not own:
            return node
        aliases = [f"{each.asname} = {each.name}" for each in node.names if each.asname]
        return ast.parse("\n".join(aliases) or "pass").body

    def visit_Expr(self, node: ast.Expr) -> ast.AST:
        return ast.Pass() if ast.unparse(node).startswith("sys.path.") else self.generic_visit(node)

    def visit_Name(self, node: ast.Name) -> ast.AST:
        reads_file = node.id == "__file__" and isinstance(node.ctx, ast.Load)
        return ast.Constant(TESTS) if reads_file else node

    def visit_Attribute(self, node: ast.Attribute) -> ast.AST:
        if ast.unparse(node.value) in self._modules:
            return ast.Name(node.attr, node.ctx)
        return self.generic_visit(node)


class _Counting(ast.NodeTransformer):
    """A failure is noted before it is raised, so a test that swallows it still fails."""

    def visit_Expr(self, node: ast.Expr) -> list[ast.stmt]:
        """unittest's own assertions raise if they fail, so one that returns has held."""
        call = node.value
        if not (isinstance(call, ast.Call) and ast.unparse(call.func).startswith("self.assert")):
            return [node]
        counts = any(isinstance(n, ast.Name) for given in call.args for n in ast.walk(given))
        return [node, *ast.parse(f"_fm_check(True, '', {int(counts)})").body]

    def visit_Assert(self, node: ast.Assert) -> ast.AST:
        test = node.test
        # `assert True` and `assert 1 == 1` say nothing about the code.
        counts = any(isinstance(inner, ast.Name) for inner in ast.walk(test))
        name, values = "_fm_check", [test]
        if isinstance(test, ast.Compare) and [type(op) for op in test.ops] == [ast.Eq]:
            name, values = "_fm_equal", [test.left, *test.comparators]
        values += [ast.Constant(ast.unparse(node)), ast.Constant(int(counts))]
        return ast.Expr(ast.Call(ast.Name(name, ast.Load()), values, []))
