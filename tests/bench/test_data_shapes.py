"""Multiple choice as Hugging Face and pandas write it, and answers that are formulas."""

import gzip
import json
from pathlib import Path

import pyarrow
import pyarrow.parquet
import pytest
from bench_cases import rows, scenario

from folkmoot import InputError
from folkmoot.answers import extract_answer, same_answer, symbolic
from folkmoot.bench.data import lettered, read_data

TEXTS = ["1,000", "25,000", "it's 3"]
TASK = "How many?\n\nA. 1,000\nB. 25,000\nC. it's 3"
PLAIN = {"question": "How many?", "options": TEXTS, "answer": "B"}
PAIRS = [{"label": label, "text": text} for label, text in zip("ABC", TEXTS, strict=True)]


def read(name, contents, first=None):
    Path(name).write_bytes(contents if isinstance(contents, bytes) else contents.encode())
    return [(row.input, row.target) for row in lettered(read_data(Path(name)), first).rows]


@pytest.mark.parametrize(
    "record",
    [
        {"question": "How many?", **dict(zip("ABC", TEXTS, strict=True)), "D": None, "answer": "b"},
        {
            "question": "How many?",
            **dict(zip(("Option 1", "option_2", "option3"), TEXTS, strict=True)),
            "answer": "25,000",
        },
        PLAIN | {"options": dict(zip("CBA", TEXTS[::-1], strict=True))},
        {"question": "How many?", "choices": {"text": TEXTS, "label": [*"ABC"]}, "answerKey": "B"},
        {"question": "How many?", "choices": {"text": TEXTS, "label": [*"123"]}, "answerKey": "2"},
        {"question": {"stem": "How many?", "choices": PAIRS}, "answerKey": "B"},
        PLAIN | {"options": str(TEXTS)},
        PLAIN | {"options": "['1,000' '25,000'\n \"it's 3\"]"},
        PLAIN
        | {
            "options": f"{{'text': array({TEXTS}, dtype=object), "
            "'label': array(['A', 'B', 'C'], dtype='<U1')}"
        },
        PLAIN | {"note": float("nan")},
        {key: {"0": value} for key, value in PLAIN.items()},
        {"0": PLAIN},
        {"columns": [*PLAIN], "index": [0], "data": [[*PLAIN.values()]]},
        {"schema": {}, "data": [PLAIN]},
        {"features": [], "rows": [{"row_idx": 0, "row": PLAIN}]},
    ],
)
def test_each_shape_is_the_same_task(record):
    assert read("rows.json", json.dumps(record)) == [(TASK, "B")]


def test_other_files():
    table = ',question,options,answer\n0,How many?,"[\'1,000\', \'25,000\', ""it\'s 3""]",B\n'
    assert read("rows.csv", table) == [(TASK, "B")]
    assert read("rows.jsonl.gz", gzip.compress(json.dumps(PLAIN).encode())) == [(TASK, "B")]
    pyarrow.parquet.write_table(pyarrow.Table.from_pylist([PLAIN]), "made.parquet")
    assert read("rows.parquet", Path("made.parquet").read_bytes()) == [(TASK, "B")]
    for name in ("rows.parquet", "rows.jsonl.gz"):
        with pytest.raises(InputError, match="damaged"):
            read(name, "junk")


@pytest.mark.parametrize(
    ("targets", "first", "letters"),
    [([0, 2], None, "AC"), (["3", 1.0], None, "CA"), ([1, 2], 0, "BC"), ([1, 2], 1, "AB")],
)
def test_positions_are_counted_as_the_whole_file_shows(targets, first, letters):
    found = read("rows.json", json.dumps([PLAIN | {"answer": each} for each in targets]), first)
    assert "".join(target for _, target in found) == letters


def test_positions_that_could_count_either_way_are_asked_about(bench, service):
    done = bench(scenario(), *rows(PLAIN | {"answer": 1}))
    assert (done.status, "--first-option" in done.err, service.seen) == (2, True, [])


def test_a_missing_option_is_named():
    with pytest.raises(InputError, match="option 2 is empty"):
        read("rows.json", json.dumps(PLAIN | {"options": ["a", None, "c"]}))


def test_a_letter_is_a_letter_though_an_option_reads_the_same(bench, service):
    service.script = "The answer is (B)"
    (result,) = bench(scenario(), *rows(PLAIN | {"options": ["B", "O", "AB"]})).results
    assert (result["answer"], result["target"], result["score"]) == ("B", "B", 1)


@pytest.mark.parametrize(
    ("reply", "letter"),
    [
        (r"It takes \boxed{10} days. The answer is (C).", "C"),
        (r"The answer is (A), I thought. But no: \boxed{C}", "C"),
        (r"The answer is \boxed{25,000}.", "B"),
    ],
)
def test_a_box_and_an_announcement(reply, letter):
    assert extract_answer(reply, "choice", TEXTS) == letter


@pytest.mark.parametrize(
    ("reply", "target", "score"),
    [
        (r"\boxed{2\pi}", 6.2832, 1),
        (r"\boxed{2\pi}", r"2 \pi", 1),
        (r"\boxed{6.2832}", r"2\pi", 0),
        (r"\boxed{\sqrt{16}}", 4, 1),
        (r"\boxed{(x+1)^2}", "x^2 + 2x + 1", 1),
        (r"\boxed{(x+1)^2}", "x^2 + 1", 0),
        (r"The answer is $\frac{a+b}{c}$.", "a+b/c", 0),
        (r"\boxed{0.5}", r"\frac{1}{2}", 1),
    ],
)
def test_formulas(bench, service, reply, target, score):
    service.script = reply
    (result,) = bench(scenario("Ada"), *rows({"question": "What?", "answer": target})).results
    assert (result["status"], result["score"]) == ("ok", score)


def test_short_texts_are_equal_as_numbers_but_not_as_codes():
    assert same_answer("1/2", "0.5")
    assert not same_answer("007", "7")


def test_a_formula_that_takes_for_ever_is_given_up(monkeypatch):
    assert same_answer("x+1", "1+x")
    monkeypatch.setattr(symbolic, "SECONDS", 0.5)
    assert not same_answer("9^{9^{9^{9}}}", "x^2+1")
    monkeypatch.undo()
    assert same_answer("y+1", "1+y")
