"""Evidence that a seat should have had, and did not, is a gap in the result."""

import pytest
from stagehand import babble, of_type, talk_of

from folkmoot import Agent, Rounds


def run(agents, **options):
    talk, _ = talk_of(
        babble, agents=agents, embeddings="none", protocol=Rounds(rounds=1), **options
    )
    gaps = [(gap["seat"], gap["cause"]) for gap in talk.run().gaps]
    return gaps, [note.text for note in of_type(talk, "note") if note.warning]


def test_an_unreadable_document_is_a_gap_for_each_seat_that_was_to_have_it(tmp_path):
    (tmp_path / "fares.txt").write_text("Bus fares fell.")
    (tmp_path / "audit.pdf").write_text("junk")
    agents = [Agent(name, documents=tmp_path) for name in ("Ann", "Bo")]
    gaps, [warning] = run([*agents, Agent("Cy")])
    assert gaps == [("Ann", "document"), ("Bo", "document")] and "audit.pdf" in warning


@pytest.mark.parametrize("tools", [[], ["calculator"]])
def test_evidence_for_all_with_no_source_anywhere_is_a_gap(tools):
    gaps, warnings = run([Agent("Ann"), Agent("Bo", tools=tools)], evidence="required")
    assert gaps == [("Ann", "no_sources"), ("Bo", "no_sources")]
    assert warnings[0].startswith("Ann must give evidence")


@pytest.mark.parametrize(("own", "gaps"), [({}, []), ({"evidence": "required"}, ["no_sources"])])
def test_a_chair_needs_no_sources_unless_it_is_told_to_have_them(own, gaps):
    agents = [Agent("Chair", **own), Agent("Bo", documents=lambda query, limit: ["Fares fell."])]
    assert [cause for _, cause in run(agents, evidence="required")[0]] == gaps
