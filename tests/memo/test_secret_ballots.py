from councillors import MOVE, SPLIT, STAY, council

from folkmoot.report import to_html, to_markdown, to_memo


def test_a_missing_statement_does_not_show_who_dissented():
    rankings = [[STAY, MOVE, SPLIT], [MOVE, STAY, SPLIT], [MOVE, SPLIT, STAY]]
    talk, _ = council(rankings, dissent="I'm sorry, but I can't help with that.")
    assert talk.run().gaps == [{"seat": "a participant", "cause": "refused"}]
    memo = to_memo(talk.events).decode()
    assert "Dissenting members who gave no statement: 1." in memo
    for report in (memo, to_markdown(talk.events), to_html(talk.events)):
        assert "Member 1 missed" not in report
        assert "Member 1 passes" not in report
