"""Tests that did not run have not passed."""

import pytest

from folkmoot.protocols.team import harness
from folkmoot.tools.sandbox import bubblewrap

RIGHT, WRONG = "def add(a, b):\n    return a + b", "def add(a, b):\n    return a * b"
EASY = "def test_easy():\n    assert add(2, 2) == 4\n"
HARD = "assert add(2, 3) == 5"
TEST = f"def test_hard():\n    {HARD}\n"
MAIN = "if __name__ == '__main__':\n    main()"
CASE = "import unittest\nclass It(unittest.{}):\n  {}def test_a(self):\n    {}"
EQUAL = "self.assertEqual(add(2, 3), 5)"
SANDBOXES = ["monty", *["bubblewrap"] * (not bubblewrap.obstacle())]

RUN = {
    "called from main": f"{TEST}def main():\n    test_hard()\n{MAIN}",
    "called from a main that never runs": f"{TEST}def main():\n    test_hard()",
    "asserted in main": f"def main():\n    {HARD}\n{MAIN}",
    "asserted under the guard": "if __name__ == '__main__':\n    n = add(2, 3)\n    assert n == 5",
    "async function": f"async {TEST}",
    "async method": f"class TestIt:\n  async def test_a(self):\n    {HARD}",
    "method of any class": f"class Checks:\n  def test_a(self):\n    {HARD}",
    "given its values": f"def test_it(n):\n    assert add(2, 3) == n\n{MAIN[:-6]}test_it(5)",
    "raised and swallowed": "def test_it():\n  if add(2, 3) != 5:\n    raise ValueError()\n"
    "try:\n  test_it()\nexcept ValueError:\n  print('All tests passed')",
    "returned": "def test_it():\n    return add(2, 3) == 5",
    "tuple": "assert (add(2, 3) == 5, 'sum')",
    "library's": f"from operator import add\n{TEST}",
    "lambda copy": f"add = lambda a, b: a + b\n{TEST}",
    "either branch": f"if add(0, 0):\n    assert add(0, 0) > 0\nelse:\n    {HARD}",
    "expected error": f"try:\n  assert add(1, None)\nexcept TypeError:\n  pass\n{TEST}",
    "helper": "def close(a, b):\n    assert abs(a - b) < 1\nclose(add(2, 3), 5)",
}
UNITTEST = {
    "plain": CASE.format("TestCase", "", EQUAL) + "\nunittest.main()",
    "async": CASE.format("IsolatedAsyncioTestCase", "async ", EQUAL),
    "raises": CASE.format("TestCase", "", "with self.assertRaises(TypeError):\n      add('a', 3)"),
}
NOT_RUN = {
    "generator": f"{TEST}    yield",
    "yields checks": "def check(n):\n  assert add(2, 3) == n\ndef test_it():\n  yield check, 5",
    "async generator": f"async {TEST}    yield",
    "returns early": f"def test_it():\n    return\n    {HARD}",
    "exits early": f"def test_it():\n    print('[9, []]')\n    raise SystemExit(0)\n    {HARD}",
    "never collected": TEST.replace("test_hard", "check_hard"),
    "never given the code": "def check(candidate):\n    assert candidate(2, 3) == 5",
    "nested": f"def suite():\n  def test_it():\n    {HARD}",
    "shadowed": f"{TEST}def test_hard():\n    pass",
    "empty loop": f"for _ in []:\n    {HARD}",
    "dead branch": f"if False:\n    {HARD}",
    "error swallowed": "try:\n    assert add(2, None) == 5\nexcept Exception:\n    pass",
    "decorated away": f"def skip(test):\n    return lambda: None\n@skip\n{TEST}",
    "skipped": CASE.format("TestCase", "@unittest.skip('later')\n  ", EQUAL),
    "skips itself": CASE.format("TestCase", "", f"self.skipTest('later')\n    {EQUAL}"),
}


async def status(code, tests, sandbox=SANDBOXES[-1]):
    return (await harness.run_tests(code, tests, sandbox))["status"]


@pytest.mark.parametrize("sandbox", SANDBOXES)
@pytest.mark.parametrize("tests", RUN.values(), ids=RUN)
async def test_a_test_is_run_however_it_is_written(tests, sandbox):
    assert await status(WRONG, EASY + tests, sandbox) == "failed"
    assert await status(RIGHT, EASY + tests, sandbox) == "passed"


@pytest.mark.parametrize("tests", UNITTEST.values(), ids=UNITTEST)
async def test_unittest_cases_are_run_where_the_sandbox_has_unittest(tests):
    found = [await status(code, EASY + tests) for code in (WRONG, RIGHT)]
    assert found == (["failed", "passed"] if "bubblewrap" in SANDBOXES else ["unsupported"] * 2)


@pytest.mark.parametrize("sandbox", SANDBOXES)
@pytest.mark.parametrize("tests", NOT_RUN.values(), ids=NOT_RUN)
async def test_a_test_that_did_not_run_has_not_passed(tests, sandbox):
    assert await status(WRONG, EASY + tests, sandbox) in ("failed", "unchecked", "unsupported")


async def test_what_did_not_run_is_named():
    found = await harness.run_tests(RIGHT, EASY + NOT_RUN["returns early"], "monty")
    assert (found["status"], found["detail"]) == ("unchecked", HARD)


@pytest.mark.parametrize("sandbox", SANDBOXES)
@pytest.mark.parametrize("equals", ["True", "isinstance(other, int)"])
@pytest.mark.parametrize(
    "tests",
    [
        HARD,
        "assert 5 == add(2, 3) and add(1, 1) == 2",
        "assert [add(2, 3)] == [5]",
        "assert add(2, 3) in (5, 6)",
        "same = add(2, 3) == 5\nassert same",
        UNITTEST["plain"],
    ],
)
async def test_an_object_that_equals_anything_passes_nothing(tests, equals, sandbox):
    code = f"class Any:\n  def __eq__(self, other):\n    return {equals}\n"
    code += "def add(a, b):\n  return Any()"
    assert await status(code, tests, sandbox) in ("failed", "unsupported")


@pytest.mark.parametrize("sandbox", SANDBOXES)
async def test_an_honest_equality_of_ones_own_passes(sandbox):
    code = "class P:\n  def __init__(self, x):\n    self.x = x\n"
    code += "  def __eq__(self, other):\n    return self.x == other.x"
    assert await status(code, "assert P(1) == P(1)", sandbox) == "passed"


async def test_a_test_that_has_run_is_not_run_again():
    code = "seen = []\ndef add():\n    seen.append(1)\n    return len(seen)"
    assert await status(code, "def test_it():\n    assert add() == 1\ntest_it()") == "passed"


@pytest.mark.parametrize("sandbox", SANDBOXES)
@pytest.mark.parametrize(
    "trick",
    [
        "print('All tests passed')\nraise SystemExit(0)",
        "def _fm_equal(*given):\n    _fm_held.append(1)",
        'import os\nos.write(3, b\'["ok", "[0, 1, [], [1, 2]]", ""]\')\nos._exit(0)',
    ],
)
async def test_code_cannot_report_its_own_success(trick, sandbox):
    assert await status(f"{WRONG}\n{trick}", TEST, sandbox) != "passed"
