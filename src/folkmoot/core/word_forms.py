"""Which of some words a text uses, in their regular English forms and common irregular ones."""

import re
from collections.abc import Sequence

_IRREGULAR = """
be is are was were been am|begin began begun|bend bent|bite bit bitten|blow blew blown
break broke broken|bring brought|build built|buy bought|catch caught|child children
choose chose chosen|come came|dig dug|do did done|draw drew drawn|drink drank drunk
drive drove driven|eat ate eaten|fall fell fallen|feed fed|feel felt|fight fought|find found
fly flew flown|foot feet|freeze froze frozen|get got gotten|give gave given|go went gone
goose geese|grow grew grown|hang hung|have has had|hear heard|hide hid hidden|hold held|keep kept
kneel knelt|know knew known|lay laid|lead led|leap leapt|leave left|lie lay lain|light lit
lose lost|make made|man men|meet met|mouse mice|pay paid|person people|ride rode ridden
ring rang rung|rise rose risen|run ran|say said|see saw seen|sell sold|send sent|sew sewn
shake shook shaken|shine shone|shoot shot|show shown|sing sang sung|sink sank sunk|sit sat
sleep slept|slide slid|speak spoke spoken|spend spent|spin spun|stand stood|steal stole stolen
stick stuck|strike struck|sweep swept|swim swam swum|swing swung|take took taken|teach taught
tear tore torn|tell told|think thought|throw threw thrown|tooth teeth|wake woke woken
wear wore worn|win won|woman women|write wrote written
"""
_FORMS = {forms.split()[0]: forms.split() for forms in re.split(r"[|\n]", _IRREGULAR.strip())}


def missing(concepts: Sequence[str], text: str) -> list[str]:
    text = text.casefold()
    return [concept for concept in concepts if not re.search(_pattern(concept.casefold()), text)]


def _pattern(concept: str) -> str:
    if not concept.isascii():
        return re.escape(concept)
    each = (f"(?:{'|'.join(map(re.escape, _forms(word)))})" for word in concept.split())
    return r"(?<![a-z])" + r"[\s-]+".join(each) + r"(?![a-z])"


def _forms(word: str) -> list[str]:
    forms = [word, f"{word}s", *_FORMS.get(word, ())]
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
