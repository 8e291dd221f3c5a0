"""Every later version must go on from the folders in fixtures/, so they are never made again."""

import json
import shutil
from pathlib import Path

import pytest
from bench_cases import scenario

from folkmoot import InputError
from folkmoot.bench import run_bench, tune
from folkmoot.bench.folder import FORMAT

FIXTURES = Path(__file__).with_name("fixtures")
WORDS = "talk.json", "--data", "rows.jsonl", "--baselines", "solo,vote"


def copied(version):
    shutil.copytree(FIXTURES / f"format-{version}", Path.cwd(), dirs_exist_ok=True)


def holds(now, then):
    """Fields may have been added since, and sentences reworded."""
    if isinstance(then, dict):
        kept = [key for key in then if key not in ("text", "notes", "format")]
        return all(key in now and holds(now[key], then[key]) for key in kept)
    if isinstance(then, list):
        return len(now) == len(then) and all(map(holds, now, then))
    return now == pytest.approx(then)


@pytest.mark.parametrize("version", range(1, FORMAT + 1))
def test_a_folder_of_each_format_goes_on_and_pays_only_for_new_rows(bench, service, version):
    copied(version)
    summary = json.loads(Path("out/summary.json").read_bytes())
    results = [*map(json.loads, Path("out/results.jsonl").read_bytes().splitlines())]
    same = bench(*WORDS, "--limit", 2)
    assert (same.status, service.seen, same.summary["format"]) == (0, [], FORMAT)
    assert holds(same.summary, summary)
    assert holds(same.results, results)
    more = bench(*WORDS)
    assert (more.arms["team"]["items"], len(service.requests)) == (3, 2 + 1 + 2)


@pytest.mark.parametrize(
    ("manifest", "hint"),
    [({"format": FORMAT + 1}, "Upgrade Folkmoot"), ({"format": 1, "id": 5}, "--overwrite")],
)
def test_a_folder_that_cannot_be_read_is_left_as_it_is(bench, service, manifest, hint):
    copied(1)
    Path("out/bench.json").write_text(json.dumps(manifest))
    before = Path("out/results.jsonl").read_bytes()
    refused = bench(*WORDS)
    assert (refused.status, hint in refused.err) == (2, True)
    assert Path("out/results.jsonl").read_bytes() == before


def test_someone_elses_bench_json_is_not_written_over(bench, service):
    copied(1)
    shutil.copy("talk.json", "bench.json")
    assert bench("bench.json", *WORDS[1:], out=".").status == 2
    assert Path("bench.json").read_bytes() == Path("talk.json").read_bytes()


@pytest.mark.parametrize("call", [run_bench, tune])
def test_python_calls_never_overwrite_their_own_data(service, call):
    rows = "".join(f'{{"question": "{n} + 1?", "answer": "{n + 1}"}}\n' for n in range(5))
    Path("out").mkdir()
    Path("out/results.jsonl").write_text(rows)
    with pytest.raises(InputError, match="which is an input"):
        call(scenario("Ada"), data="out/results.jsonl", out="out", overwrite=True)
    assert (Path("out/results.jsonl").read_text(), service.requests) == (rows, [])
