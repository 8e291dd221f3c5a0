"""Fails each call of each bundled protocol in turn, and holds the run to the rule for endings."""

import itertools

import pytest
from stagehand import babble, of_type, said, seats, talk_of

from folkmoot import Agent
from folkmoot.core.codec import encode
from folkmoot.core.model import ModelFault, Reply, Request, Turn

FAULTS = {
    "outage": ModelFault("passing", "It answered 503."),
    "refused": Reply("", "m", finish="filtered"),
    "empty": "",
}
STEPS = [
    {"name": "draft", "seat": "Ann"},
    {"name": "review", "seat": "Bo", "next": {"long": "polish", "short": "polish"}},
    {"name": "polish", "seat": "Di"},
    {"name": "verdict", "seat": "Cy", "reply_schema": {"type": "object", "properties": {}}},
]
WORLD = {
    "rounds": 2,
    "actions": ["speak", {"name": "try", "parameters": {"luck": "count"}}],
    "game_master": "Cy",
    "survey": {"questions": {"glad": {"ask": "Glad?"}}, "rounds": [2]},
}
PHASES = {
    "rounds": 1,
    "moderator_opens": True,
    "phases": [{"name": "night", "acting": "awake"}, {"name": "day", "order": "concurrent"}],
    "actions": [{"name": "pick", "choices": {"whom": "awake"}}],
    "world": {"awake": ["Ann", "Di"]},
}
# Each with the calls that its result depends on, by seat and purpose. -1 is only the last.
PROTOCOLS = {
    "rounds": ({"rounds": 2}, {}),
    "at once": ({"rounds": 1, "order": "concurrent", "rate": True, "track": {"up": "boolean"}}, {}),
    "moderated": ({"rounds": 1, "order": "hands"}, {}),
    "phases": (PHASES, {}),
    "world": (WORLD, {("Cy", "ruling"): None}),
    "debate": ({"type": "debate", "chair": "Cy", "rounds": 1}, {("Cy", "speech"): -1}),
    "judged": (
        {"type": "debate", "judge": "Cy", "rounds": 1, "fact_checker": "Bo"},
        {("Cy", "judging"): None},
    ),
    "jury": ({"type": "debate", "judge": ["Bo", "Cy"], "rounds": 2}, {("Bo", "judging"): None}),
    "meeting": ({"type": "meeting", "max_items": 2}, {("Ann", "speech"): -1}),
    "parliament": ({"type": "parliament", "discussion": 1, "amend": True}, {}),
    "council": ("council", {("Chair", "memo"): None, ("Chair", "choice"): None}),
    "survey": ({"type": "survey", "questions": {"glad": {"ask": "Glad?"}}}, {}),
    "panel": ({"type": "panel", "rounds": 1, "answer": "number"}, {}),
    "team": (
        {"type": "team", "rounds": 2, "recruit": "experts", "evaluator": "Cy"},
        {("Ann", "speech"): None},
    ),
    "workflow": (
        {"type": "workflow", "steps": STEPS},
        {("Ann", "speech"): None, ("Bo", "choice"): None, ("Cy", "speech"): None},
    ),
}
MAJORITIES = ("proposal", "vote")


class Trial:
    """A run in which the call numbered `failing` fails, and fails again, until it is mended."""

    def __init__(self, protocol, person, failing=None, fault=None):
        self.failing, self.fault, self.failed, self.numbers = (
            failing,
            fault,
            None,
            itertools.count(),
        )
        agents = [
            *seats("Ann", memory={"type": "summary", "messages": 6}),
            *seats("Bo", "Cy"),
            Agent("Di", human=person),
        ]
        self.talk, self.model = talk_of(self.answer, agents=agents, protocol=protocol, seed=3)

    def answer(self, request):
        if next(self.numbers) == self.failing:
            self.failed = request
        again = self.failed and (request.seat, request.seed) == (self.failed.seat, self.failed.seed)
        return self.fault if again and self.fault is not None else babble(request)

    def run(self):
        while (result := self.talk.run()).status == "waiting":
            question = self.talk.questions[0]
            words = babble(Request([Turn("user", (question.cue,))], schema=question.schema))
            self.talk.answer(words if isinstance(words, str) else encode(words), seat="Di")
        return result


@pytest.mark.parametrize("person", [False, True])
@pytest.mark.parametrize("cause", FAULTS)
@pytest.mark.parametrize("name", PROTOCOLS)
def test_a_run_stops_and_resumes_to_the_unbroken_one_or_names_the_gap(name, cause, person):
    protocol, needed = PROTOCOLS[name]
    whole = Trial(protocol, person)
    unbroken, calls = whole.run(), [(r.seat, r.purpose) for r in whole.model.requests]
    assert unbroken.status == "finished"
    for number, (seat, purpose) in enumerate(calls):
        trial = Trial(protocol, person, number, FAULTS[cause])
        result, which = trial.run(), needed.get((seat, purpose), 0)
        vital = which is None or (which == -1 and (seat, purpose) not in calls[number + 1 :])
        where = number, seat, purpose, result.reason
        if result.status == "failed":
            assert (result.result, {"seat": seat, "cause": cause} in result.gaps) == (None, True)
            assert not [each for each in of_type(trial.talk, "pass") if each.cause == cause], where
            trial.fault = None
            resumed = trial.run()
            assert said(trial.talk) == said(whole.talk), where
            assert (resumed.result, resumed.gaps) == (unbroken.result, unbroken.gaps), where
            continue
        assert result.status == "finished", where
        assessing = name == "council" and (seat, purpose) not in calls[:number]
        assessing |= name == "panel"
        assert cause != "outage" or purpose in MAJORITIES or assessing, where
        named = "a participant" if purpose == "statement" else seat
        if {"seat": named, "cause": cause} in result.gaps:
            assert not vital, where
        else:
            # The seat was asked again, or had answered already and was being asked to do better.
            assert purpose == "re-ask" or (cause == "empty" and trial.failed.schema), where
            assert not [each for each in of_type(trial.talk, "pass") if each.seat == seat], where
