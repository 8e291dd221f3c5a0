import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from folkmoot.core.tool import ToolError
from folkmoot.tools.calculator import calculate


@pytest.mark.parametrize(
    ("expression", "answer"),
    [
        ("0.1 + 0.2", "0.3"),
        ("1200 * 1.05**3", "1389.15"),
        ("1/3", "1/3 (about 0.333333333333333)"),
        ("2^100", "1267650600228229401496703205376"),
        ("2 + 3^2 * 2", "20"),
        ("（３＋４）× 2 ÷ 7 =", "2"),
        ("-7 // 2 + 7 % 4", "-1"),
        ("1_000.5e-3", "1.0005"),
        ("sqrt(9/16)", "0.75"),
        ("math.sqrt(2)", "1.4142135623731"),
        ("8 ** (1/3)", "2"),
        ("1.0001 ** 10000", "2.71814592682493"),
        ("cos(π)", "-1"),
        ("log(8, 2) + ln(e)", "4"),
        ("round(2.5) + round(-2.675, 2)", "0.32"),
        ("factorial(20) + comb(52, 5) + perm(5, 2)", "2432902008179238980"),
        ("mean([1, 2, 6]) + max(1, 2) + gcd(12, 18) + lcm(4, 6)", "23"),
    ],
)
def test_answers(expression, answer):
    assert calculate(expression) == answer


@pytest.mark.parametrize(
    ("expression", "words"),
    [
        ("9**9**9", "too large"),
        ("10**3000 * 10**3000", "too large"),
        ("1e999999999", "too large"),
        ("factorial(10**9)", "too large"),
        ("comb(10**9, 10**8)", "too large"),
        ("round(1, 10**9)", "too large"),
        ("0.5**9**9", "too close to zero"),
        ("1/0", "zero"),
        ("sqrt(-1)", "cannot be worked out"),
        ("(-8) ** 0.5", "cannot be worked out"),
        ("factorial(2.5)", "whole number"),
        ("sqr(4)", 'Did you mean "sqrt"'),
        ("1,200 + 1", "commas"),
        ("5²", r"5\*\*2"),
        ("print(1)", "not known"),
        ("(1).real", "Only numbers"),
        ("'a' * 3", "Only numbers"),
        ("1 << 99", "Only numbers"),
        ("2 +", "not an expression"),
        ("-" * 1900 + "1", "not an expression"),
        ("1+" * 2000 + "1", "longer than"),
    ],
    ids=lambda value: value[:20],
)
def test_refusals(expression, words):
    with pytest.raises(ToolError, match=words):
        calculate(expression)


PIECES = ["9", "99", "0", ".5", "e", "**", "*", "/", "-", "%", "(", ")", ",", " ", "perm(", "mean("]


@settings(deadline=None, max_examples=150, database=None)
@given(st.lists(st.sampled_from(PIECES), max_size=10).map("".join) | st.text(max_size=10))
def test_any_text_gives_an_answer_or_a_refusal(expression):
    try:
        said = calculate(expression)
    except ToolError as refusal:
        said = str(refusal)
    assert 0 < len(said) < 4000


async def test_as_a_tool(bench):
    assert (await bench.call("calculator", expression=42)).text == "42"
    assert (await bench.tool("calculator")).idempotent
