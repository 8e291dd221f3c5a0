import sys

import pytest

from folkmoot import Conversation
from folkmoot.scenario import estimate, load

SEATS = """
    from __future__ import annotations
    from dataclasses import dataclass
    from folkmoot import Agent

    @dataclass
    class Word:
        text: str

    class Loud(Agent):
        def __init__(self, name, role):
            super().__init__(name, role)

        def reply(self, messages):
            return Word(self.role.upper()).text

    def plain(messages):
        from sibling import WORD
        return f"{WORD} {len(messages)}"

    async def awaited(messages):
        return {"content": "async", "metadata": {"heard": len(messages)}}

    async def twice(floor, seat, times=2):
        for _ in range(times):
            said = await floor.ask(seat)
        return said

    def shout(outputs):
        return outputs["topic"].upper()

    def none():
        pass

    NUMBER = 1
    """


def seat(reference):
    return f"topic: Tea\nagents:\n  - name: A\n    python: {reference}\n"


def test_python_fills_seats(write):
    write(SEATS, "场景/code/seats.py")
    write("WORD = 'near'", "场景/code/sibling.py")
    file = write(
        r"""
        topic: Tea
        agents:
          - {name: "L{n}", count: 2, role: "hi {n}", python: "code/seats.py:Loud"}
          - {name: P, python: 'code\seats.py:plain'}
          - {name: W, python: "code/seats.py:awaited"}
        protocol: {rounds: 1}
        """,
        "场景/s.yaml",
    )
    messages = Conversation.from_file(file).run().messages
    assert [message.content for message in messages] == ["HI 1", "HI 2", "near 2", "async"]
    assert messages[-1].metadata == {"heard": 3}


def test_an_absolute_path_may_hold_a_colon(write, tmp_path):
    # On Windows the drive supplies the colon.
    file = write(SEATS, "seats.py" if sys.platform == "win32" else "C:/seats.py")
    talk = Conversation.from_file(write(seat(f"{tmp_path / file}:awaited")))
    assert talk.step().content == "async"


def test_a_protocol_of_your_own_gets_its_keys(write):
    write(SEATS, "own.py")
    file = write(seat("own.py:awaited") + "protocol: {type: 'own.py:twice', seat: A, times: 4}")
    talk = Conversation.from_file(file)
    assert len(talk.run().messages) == 4
    assert talk.events[0].protocol == "twice"
    assert estimate(load(file)).unknown


def test_a_workflow_step_runs_a_function(write):
    write(SEATS, "own.py")
    steps = "protocol: {type: workflow, steps: [{name: s, run: 'own.py:shout'}]}"
    assert Conversation.from_file(write(seat("own.py:plain") + steps)).run().result == "TEA"


def test_a_file_is_run_once_however_it_is_reached(write, capsys):
    write("print('loaded')\ndef f(messages): return 'x'", "once.py")
    write("from once import f", "other.py")
    more = "  - {name: B, python: 'once.py:f'}\n  - {name: C, python: './once.py:f'}"
    file = write(seat("other.py:f") + more)
    load(file).options()
    load(file).amended(topic="Coffee").options()
    assert capsys.readouterr().out == "loaded\n"


def test_scenarios_do_not_share_files_of_the_same_name(write):
    for folder in ("one", "two"):
        write(f"WORD = {folder!r}", f"{folder}/words.py")
        write("from words import WORD\ndef f(messages): return WORD", f"{folder}/agents.py")
        write(seat("agents.py:f"), f"{folder}/s.yaml")
    said = [Conversation.from_file(folder).step().content for folder in ("one", "two", "one")]
    assert said == ["one", "two", "one"]


def test_a_file_does_not_hide_the_standard_module_of_its_name(write):
    write("import json\ndef f(messages): return json.dumps('x')", "json.py")
    assert Conversation.from_file(write(seat("json.py:f"))).step().content.strip('"') == "x"
    assert not hasattr(sys.modules["json"], "f")


def test_an_edited_file_is_read_again(write):
    for word in ("old", "new"):
        write(f"def f(messages): return {word!r}", "edited.py")
        assert Conversation.from_file(write(seat("edited.py:f"))).step().content == word


def test_an_estimate_makes_none_of_the_users_agents(write):
    write("import folkmoot\nclass A(folkmoot.Agent):\n  def __init__(self, *_): 1 / 0", "own.py")
    assert estimate(load(write(seat("own.py:A")))).calls == 3


@pytest.mark.parametrize(
    ("reference", "code", "words"),
    [
        ("own.py", SEATS, "the form file.py:name"),
        ("onw.py:plain", SEATS, 'Did you mean "own.py"?'),
        ("own.py:plian", SEATS, 'Did you mean "plain"?'),
        ("own.py:NUMBER", SEATS, "not a function"),
        ("own.py:Word", SEATS, "subclass of folkmoot.Agent"),
        ("own.py:none", SEATS, "takes the messages"),
        ("own.py:Loud\n    top_p: 1", SEATS, "unexpected keyword argument 'top_p'"),
        ("own.py:f\n    human: true", SEATS, "both"),
        ("own.py:f", "\ndef f(:", "syntax error on line 2"),
        ("own.py:f", "\n\n1 / 0", "ZeroDivisionError on line 3"),
        ("own.py:f", "import no_such_module", "No module named 'no_such_module'"),
        ("own.py:f", "raise SystemExit(3)", "SystemExit"),
    ],
    ids=range(12),
)
def test_a_bad_reference_is_located(write, refusal, reference, code, words):
    write(code, "own.py")
    message = refusal(seat(reference))
    assert message.startswith("s.yaml:4: ")
    assert words in message


@pytest.mark.parametrize(
    ("keys", "line", "words"),
    [
        ("type: own.py:shout", 6, "async def"),
        ("type: own.py:twice", 6, 'needs the key "seat"'),
        ("type: own.py:twice\n  seat: A\n  time: 2", 8, 'Did you mean "times"?'),
        ("type: workflow\n  steps:\n  - name: s\n    run: own.py:none", 9, "one argument"),
        ("type: workflow\n  steps:\n  - name: s\n    run: 5", 9, "file.py:name"),
    ],
)
def test_a_bad_protocol_reference_is_located(write, refusal, keys, line, words):
    write(SEATS, "own.py")
    message = refusal(seat("own.py:plain") + f"protocol:\n  {keys}")
    assert message.startswith(f"s.yaml:{line}: ")
    assert words in message
