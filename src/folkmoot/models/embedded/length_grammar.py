"""Grammars for llama.cpp that end a text on a whole sentence, near a limit on its length.

Small models ignore a limit that they are only told of, and a cap on tokens stops them in the
middle of a sentence. This lets a model write freely at first, and then only finish its sentence.
"""

from collections.abc import Mapping
from typing import Any

from folkmoot.core.model import BRIEF_TEXT

LONGEST = 1000
"""In words. The grammar has two rules for each, and longer limits need no enforcing."""
_LAST_SENTENCE = 35
"""The words that are kept in hand for it."""

_SHARED = r"""
gap ::= [ \n]+
han ::= [\u3040-\u30ff\u3400-\u9fff]
letters ::= [^ \n\u3040-\u30ff\u3400-\u9fff]+
short ::= [0-9] "." [0-9] | ([A-Z] | "Dr" | "Mr" | "Mrs" | "Ms" | "vs" | "e.g" | "i.e") "."
sentence ::= ([0-9]+ ". ")? ([^.!?。！？\n] | short)+ [.!?。！？] ["”)]?
"""


_TWO_SENTENCES = r'^(([^.!?。！？"\\\n]|[0-9][.][0-9])+[.!?。！？]){1,2}$'


def with_brief_texts(schema: Mapping[str, Any]) -> dict[str, Any]:
    """With no penalty on repetition, a small model's reason can go round until its cap."""
    fields, held = schema.get("properties", {}), {"type": "string", "pattern": _TWO_SENTENCES}
    brief = {key: held for key, kind in fields.items() if kind == BRIEF_TEXT}
    return {**schema, "properties": fields | brief} if brief else dict(schema)


def length_grammar(max_words: int, *, quoting: bool) -> str:
    """A Chinese character counts as a word. Only a reply that is `quoting` may open with a
    quotation mark, since a small model likes to put its whole speech in them."""
    free = max(max_words - _LAST_SENTENCE, max_words // 2, 1)
    rules = [
        f"word{n} ::= sign{n} | letters (gap word{n + 1} | sign{n + 1})?\n"
        f"sign{n} ::= han (gap? word{n + 1})?\n"
        for n in range(1, free + 1)
    ]
    root = "gap? word1" if quoting else r'sign1 | [^ \n"“] letters? (gap word2 | sign2)?'
    rules += [f"word{free + 1} ::= rest\n", f"sign{free + 1} ::= han rest\n"]
    # A model that wants to go on takes whatever it is allowed, and would cite with no source.
    rules.append('rest ::= sentence (" [S" [0-9]+ "]")?\n' if quoting else "rest ::= sentence\n")
    return f"root ::= {root}{_SHARED}{''.join(rules)}"
