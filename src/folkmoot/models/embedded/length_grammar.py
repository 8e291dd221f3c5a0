"""A llama.cpp grammar that ends a reply on a whole sentence, near a limit on its words.

Small models ignore a limit that they are only told of, and a cap on tokens stops them in the
middle of a sentence. This lets a model write freely at first, and then only finish its sentence.
"""

LONGEST = 1000
"""In words. The grammar has two rules for each, and longer limits need no enforcing."""
_LAST_SENTENCE = 35
"""The words that are kept in hand for it."""

_SHARED = r"""
root ::= gap? word1
gap ::= [ \n]+
han ::= [\u3040-\u30ff\u3400-\u9fff]
letters ::= [^ \n\u3040-\u30ff\u3400-\u9fff]+
short ::= [0-9] "." [0-9] | ([A-Z] | "Dr" | "Mr" | "Mrs" | "Ms" | "vs" | "e.g" | "i.e") "."
label ::= " [S" [0-9]+ "]"
rest ::= ([0-9]+ ". ")? ([^.!?。！？\n] | short)+ [.!?。！？] ["”)]? label?
"""


def length_grammar(max_words: int) -> str:
    """As everywhere, a Chinese character counts as a word."""
    free = max(max_words - _LAST_SENTENCE, max_words // 2, 1)
    rules = [
        f"word{n} ::= sign{n} | letters (gap word{n + 1} | sign{n + 1})?\n"
        f"sign{n} ::= han (gap? word{n + 1})?\n"
        for n in range(1, free + 1)
    ]
    return f"{_SHARED}{''.join(rules)}word{free + 1} ::= rest\nsign{free + 1} ::= han rest\n"
