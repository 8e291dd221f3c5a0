import shutil
from types import SimpleNamespace

from folkmoot.models.embedded import diagnose
from folkmoot.models.embedded.catalog import TINY, find_source


def findings():
    return {finding.subject: finding for finding in diagnose()}


def test_a_new_installation_is_told_what_it_would_download(hub, cache, monkeypatch):
    monkeypatch.setattr(shutil, "disk_usage", lambda folder: SimpleNamespace(free=9e9))
    found = findings()
    assert all(finding.ok for finding in found.values())
    assert "1.28 GB" in found["local"].text and "271 MB" in found["local:tiny"].text
    assert "480 MB" in found["local embeddings"].text
    assert "9.00 GB free" in found["model folder"].text
    assert hub.requests == [] and not cache.exists()


def test_files_are_listed_and_a_damaged_one_is_named(tiny_in_cache):
    other = find_source("local:owner/repo/a.gguf")
    other.path.parent.mkdir(parents=True)
    other.path.write_text("<html>")
    found = findings()
    assert found["local:tiny"].text == f"145 MB at {TINY.path}"
    assert not found[other.name].ok


def test_a_broken_runtime_and_a_full_disk_are_problems(cache, tmp_path, monkeypatch):
    (tmp_path / "xllamacpp.py").write_text("raise ImportError('no libstdc++')")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    monkeypatch.setattr(shutil, "disk_usage", lambda folder: SimpleNamespace(free=5e8))
    found = findings()
    assert not found["llama.cpp"].ok and "no libstdc++" in found["llama.cpp"].text
    assert not found["model folder"].ok


def test_a_bad_thread_count_is_a_problem(cache, monkeypatch):
    monkeypatch.setenv("FOLKMOOT_THREADS", "many")
    assert "FOLKMOOT_THREADS" in findings()["llama.cpp"].text
