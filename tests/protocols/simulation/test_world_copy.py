"""Whatever a referee does to the state in place, the log gets what a full comparison would give."""

import copy
import heapq
import json
import pickle
import random

import pytest
from stagehand import babble, of_type, talk_of

from folkmoot import InputError, Rounds
from folkmoot.core.codec import as_json
from folkmoot.core.merge_patch import difference, patched, patched_by_all
from folkmoot.protocols.simulation.world_copy import WorldCopy

KEYS = "abcd"


def value(chance, depth=2):
    kind = chance.randrange(5 if depth else 2)
    if kind < 2:
        return chance.choice([2, 3.5, "x", "y"])
    if kind == 2:
        return [value(chance, depth - 1) for _ in range(chance.randrange(3))]
    return {key: value(chance, depth - 1) for key in chance.sample(KEYS, chance.randrange(4))}


READS = [
    lambda table, key: table[key],
    lambda table, key: table.get(key),
    lambda table, key: table.setdefault(key, 0),
    lambda table, key: next(each for name, each in table.items() if name == key),
    lambda table, key: list(table.values())[list(table).index(key)],
    lambda table, key: {**table}[key],
    lambda table, key: table.copy()[key],
    lambda table, key: (table | {})[key],
    lambda table, key: copy.copy(table)[key],
]
WRITES = [
    lambda table, key, new: table.__setitem__(key, new),
    lambda table, key, new: table.__setitem__(key, None),
    lambda table, key, new: table.__setitem__(7, new),
    lambda table, key, new: table.pop(key, None),
    lambda table, key, new: key in table and table.__delitem__(key),
    lambda table, key, new: table.setdefault(key, new),
    lambda table, key, new: table.update({key: new}),
    lambda table, key, new: table.__ior__({key: new}),
    lambda table, key, new: table.clear(),
    lambda table, key, new: table.update(a=table.get(key, 2)),
    lambda table, key, new: table.update(b=table.pop(key, 2)),
]


def meddle(state, chance):
    held = state
    while isinstance(held, dict) and (key := chance.choice(KEYS)) in held:
        inner = chance.choice(READS)(held, key)
        if not isinstance(inner, dict | list) or chance.random() < 0.2:
            break
        held = inner
    if isinstance(held, dict):
        chance.choice(WRITES)(held, chance.choice(KEYS), value(chance))
    elif held and isinstance(held[0], dict):
        held[0]["a"] = value(chance, 0)
    else:
        held.append(value(chance, 1))


@pytest.mark.parametrize("seed", range(8))
def test_any_changes_in_place_give_the_patch_of_a_full_comparison(seed):
    chance = random.Random(seed)
    for _ in range(40):
        plain = {key: value(chance, 3) for key in KEYS}
        world = WorldCopy(as_json(plain))
        for _ in range(8):
            before = as_json(plain)
            for step in [chance.random() for _ in range(chance.randrange(1, 5))]:
                meddle(plain, random.Random(step))
                meddle(world.state, random.Random(step))
            patch = world.changes()
            assert patch == difference(before, as_json(plain))
            world.revert()
            assert json.loads(json.dumps(world.state)) == before
            world.apply(patch)
            plain = as_json(patched(before, patch))
            assert world.recorded == plain == as_json(world.state)


def test_patches_in_one_go_leave_the_state_and_the_patches_alone():
    state, patches = {"a": {"b": 1}, "c": 2}, [{"a": {"d": {"e": 1}}}, {"a": {"d": {"f": 2}}}]
    kept = copy.deepcopy((state, patches))
    assert patched_by_all(state, [*patches, {"c": None}]) == {"a": {"b": 1, "d": {"e": 1, "f": 2}}}
    assert (state, patches) == kept


def test_a_heap_a_new_state_and_copies_work_and_only_a_referee_changes_anything():
    def describer(scene, seat):
        scene.state["queue"].clear()
        scene.state["spoilt"] = True

    def referee(scene, actions):
        heapq.heappush(scene.state["queue"], -len(scene.messages))
        copy.deepcopy(scene.state)["queue"].clear()
        assert type(pickle.loads(pickle.dumps(scene.state))) is dict
        if actions[0].seat == "Cy":
            scene.state = {"heap": scene.state["queue"]}

    protocol = Rounds(rounds=1, world={"queue": []}, describer=describer, referee=referee)
    talk, _ = talk_of(babble, protocol=protocol)
    assert talk.run().status == "finished"
    assert talk.state == {"heap": [-3, -1, -2]}


def test_a_patch_holds_only_what_changed_and_what_is_not_json_is_refused():
    def referee(scene, actions):
        scene.state["scores"][actions[0].seat] += 1 if scene.round == 1 else 0
        scene.state["seen"] = {1, 2} if scene.round == 2 else 0
        scene.state["odd"] = object() if scene.round == 3 else 0

    talk, _ = talk_of(babble, protocol=Rounds(world={"scores": {}}, referee=referee))
    with pytest.raises(InputError, match="only JSON values"):
        talk.run()
    assert [change.patch for change in of_type(talk, "change")[2:]] == [
        {"scores": {"Bo": 1}},
        {"scores": {"Cy": 1}},
        {"seen": [1, 2]},
    ]
