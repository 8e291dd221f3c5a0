import pytest

from folkmoot.scenario.originals import bundled_files
from folkmoot.scenario.rewriting import keys_in, rewritten


@pytest.mark.parametrize("name", [name for name in bundled_files() if "-zh" not in name])
def test_a_changed_scenario_says_the_change_and_keeps_every_comment(name):
    text = bundled_files()[name].read_text("utf-8")
    keys = keys_in(text)
    assert rewritten(text, keys) == text
    first, *others = keys["agents"]
    first.pop("temperature", None)
    keys |= {"topic": "No: #1\n{or} 茶", "agents": [first | {"role": "007"}, *others[:-1]]}
    changed = rewritten(text, keys)
    assert keys_in(changed) == keys
    assert all(line.partition("# ")[2] in changed for line in text.splitlines())


def test_keys_with_a_mistake_are_still_written():
    assert rewritten("topic: Tea?  # Mine.\n", {"topic": ""}) == "# Mine.\ntopic: ''\n"
