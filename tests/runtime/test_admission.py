import gc

import pytest
from stagehand import talk_of


@pytest.mark.parametrize(
    ("seats", "usual", "during"), [(2, 700, 700), (60, 700, 50_000), (60, 0, 0)]
)
def test_only_a_crowd_slows_the_collector_and_only_while_it_runs(seats, usual, during):
    before = gc.get_threshold()
    gc.set_threshold(usual)
    try:
        talk, _ = talk_of(lambda _: str(gc.get_threshold()[0]), *map(str, range(seats)))
        assert talk.step().content == str(during)
        assert gc.get_threshold() == (usual, *before[1:])
    finally:
        gc.set_threshold(*before)
