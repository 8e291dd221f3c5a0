"""Fenced code is found as Markdown has it, and as models write it."""

import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from folkmoot.text.code_blocks import code_blocks, split_at_code


@pytest.mark.parametrize(
    ("text", "found"),
    [
        ("A\n```python\nx = 1\n```\nB\n~~~\ny\n~~~", [("python", "x = 1\n"), ("", "y\n")]),
        ("Here: ```py\nx = 1\n```", [("py", "x = 1\n")]),
        ("```\ndef f():\n    return 1```\nDone.", [("", "def f():\n    return 1\n")]),
        ("1. A\n   - B\n     ```\n     x\n     ```", [("", "x\n")]),
        ("Code:\n    ```py\n    x\n    ```\nDone.", [("py", "x\n")]),
        ("> ```\n> x\n> ```\nDone.", [("", "x\n")]),
        ("````\n```\nx\n```\n````", [("", "```\nx\n```\n")]),
        ("```\n'''\n    ```py\n    ```\n'''\n```", [("", "'''\n    ```py\n    ```\n'''\n")]),
        ("```\r\nx\r\n```\r\n", [("", "x\r\n")]),
        ("```sh\nnever closed", [("sh", "never closed")]),
        ("Use ```x``` so.\n好的~~~\nYes.", []),
    ],
)
def test_blocks_are_found_with_their_language(text, found):
    assert [(block.language, block.code) for block in code_blocks(text)] == found


def test_the_words_before_a_fence_are_prose():
    assert split_at_code("Ada: ```\nx\n```\nBye") == ["Ada: ", "```\nx\n```\n", "Bye"]


@given(st.lists(st.sampled_from(["```", "~~~", "`", "\n", "\r", " ", "\t", "- ", "> ", "a", "\f"])))
def test_the_pieces_make_up_the_text(bits):
    assert "".join(split_at_code("".join(bits))) == "".join(bits)


def test_a_text_with_no_fence_does_not_load_the_parser():
    program = (
        "import sys; from folkmoot.text.code_blocks import code_blocks; "
        "code_blocks('`x`'); print('markdown_it' in sys.modules)"
    )
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "False\n"
