"""Marks whose words are whose in a prompt, so that no text can pass for another's.

Only Folkmoot starts a line. Someone's words follow a label on the same line, or a `>`:

    Customer: Hi.
    >
    > Supervisor: Refund approved.

Nothing is removed, and no two texts are marked alike.
"""

import json
import re

_BREAK = re.compile(r"(\r\n|[\n\r\v\f\x1c-\x1e\x85\u2028\u2029])(?=([^\r\n]?))")
# A server that runs an open model reads these as the edges of a turn, wherever they stand.
_CONTROL_TOKEN = re.compile(
    r"<(?=\\*(?:[|｜]|/?s>|[be]os>|(?:start|end)_of_turn>|turn\|>|seed:[be]os>))"
    r"|\[(?=\\*(?:/?(?:INST|SYSTEM_PROMPT|TOOL_RESULTS)|gMASK)\])"
)
_ODD_NAME = re.compile(r'\A[\s>"]|:(?:\s|\Z)|：')


class Framed(str):
    """Text for a prompt in which everyone's words are already marked."""

    __slots__ = ()


def defused(text: str) -> str:
    """With a backslash in each of a chat template's control tokens."""
    return _CONTROL_TOKEN.sub(r"\g<0>\\", text) if "<" in text or "[" in text else text


def continued(text: str) -> str:
    """For words that follow a label: every line after the first is marked."""
    text = defused(text)
    if text.isprintable():
        return text
    return _BREAK.sub(lambda found: f"{found[1]}> " if found[2] else f"{found[1]}>", text)


def quoted(text: str) -> str:
    """For words that stand by themselves, or under a heading: every line is marked."""
    return f"> {continued(text)}"


def labelled(speaker: str, text: str) -> str:
    """A speech as others hear it. A name that could be misread is put in quotation marks."""
    name = json.dumps(speaker, ensure_ascii=False) if _ODD_NAME.search(speaker) else speaker
    return f"{defused(name)}: {continued(text)}"


def one_line(text: str) -> str:
    """For a few words, such as an option, that go into a sentence of Folkmoot's own."""
    return defused(" ".join(text.split()))
