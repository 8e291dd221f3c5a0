from folkmoot.models.embedded.length_grammar import length_grammar


def test_only_a_seat_with_sources_can_end_on_a_label():
    assert "[S" in length_grammar(90, quoting=True)
    assert "[S" not in length_grammar(90, quoting=False)
