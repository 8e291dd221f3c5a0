import asyncio
import gc

from stagehand import talk_of

from folkmoot.runtime.admission import admission


def test_a_crowd_leaves_the_garbage_collector_alone():
    talk, _ = talk_of(lambda _: str(gc.get_threshold()), *map(str, range(60)))
    assert talk.step().content == str(gc.get_threshold())


async def test_runs_that_start_together_are_let_in_a_few_at_a_time():
    waiting = [asyncio.create_task(admission()) for _ in range(20)]
    await waiting[0]
    assert sum(task.done() for task in waiting) < 20
    await asyncio.gather(*waiting)
