"""English text that the web page can also say in its own words and languages."""

from typing import Self


class Phrase(str):
    """A string, with the key and values from which the page can word it afresh.

    The terminal and the exports print the string. So does the page, unless its language's file
    in `web/page/words/` has the key.
    """

    key: str
    values: dict[str, object]

    def __new__(cls, text: str, key: str = "", /, **values: object) -> Self:
        phrase = super().__new__(cls, text)
        phrase.key, phrase.values = key, values
        return phrase
