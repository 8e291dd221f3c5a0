"""Fails each call of an imported config in turn, and holds the run to the rule for endings."""

import json

import pytest
from stagehand import babble, said

from folkmoot import Conversation
from folkmoot.core.model import ModelFault, Reply
from folkmoot.testing import ScriptedModel

FAULTS = {
    "outage": ModelFault("passing", "It answered 503."),
    "refused": Reply("", "m", finish="filtered"),
    "empty": "",
}
FORMS = {"Judge": "Truth: 3\nStyle: 3\nAdvice: {}", "Hirer": "1. {}\n2. a cook\n3. a vet"}


def fluent(request):
    return FORMS.get(request.seat, "{}").format(babble(request))


@pytest.mark.parametrize("cause", FAULTS)
@pytest.mark.parametrize("kind", ["sequential", "concurrent", "task"])
def test_a_run_resumes_to_the_unbroken_one_or_names_the_gap(kind, cause, write, simulation, task):
    solving = task(rounds=2, role_assigner="role_description")
    config = solving if kind == "task" else simulation(["A", "B", "C"], 3, order=kind)
    file = write(json.dumps(config), "config.yaml")

    def run(failing):
        def answer(request):
            return FAULTS[cause] if len(model.requests) - 1 == failing else fluent(request)

        model = ScriptedModel(answer)
        talk = Conversation.from_file(file, model=model, seed=1)
        return talk, model, talk.run()

    whole, model, unbroken = run(None)
    assert (unbroken.status, unbroken.gaps) == ("finished", [])
    for number, request in enumerate(model.requests):
        talk, _, result = run(number)
        stops = cause == "outage" or request.seat == "Solver"
        assert result.status == ("failed" if stops else "finished")
        assert result.gaps == [{"seat": request.seat, "cause": cause}]
        if stops:
            assert (talk.run().gaps, said(talk)) == ([], said(whole))
