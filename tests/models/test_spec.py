import pytest

from folkmoot.core.errors import InputError
from folkmoot.core.options import json_schema, parse
from folkmoot.models import ModelSpec

SECRET = "hunter2hunter2"
SHAPED = "sk-" + "Ab1" * 8


def spec(**keys):
    return parse(ModelSpec, {"name": "vllm:m", **keys})


@pytest.mark.parametrize(
    ("keys", "path"),
    [
        ({"headers": {"Authorization": f"Bearer {SECRET}"}}, ("headers", "Authorization")),
        ({"headers": {"X-Api-Key": SECRET}}, ("headers", "X-Api-Key")),
        ({"headers": {"X-Note": SHAPED}}, ("headers", "X-Note")),
        ({"headers": {"Authorization": "${KIND} " + SHAPED}}, ("headers", "Authorization")),
        ({"body": {"auth": [{"api_key": SECRET}]}}, ("body", "auth", 0, "api_key")),
        ({"base_url": f"https://me:{SECRET}@host.invalid/v1"}, ("base_url",)),
        ({"base_url": f"https://host.invalid/v1?key={SECRET}"}, ("base_url",)),
        (
            {"fallback": ["local", {"name": "vllm:n", "headers": {"Cookie": SECRET}}]},
            ("fallback", 1, "headers", "Cookie"),
        ),
    ],
)
def test_a_written_out_credential_is_refused_and_not_repeated(keys, path):
    with pytest.raises(InputError, match="holds a credential") as raised:
        spec(**keys).refuse_secrets()
    assert raised.value.path == path
    assert SECRET not in str(raised.value)
    assert SHAPED not in str(raised.value)


def test_variables_and_ordinary_fields_are_not_taken_for_credentials():
    harmless = spec(
        base_url="https://me:${PASSWORD}@host.invalid/v1?api-version=1&key=${KEY}",
        headers={"Authorization": "Bearer ${TOKEN}", "X-Title": "Debate", "Idempotency-Key": "7"},
        body={"max_tokens": 5, "eos_token": "</s>", "prompt_cache_key": "debate"},
    )
    assert harmless.refuse_secrets() is None


@pytest.mark.parametrize(
    ("keys", "said"),
    [
        ({"api_key": SHAPED}, 'Did you mean "api_key_env"'),
        ({"api_key_env": SHAPED}, "not the key itself"),
        ({"api_key_env": "a1b2c3d4e5f6a7b8c9d0e1f2"}, "not the key itself"),
        ({"base_url": f"host.invalid/{SHAPED}"}, "must be an address"),
        ({"base_url": "http://host.invalid:port"}, "must be an address"),
        ({"headers": {"X-A": f"{SHAPED}\r\nX-B: 1"}}, "on one line"),
        ({"body": {"stream": True}}, 'sets "stream" itself'),
        ({"retries": -1}, "retries"),
        ({"price": {"input": 1}}, '"output" is missing'),
        ({"json": "shema"}, 'Did you mean "schema"'),
    ],
)
def test_a_bad_option_is_named(keys, said):
    with pytest.raises(InputError, match=said) as raised:
        spec(**keys)
    assert raised.value.path[0] == next(iter(keys))
    assert SHAPED not in str(raised.value)


def test_every_key_is_described_for_editors():
    keys = json_schema(ModelSpec)["$defs"]["ModelSpec"]["properties"]
    assert [name for name, key in keys.items() if not key.get("description")] == []
