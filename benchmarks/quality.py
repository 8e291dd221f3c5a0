"""Counts what a reader would notice in conversations on a real model.

    python benchmarks/quality.py [--model M] [--only SCENARIO]... [--store FILE]

It holds the conversations in quality.toml. Code makes every count but one: which side a speech
argues for is model-labelled, by sides.py, which is also tried on the speeches in sides.toml.
With --store, the runs are kept for `folkmoot show`, and those already there are not held again.
"""

import argparse
import json
import subprocess
import tempfile
import tomllib
from collections import defaultdict
from pathlib import Path

from environments import python_with

from folkmoot import Conversation
from folkmoot.text.sentences import ends_on_a_sentence, sentences_of

HERE = Path(__file__).parent
LABELLER = ["torch==2.14.1", "transformers==5.27.1"]
COUNTS = {
    "whole": "Speeches that end on a sentence",
    "length": "Speeches that break no rule, such as their limit on words",
    "side": "Speeches that keep their side (model-labelled)",
    "labeller": "Speeches of a known side that the labeller gets right",
    "quotation": "Speeches in evidence-debate with a verified quotation",
    "own quotation": "... that the seat wrote itself, and did not pick",
    "ballot": "Valid ballots and judges' scorecards",
    "reason": "... that give a reason",
    "minute": "Minutes that hold a decision",
    "result": "Runs that finish with a whole result and no turn lost",
}
_SHORTEST_DECISION = 4
"""In words. A model that has nothing to record writes "None" or "To be decided"."""


def hold(run, model, store):
    name = f"{run['scenario']}-{run['seed']}"
    talk = Conversation.from_file(
        run["scenario"],
        model=model,
        overrides=run.get("set"),
        seed=run["seed"],
        store=store,
        run_id=name,
    )
    return talk, talk.run()


def speech_marks(talk):
    """Each mark is a count's name, whether it was met, and the text that it is about."""
    searched = {event.seat for event in talk.events if event.type == "toolset"}
    for said in (said for said in talk.messages if said.origin == "seat"):
        text = said.content
        yield "whole", "truncated" not in said.flags and ends_on_a_sentence(text), text
        yield "length", "breach" not in said.flags, text
        if said.speaker in searched:
            quotes = any(citation.status == "verified" for citation in said.citations)
            yield "quotation", quotes, text
            yield "own quotation", quotes and "picked" not in said.flags, ""


def arguments_in(talk):
    """Each debater's speeches, with its stance and its opponent's."""
    stances, questions = {a.name: a.stance for a in talk.agents if a.stance}, _questions(talk)
    for said in talk.messages:
        if (stance := stances.get(said.speaker)) and said.key not in questions:
            # A picked quotation comes from the side's own files, so it would flatter the count.
            own = said.content.rpartition("\n\n")[0] if "picked" in said.flags else said.content
            yield own, stance, *(set(stances.values()) - {stance})


def side_marks(arguments):
    known = [
        (speech, stance, *(set(debate) - {stance}))
        for debate in tomllib.loads((HERE / "sides.toml").read_text(encoding="utf-8"))["debate"]
        for stance, speeches in debate.items()
        for speech in speeches
    ]
    cases, command = [*arguments, *known], [python_with(LABELLER), HERE / "sides.py"]
    # A reply often opens with its opponent's view, so its last sentence counts once more.
    asked = [([text, *sentences_of(text.strip('"'))[-1:]], *stances) for text, *stances in cases]
    labels = json.loads(subprocess.check_output(command, input=json.dumps(asked).encode()))
    for at, ((speech, stance, _), kept) in enumerate(zip(cases, labels, strict=True)):
        yield "side" if at < len(arguments) else "labeller", kept, f"({stance}) {speech}"


def _questions(talk):
    """The keys of the questions in a cross-examination, which argue for nothing."""
    setup = next(event for event in talk.events if event.type == "setup")
    phases = setup.scenario["protocol"].get("phases", [])
    if "cross-examination" not in phases:
        return set()
    speeches = [said.key for said in talk.messages if said.origin == "seat"]
    first = 2 * phases.index("cross-examination")
    return set(speeches[first : first + 4 : 2])


def procedure_marks(talk, result):
    calls = [event for event in talk.events if event.type == "call"]
    answers = {event.key: event for event in talk.events if event.type == "answer"}
    for key in {call.key for call in calls if call.purpose in ("vote", "judging")}:
        yield "ballot", key in answers, key
        yield "reason", key in answers and bool(answers[key].data.get("reason")), key
    for minute in (said.metadata["minute"] for said in talk.messages if "minute" in said.metadata):
        decision = minute["decision"]
        yield "minute", len(decision.split()) >= _SHORTEST_DECISION, decision
    lost = any(event.type == "pass" for event in talk.events)
    yield "result", result.status == "finished" and not result.gaps and not lost, result.reason


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--model", default="local:small")
    parser.add_argument("--only", action="append", metavar="SCENARIO")
    parser.add_argument("--store", type=Path, metavar="FILE")
    options = parser.parse_args()
    runs = tomllib.loads((HERE / "quality.toml").read_text(encoding="utf-8"))["run"]
    marks, arguments = defaultdict(list), []

    def count(*found):
        for name, met, text in found:
            marks[name].append(met)
            if not met and text:
                print(f"  missed {name}: {' '.join(text.split())}", flush=True)

    with tempfile.TemporaryDirectory() as folder:
        for run in runs:
            if not options.only or run["scenario"] in options.only:
                talk, result = hold(run, options.model, options.store or Path(folder, "runs.db"))
                print(f"{talk.run_id}: {result.status}", flush=True)
                count(*speech_marks(talk), *procedure_marks(talk, result))
                arguments += arguments_in(talk)
    if arguments:
        print("Labelling sides.", flush=True)
        count(*side_marks(arguments))
    print(f"\n{options.model}")
    for name, title in COUNTS.items():
        if marks[name]:
            print(f"{sum(marks[name]):>4} of {len(marks[name]):<4}{title}")


if __name__ == "__main__":
    main()
