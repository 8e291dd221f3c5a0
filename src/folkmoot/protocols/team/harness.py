"""Joins a model's code and tests into one program that counts the assertions that held.

The code is only parsed here, and runs in the sandbox.
"""

import ast
import hashlib
import re
import sys
import textwrap
import warnings
from typing import Any, Literal

from folkmoot.protocols.team.assertion_counting import (
    RUNNER,
    Function,
    counted,
    holds_tests,
    is_assertion,
    is_test,
)
from folkmoot.text.code_blocks import code_blocks

SOLUTION, TESTS = "solution.py", "test_solution.py"
_MODULES = ("solution", "main", "tmp.main")
"""What tests may call the module that they test."""
_DEFINES = re.compile(r"^(?:(?:async )?def \w+\(|class \w+[(:])", re.M)
_ASSERTS = re.compile(r"^\s*(?:assert\b|(?:async )?def test|class Test)|\.assert[A-Z]", re.M)
_Definition = ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef

# The verdict is the last line's value, so nothing that the program prints can pass for it.
_VERDICT = "[{!r}, len(_fm_held), [line[:500] for line in _fm_failed[:10]], sorted(_fm_reached)]"


def code_in(text: str) -> str:
    """The blocks of an answer that define something, without its examples of use."""
    blocks = _blocks(text, _DEFINES)
    return "\n\n".join([block for block in blocks if _DEFINES.search(block)] or blocks[:1])


def tests_in(text: str) -> str:
    return "\n\n".join(block for block in _blocks(text, _ASSERTS) if _ASSERTS.search(block))


def _blocks(text: str, sign: re.Pattern[str]) -> list[str]:
    if not (blocks := code_blocks(text)):
        return [text.strip()] if sign.search(text) else []
    python = (block.code for block in blocks if block.may_be_python and block.code.strip())
    return [textwrap.dedent(code).strip("\n") for code in python]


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
    source, owed = counted(checks)
    # Code cannot hold its own digest, so a report that it wrote out beforehand will not match.
    seal = hashlib.sha256(code.encode(errors="replace")).hexdigest()[:16]
    program = "\n".join([_program(solution), RUNNER, source, _VERDICT.format(seal)])
    outcome = await run_python(program, sandbox=sandbox, seconds=seconds, characters=100_000)
    if outcome.status != "ok":
        ending = "failed" if outcome.status == "error" else outcome.status
        return {"status": ending, "detail": outcome.error}
    try:
        sealed, held, failed, reached = ast.literal_eval(outcome.value or "")
    except (ValueError, SyntaxError, TypeError):
        # The program left before its last line.
        return {"status": "unchecked"}
    if sealed != seal or "_fm_" in code:
        return {"status": "unchecked"}
    missed = [owed[mark][:500] for mark in sorted(owed.keys() - set(reached))[:10]]
    status = "failed" if failed else "passed" if held and not missed else "unchecked"
    return {"status": status, "held": held, "detail": "\n".join(failed or missed)}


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


def _prepared(checks: ast.Module, names: set[str]) -> ast.Module:
    """Models often paste a copy of the code among its tests, which would then test the copy."""
    body: list[ast.stmt] = []
    helpers = {node.name for node in checks.body if isinstance(node, Function) and _helps(node)}
    for node in checks.body:
        if isinstance(node, ast.If) and _is_main(node):
            # What merely starts the tests is left out, since they are all run in any case.
            needed = [at for at, each in enumerate(node.body, 1) if _checks(each, helpers)]
            body += node.body[: max(needed, default=0)]
        elif not _is_copy(node, names):
            body.append(node)
    tree: ast.Module = _Unimporting(names).visit(ast.Module(body, []))
    tree.body = [node for node in tree.body if not isinstance(node, ast.Pass)]
    return ast.fix_missing_locations(tree)


def _helps(function: Function) -> bool:
    """Whether it checks something, and runs only if the tests call it themselves."""
    return bool(function.args.args) if is_test(function) else _checks(function, set())


def _checks(node: ast.AST, helpers: set[str]) -> bool:
    return any(
        is_assertion(inner)
        or is_test(inner)
        or (isinstance(inner, ast.Call) and ast.unparse(inner.func) in helpers)
        for inner in ast.walk(node)
    )


def _is_copy(node: ast.stmt, names: set[str]) -> bool:
    if isinstance(node, ast.Assign) and isinstance(node.value, ast.Lambda):
        return ast.unparse(node.targets[0]) in names
    if not isinstance(node, _Definition) or is_test(node) or holds_tests(node):
        return False
    return node.name in names and not (node.name == "main" and _checks(node, set()))


def _program(solution: ast.Module) -> str:
    return "\n".join(ast.unparse(node) for node in solution.body if not _is_main(node))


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
            # `from operator import add` would test the library.
            node.names = [e for e in node.names if (e.asname or e.name) not in self._names]
            return node if node.names else ast.Pass()
        aliases = [f"{each.asname} = {each.name}" for each in node.names if each.asname]
        return ast.parse("\n".join(aliases) or "pass").body

    def visit_Expr(self, node: ast.Expr) -> ast.AST:
        needless = ast.unparse(node).startswith(("sys.path.", "unittest.main("))
        return ast.Pass() if needless else self.generic_visit(node)

    def visit_Name(self, node: ast.Name) -> ast.AST:
        reads_file = node.id == "__file__" and isinstance(node.ctx, ast.Load)
        return ast.Constant(TESTS) if reads_file else node

    def visit_Attribute(self, node: ast.Attribute) -> ast.AST:
        if ast.unparse(node.value) in self._modules:
            return ast.Name(node.attr, node.ctx)
        return self.generic_visit(node)
