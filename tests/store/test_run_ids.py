"""A prefix stands only for an id that Folkmoot made."""

import shutil
from pathlib import Path

import pytest

from folkmoot import Agent, Conversation, InputError
from folkmoot.core.events import Start
from folkmoot.store import open_store
from folkmoot.testing import ScriptedModel


def held(path, name=None):
    model = ScriptedModel(["Hello."])
    talk = Conversation([Agent("Ada")], "Buses", model=model, store=path, run_id=name)
    talk.run(1)
    return talk


@pytest.mark.parametrize("name", ["user-12", "deadbeef0012", "b12abcd-team-1-2", "a%_*[1]2"])
def test_a_name_that_the_user_chose_is_found_only_in_full(tmp_path, name):
    held(path := tmp_path / "runs.db", name)
    assert open_store(path).find(name) == name
    for start in (name[:-1], name[:3], "%", "*"):
        with pytest.raises(InputError, match="no run"):
            Conversation.open(start, store=path)


def test_a_fork_of_a_named_run_has_an_id_that_can_be_shortened(tmp_path):
    fork = held(path := tmp_path / "runs.db", "mine").fork(1)
    assert open_store(path).find(fork.run_id[:5]) == fork.run_id


def test_a_name_does_not_make_a_prefix_ambiguous(tmp_path):
    made = held(path := tmp_path / "runs.db").run_id
    held(path, made[:6] + "-copy")
    assert open_store(path).find(made[:6]) == made


def test_a_run_named_last_can_be_reached(tmp_path):
    held(path := tmp_path / "runs.db", "last")
    held(path)
    assert open_store(path).find("last") == "last"


def test_one_repeat_of_a_bench_never_stands_for_another(tmp_path):
    store = open_store(tmp_path / "runs.db")
    store.append([Start(run="b12abcd-team-1-12", seq=1, topic="T", agents=("A",))])
    assert store.find("b12abcd") == "b12abcd-team-1-12"
    with pytest.raises(InputError, match="no run"):
        store.find("b12abcd-team-1-1")


def test_names_in_a_released_store_are_found_only_in_full(tmp_path):
    store = open_store(shutil.copy(Path(__file__).parent / "fixtures/format-1.db", tmp_path))
    with pytest.raises(InputError, match="no run"):
        store.find("debate-fin")
