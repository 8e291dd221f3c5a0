import difflib

import pytest
from diff_cases import BINARY, SMALL, large, new_file

from folkmoot.text.diffs import read_diff, size_of, split

HEAD = "diff --git a/a b/a\n"


def test_lines_have_their_numbers_in_the_new_file():
    lines = read_diff(SMALL).lines
    assert [line.number for line in lines] == [None] * 5 + [10, None, 11, 12, 13]
    assert {line.file for line in lines} == {"shop/cart.py"}


@pytest.mark.parametrize(
    "text",
    [
        SMALL.replace("\n", "\r\n"),
        SMALL.rstrip("\n"),
        SMALL.replace("cart.py\n", "cart.py \n"),
        SMALL.replace("\n \n", "\n\n"),
        SMALL + "\\ No newline at end of file\n",
        "".join(f"\x1b[1m{line}\x1b[m\n" for line in SMALL.splitlines()),
        SMALL.partition("100644\n")[2],
        f"From 1a2b Mon\nSubject: Fix\n\n- one\n---\n a | 2 +-\n\n{SMALL}-- \n2.43.0\n\n",
        f"commit 1a2b\n\n    Truncated names\n\n{SMALL}\ncommit 3c4d\n\n    Omitted\n\n{SMALL}",
        SMALL + "+    one_more_than_the_header_says()\n",
    ],
    ids=["crlf", "no end", "spaces", "bare", "mark", "colour", "diff -u", "mail", "log", "edited"],
)
def test_each_form_of_a_whole_diff_is_read_whole(text):
    diff = read_diff(text)
    assert (diff.files, diff.unseen) == (["shop/cart.py"], [])
    assert "11 +    average = sum(prices) / len(prices)" in map(str, diff.lines)
    assert len(diff.lines) == len(text.splitlines())


def test_a_line_of_code_is_never_taken_for_a_header():
    old = ["-- a/x\n", "keep\n"]
    new = ["++ b/x\n", "keep\n", "Binary files a and b differ\n", "@@ -1 +1 @@\n", "\x0c\u2028\n"]
    diff = read_diff("".join(difflib.unified_diff(old, new, "a/q.sql", "b/q.sql")) * 2)
    assert (diff.files, diff.unseen) == (["q.sql"], [])


@pytest.mark.parametrize(
    "text",
    [
        HEAD + "old mode 100644\nnew mode 100755\n",
        HEAD + "similarity index 100%\nrename from b\nrename to a\n",
        HEAD + "new file mode 100644\nindex 0000000..e69de29\n",
        "diff --cc a\nindex 1,2..3\n--- a/a\n+++ b/a\n@@@ -1,2 -1,2 +1,2 @@@\n  x\n- y\n -z\n++w\n",
    ],
    ids=["mode", "rename", "empty", "merge"],
)
def test_other_whole_changes(text):
    diff = read_diff(text + SMALL)
    assert (diff.files, diff.unseen) == (["a", "shop/cart.py"], [])


def test_an_unusual_name_is_read():
    name = r'"b/\346\200\273 a.py"'
    assert read_diff(f"diff --git {name} {name}\nold mode 1\nnew mode 2\n").files == ["总 a.py"]


@pytest.mark.parametrize(
    ("text", "unseen"),
    [
        (BINARY, ("logo.png", "binary")),
        (HEAD + "index 1..2\nGIT binary patch\nliteral 2\nJcmZQz\n\n", ("a", "binary")),
        ("Binary files old/a and new/a differ\n", ("new/a", "binary")),
        ("Only in new: a\n", ("new: a", "absent")),
        (new_file("lib", ["Subproject commit 1a2b3c4d"]), ("lib", "absent")),
        (new_file("big", [f"oid sha256:{'0' * 64}"]), ("big", "absent")),
        (new_file("a", ["x", "y"]).removesuffix("+y\n"), ("a", "truncated")),
        (new_file("a", ["x"]) + "[diff truncated]\n", ("a", "truncated")),
    ],
)
def test_what_a_diff_does_not_show_is_found_wherever_it_is(text, unseen):
    assert read_diff(SMALL + text).unseen == [unseen]
    assert read_diff(text + SMALL).unseen == [unseen]


def test_a_cut_anywhere_is_found_unless_what_is_left_is_a_whole_diff():
    first = new_file("a", ["x", "y"])
    text = first + new_file("b", ["p", "q"])
    missed = [text[:n] for n in range(len("diff -"), len(text)) if not read_diff(text[:n]).unseen]
    assert {cut.rstrip("yq\n") for cut in missed} == {first[:-2], text[:-2]}


@pytest.mark.parametrize(
    "text", ["", "Looks good to me.", " a.py | 2 +-\n", "- one\n+ two\n--- \n"]
)
def test_other_text_has_no_files(text):
    assert read_diff(text).files == []


@pytest.mark.parametrize("room", [100, 2500, 10**6])
def test_parts_hold_every_line_in_order_and_keep_a_file_together_if_it_fits(room):
    lines = read_diff(large(20_000)).lines
    parts = split(lines, room)
    assert [line for part in parts for line in part] == lines
    assert all(size_of(part) <= room for part in parts)
    if room > 100:
        assert sum(any(line.file == "src/m7.py" for line in part) for part in parts) == 1
