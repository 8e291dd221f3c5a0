"""Which of some words a text uses, in any of their English forms."""

import re
from collections.abc import Sequence


def missing(concepts: Sequence[str], text: str) -> list[str]:
    from simplemma import lemmatize

    text = text.casefold()
    stems = re.sub("[a-z]+", lambda word: lemmatize(word[0], lang="en").casefold(), text)
    patterns = {concept: _pattern(concept.casefold()) for concept in concepts}
    return [c for c in concepts if not re.search(patterns[c], f"{text}\0{stems}")]


def _pattern(concept: str) -> str:
    if not concept.isascii():
        return re.escape(concept)
    each = (f"(?:{'|'.join(map(re.escape, _forms(word)))})" for word in concept.split())
    return r"(?<![a-z])" + r"[\s-]+".join(each) + r"(?![a-z])"


def _forms(word: str) -> list[str]:
    """The regular ones, since a dictionary takes "building" for a noun and lacks new words."""
    forms = [word, f"{word}s"]
    if word.endswith("e"):
        forms += [f"{word}d", f"{word}ing", f"{word[:-1]}ing"]
    elif re.fullmatch("[^aeiou]*[aeiou][^aeiouwxy]", word):
        # "car" doubles its last letter, so "cared" is another word.
        forms += [f"{word}{word[-1]}ed", f"{word}{word[-1]}ing"]
    else:
        forms += [f"{word}{extra}{end}" for extra in ("", word[-1]) for end in ("ed", "ing")]
    if word.endswith(("s", "x", "z", "ch", "sh", "o")):
        forms.append(f"{word}es")
    if word.endswith("ie"):
        forms.append(f"{word[:-2]}ying")
    if word.endswith("c"):
        forms += [f"{word}ked", f"{word}king"]
    if word.endswith("y"):
        forms += [f"{word[:-1]}ies", f"{word[:-1]}ied"]
    return [*forms, re.sub("fe?$", "ves", word)]
