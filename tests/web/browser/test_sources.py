"""What can be told of the page from its files alone."""

import json
import re

from folkmoot.web.settings import PAGE

SCRIPTS = {
    path.relative_to(PAGE).as_posix(): path.read_text("utf-8") for path in PAGE.rglob("*.js")
}


def words(language):
    entries = re.findall(r'^  (".*": ".*"),$', SCRIPTS[f"words/{language}.js"], re.M)
    return json.loads("{" + ",".join(entries) + "}")


def test_both_languages_have_the_same_keys_and_blanks():
    en, zh = words("en"), words("zh")
    assert list(en) == list(zh)
    for key, text in en.items():
        assert set(re.findall(r"\{\w+\}", text)) == set(re.findall(r"\{\w+\}", zh[key])), key


def test_every_key_that_the_scripts_name_has_words():
    used = {key for text in SCRIPTS.values() for key in re.findall(r'\bt\("([^"]+)"', text)}
    assert used
    assert used - words("en").keys() == set()


def test_html_is_parsed_in_one_place_only():
    parsing = re.compile(r"innerHTML|outerHTML|insertAdjacentHTML|DOMParser|document\.write")
    assert [name for name, text in SCRIPTS.items() if parsing.search(text)] == ["run/prose.js"]
