import errno
import json
import random
import shutil
import socket
from types import SimpleNamespace

import pytest

from folkmoot.core.model import ModelFault
from folkmoot.models.embedded import convert, weights
from folkmoot.models.embedded.background import Abandoned
from folkmoot.models.embedded.catalog import DEFAULT, SMALL, TINY, find_source

CONTENT = random.Random(0).randbytes(2_000_000)
ON_HUB = "owner/repo/a.gguf"
SOURCE = find_source(f"local:{ON_HUB}")
OBTAIN = f"""
from folkmoot.models.embedded import catalog, weights
weights.obtain(catalog.find_source("local:{ON_HUB}"), lambda: None)
"""


def obtain(source=SOURCE, check=lambda: None):
    return weights.obtain(source, check).path


def files_beside(source):
    return sorted(path.name for path in source.path.parent.iterdir() if path.suffix != ".lock")


def give_up_halfway():
    def check():
        if any(part.stat().st_size for part in SOURCE.path.parent.glob("*.part")):
            raise Abandoned

    with pytest.raises(Abandoned):
        obtain(check=check)
    [part] = SOURCE.path.parent.glob("*.part")
    return part


@pytest.fixture
def hub(hub):
    hub.files[ON_HUB] = CONTENT
    return hub


@pytest.fixture
def checkpoint(hub):
    """A checkpoint of one tensor, served under the tiny model's name."""
    index = json.dumps(
        {"model.norm.weight": {"dtype": "BF16", "shape": [2], "data_offsets": [0, 4]}}
    )
    numbers = "num_hidden_layers max_position_embeddings hidden_size intermediate_size rope_theta"
    more = "num_attention_heads num_key_value_heads rms_norm_eps vocab_size"
    config = dict.fromkeys(f"{numbers} {more} bos_token_id eos_token_id".split(), 1)
    texts = {
        "config.json": config | {"model_type": "llama"},
        "tokenizer.json": {"added_tokens": [], "model": {"vocab": {"a": 0}, "merges": ["a a"]}},
        "tokenizer_config.json": {"chat_template": "{{ messages }}"},
    }
    for name, value in texts.items():
        hub.files[f"{TINY.repo}/{name}"] = json.dumps(value).encode()
    tensors = len(index).to_bytes(8, "little") + index.encode() + bytes(4)
    hub.files[f"{TINY.repo}/model.safetensors"] = tensors


def test_a_download_names_its_size_and_draws_whole_lines_in_a_pipe(hub, capfd):
    assert obtain().read_bytes() == CONTENT
    out, err = capfd.readouterr()
    assert out == ""
    assert "owner/repo (2 MB)" in err.splitlines()[0]
    assert "100%" in err.splitlines()[-1]
    assert len(err.splitlines()) <= 12
    assert "\r" not in err.replace("\r\n", "") and "\x1b" not in err
    assert files_beside(SOURCE) == ["a.gguf"]


def test_the_hub_is_asked_for_the_file_and_told_nothing_else(hub, program):
    process = program(OBTAIN, AI_AGENT="some-agent", PYTHONIOENCODING="ascii:strict")
    assert process.wait() == 0
    assert {path for _, path, _ in hub.requests} == {"/owner/repo/resolve/main/a.gguf"}
    assert not any("agent/" in headers["User-Agent"] for _, _, headers in hub.requests)
    assert b"hf_made_up" not in process.stderr.read()


def test_a_file_at_hand_needs_no_hub(hub, capfd):
    obtain()
    hub.requests.clear()
    capfd.readouterr()
    assert obtain().is_file()
    assert (hub.requests, capfd.readouterr().err) == ([], "")


def test_the_default_names_a_key_before_it_downloads(hub, monkeypatch, capfd):
    monkeypatch.setenv("DEEPSEEK_API_KEY", "sk-secret")
    hub.files[f"{DEFAULT.repo}/{DEFAULT.files[0]}"] = CONTENT
    assert weights.obtain_or_fall_back(lambda: None) is DEFAULT
    err = capfd.readouterr().err
    assert err.index("DEEPSEEK_API_KEY") < err.index("--model deepseek:") < err.index("2 MB")
    assert "sk-secret" not in err


@pytest.mark.parametrize("status", [401, 403, 404])
def test_a_refused_default_falls_back_and_says_so(hub, checkpoint, status, capfd):
    hub.status_of_the_rest = status
    assert weights.obtain_or_fall_back(lambda: None) is TINY
    assert "only shows the machinery" in capfd.readouterr().err
    assert files_beside(TINY) == [TINY.path.name]


def test_the_small_model_is_the_first_fallback_and_is_kept_in_four_bits(hub, checkpoint, capfd):
    hub.files |= {path.replace(TINY.repo, SMALL.repo): body for path, body in hub.files.items()}
    obtain(TINY)
    assert weights.obtain_or_fall_back(lambda: None) is SMALL
    assert "Using local:small instead" in capfd.readouterr().err
    assert files_beside(SMALL) == ["SmolLM2-1.7B-Instruct-Q4_0.gguf"]


def test_a_hub_out_of_order_is_no_reason_to_download_a_toy(hub, checkpoint):
    hub.status_of_the_rest = 503
    with pytest.raises(ModelFault, match="HTTP 503"):
        weights.obtain_or_fall_back(lambda: None)
    assert not TINY.path.exists()


def test_without_a_hub_the_tiny_model_at_hand_stands_in(hub, checkpoint, monkeypatch):
    obtain(TINY)
    hub.silent = True
    monkeypatch.setattr(weights, "_PATIENCE_WITH_A_SPARE", 0.1)
    assert weights.obtain_or_fall_back(lambda: None) is TINY


def test_a_silent_hub_fails_whatever_the_library_would_wait(hub, program):
    hub.silent = True
    impatient = "from folkmoot.models.embedded import weights; weights.PATIENCE = 0.3"
    process = program(impatient + OBTAIN, HF_HUB_ETAG_TIMEOUT="100000")
    err = process.communicate(timeout=60)[1].decode()
    assert "did not answer" in err
    assert "HF_ENDPOINT" in err and "local:PATH.gguf" in err


def test_a_closed_port_names_the_other_routes_and_no_password(hub, monkeypatch):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        monkeypatch.setenv("HF_ENDPOINT", f"http://me:hunter2@127.0.0.1:{closed.getsockname()[1]}")
        with pytest.raises(ModelFault, match=r"(?s)HF_ENDPOINT.*local:PATH\.gguf") as caught:
            obtain()
    assert caught.value.kind == "lasting"
    assert "hunter2" not in str(caught.value)


@pytest.mark.parametrize("address", ["no-scheme", "http://[::1"])
def test_a_malformed_endpoint_is_named(hub, monkeypatch, address):
    monkeypatch.setenv("HF_ENDPOINT", address)
    with pytest.raises(ModelFault, match="address is not valid"):
        obtain()


def test_offline_mode_is_obeyed(hub, monkeypatch):
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    with pytest.raises(ModelFault, match="HF_HUB_OFFLINE"):
        obtain()
    assert hub.requests == []


def test_dropped_connections_are_continued(hub):
    hub.bytes_a_connection = 800_000
    assert obtain().read_bytes() == CONTENT
    ranges = [headers["Range"] for headers in hub.downloads()]
    assert ranges == [None, "bytes=800000-", "bytes=1600000-"]


def test_connections_that_get_no_further_end_the_download(hub):
    hub.bytes_a_connection, hub.ranges = 800_000, False
    with pytest.raises(ModelFault, match="connection"):
        obtain()
    assert not SOURCE.path.exists()
    hub.bytes_a_connection = None
    assert obtain().read_bytes() == CONTENT


def test_a_killed_download_goes_on_from_where_it_was(hub, program):
    hub.pause_at = 1_500_000
    process = program(OBTAIN)
    assert any(b"#" * 12 in line for line in process.stderr)
    process.kill()
    process.wait()
    assert not SOURCE.path.exists()
    hub.resume.set()
    assert obtain().read_bytes() == CONTENT
    assert hub.downloads()[-1]["Range"]
    assert files_beside(SOURCE) == ["a.gguf"]


def test_part_of_an_older_version_is_dropped(hub):
    give_up_halfway()
    hub.files[ON_HUB] = CONTENT[::-1]
    assert obtain().read_bytes() == CONTENT[::-1]
    assert files_beside(SOURCE) == ["a.gguf"]


def test_a_damaged_part_never_becomes_the_model(hub):
    give_up_halfway().write_bytes(bytes(1000))
    with pytest.raises(ModelFault, match="damaged"):
        obtain()
    assert obtain().read_bytes() == CONTENT


def test_two_processes_download_once(hub, program):
    hub.pause_at = 1000
    first = program(OBTAIN)
    assert hub.paused.wait(60)
    second = program(OBTAIN)
    assert b"Waiting for another download" in second.stderr.readline()
    hub.resume.set()
    assert (first.wait(), second.wait()) == (0, 0)
    assert len(hub.downloads()) == 1
    assert SOURCE.path.read_bytes() == CONTENT


def test_a_full_disk_is_found_before_the_download(hub, monkeypatch):
    monkeypatch.setattr(shutil, "disk_usage", lambda folder: SimpleNamespace(free=5000))
    with pytest.raises(ModelFault, match=r"needs 2 MB.*5 kB free"):
        obtain()
    assert hub.downloads() == []


def test_a_failed_conversion_keeps_the_download_for_the_next_try(hub, checkpoint, monkeypatch):
    def run_out_of_room(checkpoint, target, check, precision):
        target.write_bytes(b"GGUF")
        raise OSError(errno.ENOSPC, "No space left on device")

    with monkeypatch.context() as patch:
        patch.setattr(convert, "convert", run_out_of_room)
        with pytest.raises(ModelFault, match="No space left"):
            obtain(TINY)
    assert not TINY.path.exists()
    assert obtain(TINY).stat().st_size > 4
    assert len(hub.downloads()) == len(TINY.files)


def test_a_damaged_checkpoint_is_thrown_away(hub, checkpoint):
    hub.files[f"{TINY.repo}/model.safetensors"] = b"<html>Please log in</html>"
    with pytest.raises(ModelFault, match="cannot be converted"):
        obtain(TINY)
    assert files_beside(TINY) == []
