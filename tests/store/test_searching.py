import pytest

from folkmoot.core.errors import InputError
from folkmoot.core.events import Message
from folkmoot.store.searching import SearchQuery


@pytest.mark.parametrize(
    ("text", "words", "parts"),
    [
        ("Die Straße und die STRASSE", "und strasse", ("Die ", "Straße", " und die STRASSE")),
        ("E\u0301CLAIRS,\n  please", '"éclairs, please"', ("", "E\u0301CLAIRS, please", "")),
        ("公交应当免费吗？ＧＤＰ", "gdp 免费", ("公交应当", "免费", "吗？ＧＤＰ")),
        (
            "a" * 60 + " tea " + "b" * 200,
            "TEA",
            ("…" + "a" * 49 + " ", "tea", " " + "b" * 109 + "…"),
        ),
    ],
)
def test_an_excerpt_marks_the_first_word_as_it_was_written(text, words, parts):
    (match,) = SearchQuery(words).matches([Message(speaker="Ada", content=text)])
    assert match.excerpt().parts == parts


def test_a_long_search_is_refused():
    with pytest.raises(InputError, match="at most 500"):
        SearchQuery("a " * 251)
