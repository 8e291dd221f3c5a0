"""The Chinese catalogue, held against the source's own English."""

import ast
import itertools
import re
import tomllib
from functools import cache
from pathlib import Path

import pytest
from ruamel.yaml import YAML

import folkmoot
from folkmoot.report.language import CHINESE, catalogue, phrase, translated

SOURCE = Path(folkmoot.__file__).parent
EDGES = ' \n.,:;()"`'
TELLERS = {
    # What takes a sentence for the user, and the place of that argument.
    **dict.fromkeys(("warn", "note", "end", "_close"), 0),
    **dict.fromkeys(("Suspension", "NoAnswer", "Conclusion", "ModelFault", "on_retry"), 1),
    **dict.fromkeys(("Note", "Pass", "set_result"), None),
    "_on_retry": 1,
}


@cache
def trees():
    return {file: ast.parse(file.read_bytes()) for file in SOURCE.rglob("*.py")}


def texts_in(value):
    if isinstance(value, dict):
        value = [*value.values()]
    if isinstance(value, list):
        return [text for each in value for text in texts_in(each)]
    return [value] if isinstance(value, str) else []


@cache
def source_pieces():
    """Every literal text, cut at its blanks, with a NUL before and after each piece."""
    texts = []
    for tree in trees().values():
        nodes = [*ast.walk(tree)]
        docstrings = {id(node.value) for node in nodes if isinstance(node, ast.Expr)}
        literals = (n for n in nodes if isinstance(n, ast.Constant) and id(n) not in docstrings)
        texts += [node.value for node in literals if isinstance(node.value, str)]
    for file in (SOURCE / "scenario/any_topic").glob("*.yaml"):
        texts += texts_in(YAML(typ="safe", pure=True).load(file))
    texts += texts_in(tomllib.loads((SOURCE / "models/providers.toml").read_text("utf-8")))
    for file in (*SOURCE.glob("report/*.html"), *SOURCE.glob("bench/findings/*.html")):
        texts += re.split('"', page := file.read_text("utf-8")) + re.split("'", page)
    pieces = (each for text in texts for each in re.split(r"\{[\w:,]*\}|%d", text))
    return "\0" + "\0".join({piece.strip(EDGES) for piece in pieces}) + "\0"


def is_in_source(words, start=""):
    """Whole, or put together from the end of one piece, whole ones, and the start of another."""
    words = words.strip(EDGES)
    if not re.search("[A-Za-z]{2}", words) or start + words in source_pieces():
        return True
    if words.isalpha() and f"\0{words.lower().removesuffix('s')}\0" in source_pieces():
        return True
    joints = (found.start() for found in re.finditer(r"[ :(]|s$", words))
    return any(
        f"{start}{words[:at].strip(EDGES)}\0" in source_pieces() and is_in_source(words[at:], "\0")
        for at in joints
    )


def entries():
    return [each for table in catalogue().values() for each in table]


def test_each_english_sentence_is_still_in_the_source():
    theirs = tomllib.loads((CHINESE / "libraries.toml").read_text("utf-8"))
    exempt = {english for table in theirs.values() for english in table}
    ours = (each for each in entries() if each.english not in exempt)
    assert [each.english for each in ours if not all(map(is_in_source, each.fixed))] == []
    assert not is_in_source("The protocol has come to its end.")


def test_the_chinese_has_the_same_blanks():
    def differs(each):
        return {*each.blanks} != {*re.findall(r"\{([a-z_0-9]+)\}", each.chinese)}

    assert [each.english for each in entries() if differs(each)] == []


def forms(node, scope, seen=()):
    """The texts that an expression can give, with 7 for whatever is only known when it runs."""
    match node:
        case ast.Constant(value=str(text)):
            return [text]
        case ast.JoinedStr(values=parts):
            return ["".join(e) for e in itertools.product(*(forms(p, scope, seen) for p in parts))]
        case ast.BinOp(op=ast.Add()):
            return forms(ast.JoinedStr([node.left, node.right]), scope, seen)
        case ast.FormattedValue(value=inner):
            return forms(inner, scope, seen)
        case ast.IfExp():
            return forms(node.body, scope, seen) + forms(node.orelse, scope, seen)
        case ast.BoolOp():
            return [text for each in node.values for text in forms(each, scope, seen)]
        case ast.Name(id=name) if name in scope and name not in seen:
            return [text for each in scope[name] for text in forms(each, scope, (*seen, name))]
    return ["7"]


def assigned(nodes):
    found = {}
    for node in nodes:
        if isinstance(node, ast.Assign) and isinstance(name := node.targets[0], ast.Name):
            found.setdefault(name.id, []).append(node.value)
    return found


def told_in(tree):
    functions = (n for n in ast.walk(tree) if isinstance(n, ast.FunctionDef | ast.AsyncFunctionDef))
    parts = [[*ast.walk(function)] for function in functions]
    parts += [[*ast.walk(node)] for node in tree.body if isinstance(node, ast.Assign)]
    for nodes in parts:
        scope = assigned(tree.body) | assigned(nodes)
        for call in (node for node in nodes if isinstance(node, ast.Call)):
            name = getattr(call.func, "attr", None) or getattr(call.func, "id", "")
            if name in TELLERS:
                given = [each.value for each in call.keywords if each.arg in ("reason", "text")]
                given += [] if (place := TELLERS[name]) is None else call.args[place : place + 1]
                yield from (text for each in given for text in forms(each, scope))


def test_each_reason_and_note_in_the_source_has_chinese():
    own = (tree for file, tree in trees().items() if file.stem != "testing")
    # What is unknown before a capital letter is an earlier sentence.
    told = {re.sub("7 (?=[A-Z])", "7. ", text) for tree in own for text in told_in(tree)}
    assert {
        "Paused.",
        "It handed off to 7.",
        "The survey's orders and treatments are drawn.",
    } < told

    def has_english(text):
        bare = re.sub("`.*?`|“.*?”", "", translated(text, "zh"))
        return re.search(r"[A-Za-z]+ [a-z]{2,}\b(?![:.=_])|[a-z]{2}\.( |$)", bare)

    # A change of stance is written afresh from its data.
    assert sorted(text for text in told if has_english(text) and "moved by" not in text) == []


@pytest.mark.parametrize(
    ("english", "chinese"),
    [
        (
            "No seat can answer. 安然: x:y failed (HTTP 500: Busy. Check the path. Or not). "
            "Falling back to x:z.",
            "没有席位能够回答。安然：x:y 出错了（HTTP 500: Busy. Check the path. Or not）。"
            "改用备用模型 x:z。",
        ),
        (
            "x:y wants a key (HTTP 401). Set KEY in the environment or in .env.",
            "x:y 需要密钥（HTTP 401）。请在环境变量或 .env 中设置 KEY。",
        ),
        (
            'Ada asks to run send({"a": "f(x). Paused.",\n"b": 1}).',
            'Ada请求执行 send({"a": "f(x). Paused.",\n"b": 1})。',
        ),
        (
            "The run went on without A, B and 1,203 others.",
            "运行在A、B及另外 1,203 位缺席的情况下继续。",
        ),
        ("Nobody knows this. Dr. Lee has left.", "Nobody knows this. Dr. Lee已离开。"),
        (
            'a.yaml:7: unknown key "rond". Did you mean "rounds"?',
            "a.yaml:7：没有“rond”这个键。你是不是想写“rounds”？",
        ),
        (
            "1. plan.pdf is encrypted. Save a copy without the password.",
            "1. plan.pdf 已加密。请另存一份不带密码的副本。",
        ),
        (
            "Reached the limit of 1 turn. Raise limits.turns in the scenario of Ada and resume.",
            "已达到上限：1 次发言。请调高Ada的场景中的 limits.turns 后继续。",
        ),
        (
            "Not accepted in round 2: A, B objected, and C gave no review. The files are in /a.b",
            "第 2 轮未通过：A、B提出了异议，C没有给出评审意见。文件在 /a.b",
        ),
    ],
)
def test_only_folkmoots_own_words_are_translated(english, chinese):
    assert (translated(english, "zh"), translated(english, "en")) == (chinese, english)


@pytest.mark.parametrize(
    "note",
    [
        "Time passes.",
        "The blue team wins.",
        "The experiment failed.",
        "The last bus has left.",
        "The room is empty.",
        "Score: 3, cost 4",
        "ValueError: no.\n\n  Two  spaces. ",
    ],
)
def test_a_users_own_note_is_left_alone(note):
    assert translated(note, "zh") == note


def test_a_phrase_is_known_only_whole_and_in_its_own_table():
    given = [("vote", "purpose"), ("vote twice", "purpose"), ("vote", "label")]
    assert [phrase(text, "zh", table) for text, table in given] == ["投票", "vote twice", "vote"]


def test_sentences_within_sentences_have_an_end():
    assert translated("Warning: " * 1000 + "Paused.", "zh").startswith("警告：警告：")
