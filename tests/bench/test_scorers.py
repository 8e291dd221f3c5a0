import asyncio
from functools import partial
from pathlib import Path

import pytest
from bench_cases import dataset

from folkmoot.answers import listings
from folkmoot.bench.data import Row, read_data
from folkmoot.bench.scoring import programs
from folkmoot.bench.scoring.scorers import Scorer, extract, scorer_for
from folkmoot.core.errors import InputError
from folkmoot.core.word_forms import missing
from folkmoot.tools.sandbox import choose_sandbox, run_python

CITIES = ("Paris", "London", "Rome")
ROOT = "def root(n):\n    return int(sqrt(n))\n"
WHOLE = f"from math import sqrt\n{ROOT}"
CODE = Scorer("code")
STUB = 'import math\n\n\ndef root(n):\n    """The whole square root."""\n'
CHECK = "def check(candidate):\n    assert candidate(17) == 4\n"
TASK = Row(1, STUB, CHECK, fields={"entry_point": "root"})


@pytest.mark.parametrize(
    ("text", "found"),
    [
        (r"First \boxed{3}, no: \boxed{1,234.50} in 2 steps", "1234.5"),
        (r"\boxed{\$1{,}200}", "1200"),
        (r"\boxed{-\dfrac{3}{4}}", "-0.75"),
        (r"\boxed{18 \text{ eggs}}. Put it in \boxed{}.", "18"),
        (r"\boxed{3 + 4 = 7}", "7"),
        ("The answer is **$70,000**, after 3 years.", "70000"),
        ("The answer is 12. Check: 12 + 1 = 13", "12"),
        ("Final Answer:\n\n42 (6 x 7)", "42"),
        ("所以答案是１８，共 3 步。", "18"),
        ("答案是：三百二十五个", "325"),
        ("答案为 1.5万元", "15000"),
        ("She has 5, then 10-3", "3"),
        ("It falls to -4.", "-4"),
        ("It covers 25 m²", "25"),
        ("work\n#### 72", "72"),
        (r"After 3 tries: \boxed{unknown}", None),
        ("I cannot say.", None),
        ("The answer is 25 because 60 - 15 = 45, and…", "25"),
        ("The answer is 25 (check: 20 + 25 + 15 = 60).", "25"),
        ("The answer is 25.\nThe answer is correct, as checked in 3 ways.", "25"),
        ("It is 25.\nThe answer is correct, as checked in 3 ways.", "25"),
        ("The answer is:\n\\[\n25\n\\]\nThis took 3 steps.", "25"),
        ("The answer is 5 * (3 + 2) = 25 eggs.", "25"),
        ("The answer is 3 cats + 4 cats = 7 cats.", "7"),
        ("The answer is 25 - 3 are left over", "25"),
        ("The answer is 25 apples – 1 apple was bad.", "25"),
        ("The answer is 25 - 3 apples", "22"),
        ("The answer is 25 - 3 = 22 are left over", "22"),
        ("The answer is 25 - 3 more than before", None),
        ("The answer is 16-3=13", "13"),
        ("The answer is 16 - 3 = 13, 13 - 4 = 9", "9"),
        ("The answer is 16 - 3 - 4 = 9 eggs * $2 = $18", "18"),
        ("The answer is 5 * 3 = 15, so 15 + 10 = 25 eggs and then 25 * 2 = 50.", "50"),
        ("答案是3+4=7，7×2=14", "14"),
        ("The answer is 5 times 3 = 15", "15"),
        ("The answer is 20% of 50 = 10", "10"),
        ("The answer is 3 + 4 = 7, then times 2 is 14", None),
        ("The answer is 5 plus 3", None),
        ("The answer is 20 + 5 = 25, because 25 - 5 = 20", "25"),
        ("The answer is 20 + 5 = 25, and 25 - 5 = 20 confirms it", "25"),
        ("The answer is 3 + 4 = 7, after 2 + 2 = 4 days", "7"),
        ("The answer is 18 dollars for 16 - 7 = 9 eggs", "18"),
        ("The answer is 5 hours = 300 minutes", "5"),
        pytest.param(r"\boxed{4}" + "\n\\boxed{ 1 +" * 5000, "4", id="unclosed boxes"),
        ("I tried 3 ways. The answer is unknown.", None),
        ("答案是一共有二十五个", "25"),
        ("一共是二十五个。", "25"),
        ("这是一个难题。", None),
        ("3万5千", "35000"),
        ("答案是1亿2000万", "120000000"),
        ("答案是两万五", "25000"),
        ("两万五", "25000"),
        ("答案是两万零五", "20005"),
        ("答案是一百五", "150"),
        ("答案是负三点五", "-3.5"),
        ("答案是5千克", "5"),
        ("答案是1，200", "1200"),
        (r"\boxed{2\frac{1}{2}}", "2.5"),
        ("2 1/2", "2.5"),
        ("The answer is 2 1/2 cups.", "2.5"),
        (r"\boxed{2^{10}}", "1024"),
        (r"\boxed{1.5 \times 10^3}", "1500"),
        (r"\boxed{\frac{1+2}{4}}", "0.75"),
        (r"\boxed{25 \text{ cm}^2}", "25"),
        (r"\boxed{90^\circ}", "90"),
        (r"\boxed{1.5 \text{ million}}", "1500000"),
        ("The answer is –5.", "-5"),
        (r"\boxed{2\sqrt{3}}", r"2\sqrt{3}"),
        (r"\boxed{2x + 1}", None),
        (r"\boxed{9^{9^{9}}}", "9^{9^{9}}"),
        (r"\boxed{1/0}", None),
        (r"\boxed{sin 30}", None),
        ("答案是3点五", "3.5"),
        pytest.param("answer is " * 3000, None, id="a loop"),
    ],
)
def test_numbers(text, found):
    assert extract("number", text) == found


@pytest.mark.parametrize(
    ("text", "options", "found"),
    [
        (r"Not 1. \boxed{3}", "123", "3"),
        ("The answer is house 2. House 1 is taken.", "123", "2"),
        ("A: house 3", "123", "3"),
        ("The answer is 1 or 2", "123", None),
        ("Answer: (B) the sea", ("the sky", "the sea"), "the sea"),
        ("The answer is New York City.", ("New York", "New York City"), "New York City"),
        (r"\boxed{\text{c}}", (), "C"),
        ("答案是B。", (), "B"),
        ("The answer is A because of tides", (), "A"),
        ("A fine question.", (), None),
        ("The answer is B because it is the capital.", CITIES, "London"),
        ("I choose B.", CITIES, "London"),
        ("The correct option is B.", CITIES, "London"),
        ("B is correct.", CITIES, "London"),
        ("The best choice is (B)", CITIES, "London"),
        ("答案是B选项", CITIES, "London"),
        ("The answer is 3, since the flutist is in house 2.", "1234", "3"),
        ("The answer is 3 (clue 4).", "1234", "3"),
        ("The answer is A, B", CITIES, None),
        ("The answer is A, B", (), None),
        ("A is wrong.", CITIES, None),
    ],
)
def test_choices(text, options, found):
    letter = "ABCD"[options.index(found)] if found and options else found
    assert extract("choice", text, tuple(options)) == letter


@pytest.mark.parametrize("text", ["Paris", "The answer is **paris**.", r"So \boxed{\text{Paris}}"])
def test_exact_answers(text):
    assert extract("exact", text) == "paris"


@pytest.mark.parametrize(
    ("answer", "target", "score"),
    [("0.3333", "1/3", 1), ("100001", 100000, 0), ("72", "6 * 12\n#### 72", 1), ("5", [4, 5], 1)],
)
async def test_how_near_a_number_must_be(answer, target, score):
    assert (await Scorer("number").mark(answer, Row(1, "?", target))).score == score


def test_coverage_knows_inflections_and_whole_words():
    text = "Two women ran, stopping for knives and cherries. They cared about a catalogue."
    words = ["woman", "run", "stop", "knife", "cherry", "car", "cat"]
    assert missing(words, text) == ["car", "cat"]


@pytest.mark.parametrize(
    ("reply", "status", "score"),
    [
        ("```python\ndef root(n):\n    return int(math.sqrt(n))\n```\n```\nroot(9)\n```", "ok", 1),
        ("```python\n    return int(math.sqrt(n))\n```", "ok", 1),
        ("whole = int(math.sqrt(n))\n    return whole", "ok", 1),
        ("def root(n):\n    return 4\nif __name__ == '__main__':\n    input()", "ok", 1),
        (f"```python\nfrom math import sqrt\n```\nThen:\n```python\n{ROOT}```", "ok", 1),
        (f"```\ndef sqrt(n):\n    return n**0.5\nsqrt()\n```\n```\n{ROOT}```", "ok", 1),
        (f"Here it is: ```python\n{WHOLE}```", "ok", 1),
        (f"~~~python\n{WHOLE}~~~", "ok", 1),
        (f"```python\nFENCE = '```'\nDOC = '''\n```\n'''\n{WHOLE}```", "ok", 1),
        (f"Here is the code:\n{WHOLE}\nIt rounds down.", "ok", 1),
        (f"{WHOLE}\nDone", "ok", 1),
        ("def root(n):\n    return n", "ok", 0),
        ("import sys\nsys.exit(0)", None, 0),
        ("import not_in_any_sandbox", "unsupported", 0),
    ],
)
async def test_code(reply, status, score):
    mark = await CODE.mark(CODE.extract(reply, TASK), TASK)
    assert mark.score == score
    assert status in (None, mark.status)


@pytest.mark.parametrize("sandbox", ["auto", "monty"])
@pytest.mark.parametrize(
    ("value", "score"), [("Any()", 0), ("[Any(), {1: Any()}]", 0), ("[Two(), {1: 2}]", 1)]
)
async def test_an_object_that_equals_anything_is_wrong(monkeypatch, sandbox, value, score):
    monkeypatch.setattr(programs, "run_python", partial(run_python, sandbox=sandbox))
    code = "class Any:\n    def __eq__(self, other):\n        return True\n"
    code += "class Two:\n    def __eq__(self, other):\n        return other + 0 == 2\n"
    row = Row(1, "Write f().", "got = f()\nassert got == [2, {1: 2}]")
    mark = await CODE.mark(f"{code}def f():\n    return {value}", row)
    assert (mark.score, "equals anything" in mark.detail) == (score, not score)


@pytest.mark.parametrize("line", ["```python\ndef f(x):\n    return (\n```\n", "def f(x,\n"])
def test_code_after_a_loop_of_unclosed_lines_is_found_in_few_parses(monkeypatch, line):
    tried = []
    monkeypatch.setattr(listings, "parsed", lambda text: tried.append(0) or programs.parsed(text))
    last = f"```python\n{ROOT}```" if "`" in line else ROOT
    assert CODE.extract(line * 500 + last, TASK).strip() == ROOT.strip()
    assert len(tried) < 10 * 500


async def test_tests_that_are_only_defined_are_run_or_refused():
    row = Row(1, "Write one().", "def test_one():\n    assert one() == 1")
    assert (await CODE.mark("def one():\n    return 2", row)).score == 0
    with pytest.raises(InputError, match="entry_point"):
        CODE.check(Row(1, STUB, CHECK))


async def test_humanevals_own_solutions_pass_and_empty_ones_fail():
    rows = read_data(dataset("humaneval")).rows

    async def scores(rows, body):
        replies = [(f"```python\n{row.input}{body(row)}```", row) for row in rows]
        marks = [CODE.mark(CODE.extract(reply, row), row) for reply, row in replies]
        return [m.score for m in await asyncio.gather(*marks) if m.status != "unsupported"]

    own = await scores(rows, lambda row: row.fields["canonical_solution"])
    assert all(own)
    # Two of the solutions import a module that Monty lacks.
    assert len(own) >= (164 if choose_sandbox() == "bubblewrap" else 162)
    assert not any(await scores(rows[::4], lambda _: "    return None\n"))


@pytest.mark.parametrize(
    ("name", "found"),
    [
        ("mgsm", ("question", "answer_number", "number")),
        ("humaneval", ("prompt", "test", "code")),
        ("logic_grid", ("inputs", "targets", "choice")),
        ("commongen_hard", ("concepts", None, "coverage")),
        ("fed", ("input", "answer", "pairwise")),
    ],
)
def test_known_data_sets_need_no_flags(name, found):
    data = read_data(dataset(name))
    scorer = scorer_for(data)
    for row in data.rows:
        scorer.check(row)
    assert (data.input, data.target, scorer.name) == found
    assert not any("\n\nA. " in row.input for row in data.rows if row.options)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_a_table_as_a_spreadsheet_saves_it(encoding):
    text = 'Quiz;\r\n\r\nQuestion ;ANSWER\r\n"Café; how\nmany?";1,200\r\n;\r\nTwo?;2\r\n'
    Path("quiz.csv").write_bytes(text.encode(encoding))
    rows = read_data(Path("quiz.csv")).rows
    assert [(row.input, row.target) for row in rows] == [
        ("Café; how\nmany?", "1,200"),
        ("Two?", "2"),
    ]


@pytest.mark.parametrize("odd", ["0,5", "(4)", "4-", "1.200.000", "n/a", "#DIV/0!"])
def test_one_odd_number_never_has_the_rest_scored_as_text(odd):
    Path("quiz.csv").write_text(f"question;answer\nHalf?;{odd}\nTwo?;2\nSix?;6\n")
    data = read_data(Path("quiz.csv"))
    with pytest.raises(InputError, match=r"quiz\.csv:2: .*a point for decimals"):
        scorer_for(data).check(data.rows[0])


def test_options_are_shown_where_the_task_leaves_them_out():
    Path("quiz.csv").write_text("question,choices,answer\nWhich is wet?,sand|sea,B\n")
    assert read_data(Path("quiz.csv")).rows[0].input == "Which is wet?\n\nA. sand\nB. sea"


@pytest.mark.parametrize(
    ("text", "hint"),
    [
        ('{"input": "a"}\n{"input": }\n', "rows.jsonl:2: this is not JSON"),
        ('{"input": "a"}\n\n{"input": ""}\n', 'rows.jsonl:3: this row has no "input"'),
        ('{"body": "a"}\n', "Name it with --input"),
        ("\n", "holds no rows"),
    ],
)
def test_bad_data_is_named_by_its_line(text, hint):
    Path("rows.jsonl").write_text(text)
    with pytest.raises(InputError, match=hint):
        read_data(Path("rows.jsonl"))


@pytest.mark.parametrize(
    "reply", ["```python\ndef root(n:\n```", "```\nI cannot do it.\n```", "from what I see, no."]
)
def test_what_does_not_parse_is_no_code(reply):
    assert CODE.extract(reply, TASK) is None


@pytest.mark.parametrize(("name", "found"), [("Paris", "paris"), ("St. Louis", "st. louis")])
def test_an_exact_answer_ends_with_its_sentence(name, found):
    assert extract("exact", f"The answer is {name}. It is the capital.") == found


def test_coverage_knows_changes_of_spelling():
    assert not missing(["forget", "understand"], "She forgot what he understood.")
    assert not missing(["die", "panic", "tie"], "Dying, he panicked while tying it.")


def test_a_test_field_without_tests_is_not_the_target():
    Path("rows.jsonl").write_text('{"question": "a", "answer": 25, "test": "split-1"}')
    assert read_data(Path("rows.jsonl")).rows[0].target == 25


def test_only_a_table_has_a_row_of_totals():
    Path("rows.jsonl").write_text('{"input": "a"}\n{"input": "Total"}\n')
    assert len(read_data(Path("rows.jsonl")).rows) == 2
    Path("rows.csv").write_text("input,answer\na,1\nTotal,1\n")
    with pytest.raises(InputError, match=r"rows\.csv:3: this looks like a row of totals"):
        read_data(Path("rows.csv"))
