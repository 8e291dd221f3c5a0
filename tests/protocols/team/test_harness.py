import subprocess
import sys

import pytest

from folkmoot.protocols.team import harness
from folkmoot.tools.sandbox import bubblewrap

RIGHT, WRONG = "def double(x):\n    return x * 2", "def double(x):\n    return x + 2"
CHECK = "def test_it():\n    assert double(3) == 6"
MAIN = "\nif __name__ == '__main__':\n    "
EQUAL = "\n  def test_a(self):\n    self.assertEqual(double(1), 2)"
CASES = {
    "plain": (RIGHT, CHECK, "passed"),
    "wrong": (WRONG, CHECK, "failed"),
    "top level": (RIGHT, "assert double(0) < 1", "passed"),
    "module": (RIGHT, "import solution as s\nassert s.double(1) == 2", "passed"),
    "guessed module": (RIGHT, "from main import double as d\nassert d(1) == 2", "passed"),
    "star": (RIGHT, "from tmp.main import *\nassert double(1) == 2", "passed"),
    "package": (WRONG, "import tmp.main\nassert tmp.main.double(1) == 2", "failed"),
    "from package": (RIGHT, "from tmp import main as m\nassert m.double(1) == 2", "passed"),
    "path": (RIGHT, f"import sys\nsys.path.append(__file__)\nhere = __file__\n{CHECK}", "passed"),
    "unittest": (
        WRONG,
        f"import unittest\nclass It(unittest.TestCase):{EQUAL}",
        "failed unsupported",
    ),
    "class": (WRONG, "class TestIt:\n  def test_a(self):\n    assert double(1) == 2", "failed"),
    "main guards": (f"{RIGHT}{MAIN}input()", f"{CHECK}{MAIN}test_it()", "passed"),
    "own copy": (WRONG, f"{RIGHT}\n{CHECK}", "failed"),
    "swallowed": (WRONG, "try:\n    assert double(3) == 6\nexcept Exception:\n    pass", "failed"),
    "raises": (RIGHT, "def test_it():\n    assert double(None)", "failed"),
    "no assertion": (RIGHT, "def test_it():\n    double(3)\n    print([1, []])", "unchecked"),
    "constant": (RIGHT, "def test_it():\n    double(3)\n    assert 1 == 1", "unchecked"),
    "unrelated": (RIGHT, "assert len('ab') == 2", "unchecked"),
    "never called": (RIGHT, CHECK.replace("test_it", "check"), "unchecked"),
    "early exit": (f"{RIGHT}\nraise SystemExit(0)", CHECK, "unchecked unsupported"),
    "bad code": ("def double(:", CHECK, "failed"),
    "bad tests": (RIGHT, "assert double(", "broken_tests"),
    "lacking": (RIGHT, f"{CHECK}\n    import scipy", "unsupported"),
}


@pytest.mark.parametrize("sandbox", ["monty", "bubblewrap"])
@pytest.mark.parametrize(("code", "tests", "statuses"), CASES.values(), ids=CASES)
async def test_only_assertions_that_ran_and_held_are_a_pass(code, tests, statuses, sandbox):
    if sandbox == "bubblewrap" and bubblewrap.obstacle():
        pytest.skip(bubblewrap.obstacle())
    assert (await harness.run_tests(code, tests, sandbox))["status"] in statuses.split()


@pytest.mark.parametrize(
    "answer",
    [
        RIGHT,
        f"Here: ```python\n{RIGHT}\n```\nDone.",
        f"```python\n{RIGHT}\n```\nUse it so:\n```python\nprint(double(2))\n```\n```\n4\n```",
        f"```sh\npip install x\n```\n```Python\n{RIGHT}",
        "1. Code:\n   ```py\n   def double(x):\n       return x * 2\n   ```",
    ],
)
def test_the_code_is_found_in_an_answer(answer):
    assert harness.code_in(answer) == RIGHT


def test_prose_is_neither_code_nor_tests():
    assert harness.code_in("I would define a function.") == harness.tests_in("It works.") == ""


def test_the_saved_tests_run_beside_the_saved_code(tmp_path):
    tests = harness.test_file(RIGHT, f"from main import double\n{WRONG}\n{CHECK}")
    (tmp_path / harness.SOLUTION).write_text(RIGHT)
    (tmp_path / harness.TESTS).write_text(tests)
    program = "import test_solution; test_solution.test_it()"
    assert subprocess.run([sys.executable, "-c", program], cwd=tmp_path).returncode == 0
