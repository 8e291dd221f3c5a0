"""An input of absurd size is refused, with its limit, before any work is done on it."""

from pathlib import Path

import pytest

from folkmoot.bench import records

SURVEY = {"questions": {"free": {"ask": "Should it be free?"}}}


@pytest.mark.parametrize("command", ["check", "run"])
@pytest.mark.parametrize(
    "protocol",
    [
        {"rounds": 10**9, "survey": SURVEY},
        {"rounds": 10**30},
        {"type": "debate", "rounds": 10**30},
        {"type": "parliament", "discussion": 10**30},
    ],
)
def test_a_protocol_of_absurd_length(cli, scenario, service, command, protocol):
    refused = cli(command, scenario(protocol=protocol))
    assert (refused.status, "the limit on" in refused.err, service.seen) == (2, True, [])


def test_a_setting_or_a_condition_of_absurd_length(cli, scenario):
    protocol = {"survey": SURVEY}
    assert (
        cli("check", scenario(protocol=protocol), "--set", f"protocol.rounds={10**9}").status == 2
    )
    long = {"long": {"protocol.rounds": 10**9}}
    assert "1,000,000" in cli("check", scenario(protocol=protocol, conditions=long)).err


def test_the_longest_protocols_are_estimated(cli, scenario):
    some = SURVEY | {"rounds": list(range(1, 5000))}
    for protocol in ({"rounds": 10**6, "survey": some}, {"rounds": 10**12}):
        assert "Estimate" in cli("check", scenario(protocol=protocol)).out


def test_a_bench_of_too_many_runs_or_arms(cli, scenario):
    words = "bench", scenario(), "--dry-run"
    assert cli(*words, "--repeats", 10**6).out.startswith("1,000,000 runs")
    for more in ([10**8], [10**30], [10**6, "--vary", "seed=1,2"]):
        refused = cli(*words, "--repeats", *more)
        assert (refused.status, "limit is 1,000,000" in refused.err) == (2, True)
    varied = [word for n in range(12) for word in ("--vary", f"key{n}=1,2,3,4,5,6,7,8,9")]
    assert "limit is 1,000." in cli(*words, *varied).err


def test_data_without_end(cli, scenario, monkeypatch):
    monkeypatch.setattr(records, "MOST_BYTES", 10**6)
    refused = cli("bench", scenario(), "--dry-run", "--data", Path("/dev/zero"))
    assert (refused.status, "larger than 1 MB" in refused.err) == (2, True)
