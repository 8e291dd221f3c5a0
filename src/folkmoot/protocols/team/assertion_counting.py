"""Rewrites a model's tests so that they report what ran, what held and what failed.

A sandbox takes one file, and Monty has no test runner, so the tests carry their own.
"""

import ast
from collections.abc import Iterator
from contextlib import contextmanager

Function = ast.FunctionDef | ast.AsyncFunctionDef

RUNNER = """
_fm_held = []
_fm_failed = []
_fm_reached = set()
def _fm_check(holds, source, counts, mark):
    _fm_reached.add(mark)
    if not holds:
        _fm_failed.append(source)
        raise AssertionError(source)
    _fm_held.extend([1] * counts)
def _fm_equal(left, right, source, counts, mark):
    holds = left == right
    if not holds:
        source = source + "  # " + repr(left)[:200] + " != " + repr(right)[:200]
    _fm_check(holds, source, counts, mark)
def _fm_equals_anything(value, depth):
    if value is None or type(value) in (bool, int, float, str, bytes):
        return False
    for one, other in ((-7919, 104729), (-79.19, 1047.29), ("fm", "runner"), ([-79], [10, 47])):
        try:
            if value == one and value == other:
                return True
        except Exception:
            pass
    if depth and isinstance(value, (list, tuple, dict)):
        items = value.values() if isinstance(value, dict) else value
        for _, item in zip(range(20), items):
            if _fm_equals_anything(item, depth - 1):
                return True
    return False
def _fm_compared(value, source):
    if _fm_equals_anything(value, 3):
        _fm_check(False, source + "  # == -7919 == 104729: it equals anything", 0, -1)
    return value
def _fm_raised(error, name):
    if not (isinstance(error, AssertionError) and str(error) in _fm_failed):
        _fm_failed.append(name + ": " + repr(error))
def _fm_run(test, name, mark):
    if mark in _fm_reached:
        return
    try:
        if test() is False:
            _fm_failed.append(name + "() is False")
    except AssertionError as error:
        if not _fm_failed:
            _fm_raised(error, name)
"""
_NOTING = "try:\n    pass\nexcept {} as _fm_error:\n    _fm_raised(_fm_error, {!r})\n    raise"
_SET_UP = ("setUpClass", "setUp", "asyncSetUp")
_TEAR_DOWN = ("asyncTearDown", "tearDown")
_BROAD = ("Exception", "BaseException")


def is_test(node: ast.AST) -> bool:
    return isinstance(node, Function) and node.name.startswith("test")


def holds_tests(node: ast.AST) -> bool:
    return isinstance(node, ast.ClassDef) and any(map(is_test, node.body))


def is_assertion(node: ast.AST) -> bool:
    """An `assert` statement, or a call of one of unittest's assertions."""
    if isinstance(node, ast.Call):
        return ast.unparse(node.func).startswith("self.assert")
    return isinstance(node, ast.Assert)


def counted(checks: ast.Module) -> tuple[str, dict[int, str]]:
    """The tests' source with the calls that run them, and what must be reached, by its mark."""
    counting = _Counting()
    source = ast.unparse(ast.fix_missing_locations(counting.visit(checks)))
    return "\n".join([source, *_calls(checks, counting.tests)]), counting.owed


def _calls(checks: ast.Module, marks: dict[ast.AST, int]) -> Iterator[str]:
    for node in checks.body:
        members = node.body if isinstance(node, ast.ClassDef) else [node]
        defined = {each.name: each for each in members if isinstance(each, Function)}
        for name, test in defined.items():
            if not is_test(test):
                continue
            steps, owner, lines = [test], "", []
            if isinstance(node, ast.ClassDef):
                steps = [defined[n] for n in (*_SET_UP, name, *_TEAR_DOWN) if n in defined]
                owner, lines = "case.", [f"case = {node.name}()"]
            waits = any(isinstance(step, ast.AsyncFunctionDef) for step in steps)
            for step in steps:
                call = f"{owner}{step.name}()"
                if isinstance(step, ast.AsyncFunctionDef):
                    call = f"await {call}"
                lines.append(f"outcome = {call}" if step is test else call)
            define = "async def" if waits else "def"
            yield f"{define} _fm_test():\n    {'; '.join(lines)}; return outcome"
            if waits:
                yield "import asyncio as _fm_asyncio"
            start = "lambda: _fm_asyncio.run(_fm_test())" if waits else "_fm_test"
            yield f"_fm_run({start}, {name!r}, {marks[test]})"


def _mentions_a_name(*nodes: ast.AST) -> bool:
    """`assert True` and `assert 1 == 1` say nothing about the code."""
    return any(isinstance(inner, ast.Name) for node in nodes for inner in ast.walk(node))


def _compared(value: ast.expr, source: str) -> ast.expr:
    if isinstance(value, ast.Constant | ast.Starred) or "ANY" in source:
        return value
    return ast.Call(ast.Name("_fm_compared", ast.Load()), [value, ast.Constant(source)], [])


def _noting(body: list[ast.stmt], kind: str, name: str) -> ast.stmt:
    """A failure is noted as it is raised, so whatever swallows it later cannot hide it."""
    block = ast.parse(_NOTING.format(kind, name)).body[0]
    assert isinstance(block, ast.Try)
    block.body = body
    return block


class _Counting(ast.NodeTransformer):
    """Gives a mark to each test, and to each assertion that a sound run must come to."""

    def __init__(self) -> None:
        self.owed: dict[int, str] = {}
        self.tests: dict[ast.AST, int] = {}
        self._shared: int | None = None
        """The mark of the assertions here, if they have none of their own. -1 is never owed."""
        self._marks = 0

    def visit_FunctionDef(self, node: Function) -> ast.AST:
        if not is_test(node):
            # Which of its assertions a helper comes to may depend on the values that it is given.
            given = [each for each in node.args.args if each.arg not in ("self", "cls")]
            return self._any_of(node) if given else self.generic_visit(node)
        with self._sharing(None):
            self.tests[node] = mark = self._mark(f"{node.name}()")
            self.generic_visit(node)
        # Calling a generator runs none of it, so its mark is not reached.
        begun = ast.parse(f"_fm_reached.add({mark})").body
        node.body = [*begun, _noting(node.body, "BaseException", node.name)]
        return node

    def visit_AsyncFunctionDef(self, node: ast.AsyncFunctionDef) -> ast.AST:
        return self.visit_FunctionDef(node)

    def visit_If(self, node: ast.If) -> ast.AST:
        return self._any_of(node) if node.orelse else self.generic_visit(node)

    def visit_Try(self, node: ast.Try) -> ast.AST:
        """Code that is expected to raise one kind of error need not get to its end."""
        kinds = [ast.unparse(each.type) if each.type else _BROAD[0] for each in node.handlers]
        expected = kinds and not {*kinds} & {*_BROAD, "AssertionError"}
        with self._sharing(-1 if expected else self._shared):
            return self.generic_visit(node)

    def visit_ExceptHandler(self, node: ast.ExceptHandler) -> ast.AST:
        with self._sharing(-1):
            return self.generic_visit(node)

    def visit_With(self, node: ast.With) -> ast.AST | list[ast.stmt]:
        if not is_assertion(call := node.items[0].context_expr):
            return self.generic_visit(node)
        held = self._held(ast.unparse(call), counts=True)
        with self._sharing(-1):
            self.generic_visit(node)
        return [node, *held]

    def visit_Compare(self, node: ast.Compare) -> ast.AST:
        source = ast.unparse(node)
        self.generic_visit(node)
        if not all(isinstance(op, ast.Is | ast.IsNot) for op in node.ops):
            node.left = _compared(node.left, source)
            node.comparators = [_compared(each, source) for each in node.comparators]
        return node

    def visit_Expr(self, node: ast.Expr) -> ast.AST | list[ast.stmt]:
        """unittest's own assertions raise if they fail, so one that returns has held."""
        if not (isinstance(call := node.value, ast.Call) and is_assertion(call)):
            return self.generic_visit(node)
        source = ast.unparse(node)
        held = self._held(source, counts=_mentions_a_name(*call.args))
        self.generic_visit(node)
        call.args = [_compared(each, source) for each in call.args]
        return [_noting([node], "AssertionError", source), *held]

    def visit_Assert(self, node: ast.Assert) -> ast.AST:
        source, test = ast.unparse(node), node.test
        if isinstance(test, ast.Tuple) and test.elts:
            # `assert (claim, "message")` would always hold.
            test = test.elts[0]
        counts = _mentions_a_name(test)
        name, values = "_fm_check", [test := self.visit(test)]
        if isinstance(test, ast.Compare) and [type(op) for op in test.ops] == [ast.Eq]:
            name, values = "_fm_equal", [test.left, *test.comparators]
        mark = self._mark(source) if counts else -1
        values += [ast.Constant(source), ast.Constant(int(counts)), ast.Constant(mark)]
        return ast.Expr(ast.Call(ast.Name(name, ast.Load()), values, []))

    def _any_of(self, node: ast.AST) -> ast.AST:
        """It is enough to come to one of the assertions within."""
        self._marks += 1
        with self._sharing(self._marks if self._shared is None else self._shared):
            return self.generic_visit(node)

    def _held(self, source: str, *, counts: bool) -> list[ast.stmt]:
        mark = self._mark(source) if counts else -1
        return ast.parse(f"_fm_check(True, '', {int(counts)}, {mark})").body

    def _mark(self, source: str) -> int:
        self._marks += 1
        mark = self._marks if self._shared is None else self._shared
        if mark >= 0:
            self.owed.setdefault(mark, source)
        return mark

    @contextmanager
    def _sharing(self, mark: int | None) -> Iterator[None]:
        before, self._shared = self._shared, mark
        yield
        self._shared = before
