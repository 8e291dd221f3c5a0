"""What can be told of the page from its files alone."""

import ast
import json
import re
from inspect import getsource

from folkmoot.report import blocks, caveats
from folkmoot.web.settings import PAGE

SCRIPTS = {
    path.relative_to(PAGE).as_posix(): path.read_text("utf-8") for path in PAGE.rglob("*.js")
}


def words(language):
    entries = re.findall(r'^  (".*": ".*"),$', SCRIPTS[f"words/{language}.js"], re.M)
    return json.loads("{" + ",".join(entries) + "}")


def phrases():
    """The key of each phrase that the server names outright, with the blanks that it fills."""
    nodes = ast.walk(ast.parse(getsource(blocks) + getsource(caveats)))
    calls = [n for n in nodes if isinstance(n, ast.Call) and ast.unparse(n.func) == "Phrase"]
    return {
        call.args[1].value: {each.arg for each in call.keywords}
        for call in calls
        if isinstance(call.args[1], ast.Constant)
    }


def test_every_phrase_has_chinese_whose_blanks_it_fills():
    zh = words("zh")
    assert phrases()
    for key, values in phrases().items():
        assert set(re.findall(r"\{(\w+)\}", zh[key])) == values, key


def test_both_languages_have_the_same_keys_and_blanks():
    en, zh = words("en"), words("zh")
    assert list(en) == [key for key in zh if key in en or key not in phrases()]
    for key, text in en.items():
        assert set(re.findall(r"\{\w+\}", text)) == set(re.findall(r"\{\w+\}", zh[key])), key


def test_every_key_that_the_scripts_name_has_words():
    used = {key for text in SCRIPTS.values() for key in re.findall(r'\bt\("([^"]+)"', text)}
    assert used
    assert used - words("en").keys() == set()


def test_html_is_parsed_in_one_place_only():
    parsing = re.compile(r"innerHTML|outerHTML|insertAdjacentHTML|DOMParser|document\.write")
    assert [name for name, text in SCRIPTS.items() if parsing.search(text)] == ["run/prose.js"]
