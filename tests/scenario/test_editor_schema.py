import json
from pathlib import Path

import pytest
from jsonschema import Draft202012Validator
from ruamel.yaml import YAML

from folkmoot import Conversation, InputError
from folkmoot.scenario import bundled, from_data, json_schema, load, starter

ROOT = Path(__file__).parents[2]
GOOD = {"topic": "t", "agents": [{"name": "A"}, {"name": "B"}]}


@pytest.fixture(scope="module")
def validator():
    Draft202012Validator.check_schema(schema := json_schema())
    return Draft202012Validator(schema)


def test_the_published_schema_is_current():
    published = json.loads((ROOT / "docs" / "scenario.schema.json").read_text(encoding="utf-8"))
    assert published == json_schema(), "folkmoot check --schema > docs/scenario.schema.json"


def test_every_file_that_ships_fits_the_schema(validator):
    folder = load("debate").folder
    files = [*(folder / f"{name}.yaml" for name, *_ in bundled()), *ROOT.glob("examples/*.yaml")]
    texts = [starter("en"), starter("zh"), *(file.read_text(encoding="utf-8") for file in files)]
    for text in texts:
        assert not list(validator.iter_errors(YAML(typ="safe").load(text)))


@pytest.mark.parametrize(
    "change",
    [
        {"topic": ""},
        {"agents": []},
        {"agents": [{"name": "A", "temprature": 1}]},
        {"agents": [{"name": "A", "temperature": 3}]},
        {"agents": [{"name": "A{n}", "count": 10**9}]},
        {"agents": [{"name": "A", "python": "no-reference"}]},
        {"model": {"name": "openai:x", "api_key": "x"}},
        {"protocol": "debat"},
        {"protocol": {"rounds": True}},
        {"protocol": {"type": "debate", "order": "random"}},
        {"protocol": {"type": "workflow"}},
        {"protocol": {"chair": "A"}},
        {"prompts": {"debate.opn": "Hi"}},
        {"limits": {"turns": 0}},
        {"extra": 1},
    ],
    ids=str,
)
def test_the_schema_and_the_loader_both_refuse_a_bad_file(validator, change):
    assert validator.is_valid(GOOD | {"$schema": "here", "x-anchors": [1]})
    assert not validator.is_valid(GOOD | change)
    with pytest.raises(InputError):
        Conversation(**from_data(GOOD | change).options())
