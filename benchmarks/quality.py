"""Counts what a reader would notice in conversations on a real model.

    python benchmarks/quality.py [--model M] [--labeller M] [--only SCENARIO]... [--store FILE]

It holds the conversations in quality.toml. Code makes every count but one: which side a speech
argues for is model-labelled, and the labeller is first tried on the speeches in sides.toml.
With --store, the runs are kept for `folkmoot show`, and those already there are not held again.
"""

import argparse
import tempfile
import tomllib
from collections import defaultdict
from pathlib import Path

from sides import favours, try_labeller

from folkmoot import Conversation
from folkmoot.engine.sentences import ends_on_a_sentence

COUNTS = {
    "whole": "Speeches that end on a sentence",
    "length": "Speeches that break no rule, such as their limit on words",
    "side": "Speeches that keep their side (model-labelled)",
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


def speech_marks(talk, run, labeller):
    """Each mark is a count's name, whether it was met, and the text that it is about."""
    debaters = {agent.name for agent in talk.agents if agent.stance}
    searched = {event.seat for event in talk.events if event.type == "toolset"}
    questions = _questions(talk)
    for said in (said for said in talk.messages if said.origin == "seat"):
        text = said.content
        yield "whole", "truncated" not in said.flags and ends_on_a_sentence(text), text
        yield "length", "breach" not in said.flags, text
        if said.speaker in debaters and said.key not in questions:
            # A picked quotation is on the seat's side by construction, so it is left out.
            own = text.rpartition("\n\n")[0] if "picked" in said.flags else text
            kept = favours(labeller, run["idea"], own) == (said.speaker == run["proposer"])
            yield "side", kept, f"{said.speaker}: {own}"
        if said.speaker in searched:
            quotes = any(citation.status == "verified" for citation in said.citations)
            yield "quotation", quotes, text
            yield "own quotation", quotes and "picked" not in said.flags, ""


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
    parser.add_argument("--labeller", default="local:small")
    parser.add_argument("--only", action="append", metavar="SCENARIO")
    parser.add_argument("--store", type=Path, metavar="FILE")
    options = parser.parse_args()
    runs = tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8"))["run"]
    marks = defaultdict(list)
    with tempfile.TemporaryDirectory() as folder:
        store = options.store or Path(folder, "quality.db")
        for run in runs:
            if options.only and run["scenario"] not in options.only:
                continue
            talk, result = hold(run, options.model, store)
            print(f"{talk.run_id}: {result.status}", flush=True)
            found = [*speech_marks(talk, run, options.labeller), *procedure_marks(talk, result)]
            for count, met, text in found:
                marks[count].append(met)
                if not met and text:
                    print(f"  missed {count}: {' '.join(text.split())}", flush=True)
    print(f"\n{options.model}")
    for count, title in COUNTS.items():
        if marks[count]:
            print(f"{sum(marks[count]):>4} of {len(marks[count]):<4}{title}")
    if marks["side"]:
        right = try_labeller(options.labeller)
        print(
            f"{sum(right):>4} of {len(right):<4}Known speeches that {options.labeller} labels right"
        )


if __name__ == "__main__":
    main()
