import asyncio
import socket
import subprocess
import sys
import threading
from contextlib import suppress
from types import SimpleNamespace

import pytest
from bench_cases import asked, boxed, knowing, scenario, sums

from folkmoot.bench import tune
from folkmoot.bench.cluster import variables_for
from folkmoot.store import default_path, open_store

pytest.importorskip("ray")
psutil = pytest.importorskip("psutil")

# In a process of its own, since Ray reads its settings once, as it is imported.
_CLUSTER = """
import sys
from ray._private.node import Node
from ray.cluster_utils import Cluster

# That server asks cloud metadata addresses where it is, even with usage reporting off.
assert callable(Node.start_api_server)
Node.start_api_server = lambda *_, **__: None
small = {"num_cpus": 1, "num_gpus": 0, "object_store_memory": 80 << 20}
small |= {"node_ip_address": "127.0.0.1", "include_dashboard": False}
quick = {"health_check_initial_delay_ms": 0, "health_check_period_ms": 500}
cluster = Cluster()
try:
    cluster.add_node(**small, _system_config=quick)
    second = cluster.add_node(**small)
    print("at", cluster.address, flush=True)
    for _ in sys.stdin:
        cluster.remove_node(second, allow_graceful=False)
        print("killed", flush=True)
finally:
    cluster.shutdown()
"""


class TwoNodes:
    def __init__(self):
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
        self.process = subprocess.Popen([sys.executable, "-c", _CLUSTER], **pipes)
        self.family = set()

    def heard(self, word):
        line = next(line for line in self.process.stdout if line.startswith(word))
        self.note_family()
        return line.split()[-1]

    def note_family(self):
        self.family.update(psutil.Process(self.process.pid).children(recursive=True))

    def kill_one(self):
        self.note_family()
        print(file=self.process.stdin, flush=True)
        self.heard("killed")

    def stop(self):
        self.note_family()
        self.process.stdin.close()
        with suppress(subprocess.TimeoutExpired):
            self.process.wait(30)
        self.process.kill()
        self.process.stdout.close()
        for process in self.family:
            with suppress(psutil.NoSuchProcess):
                process.kill()


@pytest.fixture
def cluster(monkeypatch):
    """Started before the service, so its workers have no key of their own."""
    monkeypatch.setenv("RAY_USAGE_STATS_ENABLED", "0")
    monkeypatch.setenv("RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER", "0")
    nodes = TwoNodes()
    try:
        nodes.address = nodes.heard("at")
        yield nodes
    finally:
        nodes.stop()


@pytest.mark.parametrize(
    ("model", "variable"),
    [
        ("qwen:qwen-plus", "DASHSCOPE_API_KEY"),
        ("openai-responses:gpt-5", "OPENAI_API_KEY"),
        ("Gemini:gemini-2.5-pro", "GOOGLE_API_KEY"),
        ({"name": "azure:mine"}, "AZURE_OPENAI_ENDPOINT"),
        ("ollama:qwen3", "OLLAMA_HOST"),
    ],
)
def test_a_worker_is_sent_the_variables_of_its_provider_and_no_other(model, variable, monkeypatch):
    monkeypatch.setenv(variable, "wanted")
    monkeypatch.setenv("GROQ_API_KEY", "unwanted")
    job = SimpleNamespace(scenario={"topic": "groq:llama", "agents": [{"model": model}]})
    sent = variables_for(job)
    assert sent[variable] == "wanted"
    assert "GROQ_API_KEY" not in sent


def test_an_address_where_nothing_listens(bench, service, monkeypatch):
    monkeypatch.setenv("RAY_USAGE_STATS_ENABLED", "0")
    monkeypatch.setenv("RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER", "0")
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{held.getsockname()[1]}"
        failed = bench(scenario(), *sums(1), "--engine", "ray", "--address", address)
    assert (failed.status, service.seen) == (1, [])
    assert "No Ray cluster answers" in failed.err


def test_two_nodes_keep_the_limits_and_outlive_the_loss_of_one(cluster, service, bench):
    def on_ray(*flags):
        command = [sys.executable, "-m", "folkmoot", "bench", *words, *flags, "--out", "ray"]
        command += ["--engine", "ray", "--address", cluster.address]
        return subprocess.Popen(command, stderr=subprocess.PIPE, text=True)

    async def script(body):
        if service.in_flight == 4 and len(service.requests) > 40:
            busy.set()
        while busy.is_set() and not killed.is_set():
            await asyncio.sleep(0.02)
        await asyncio.sleep(0.05)
        return knowing(body) if asked(body) % 3 else boxed(0)

    busy, killed, service.script = threading.Event(), threading.Event(), script
    talk = scenario(protocol={"rounds": 1, "order": "concurrent"})
    words = talk, *sums(16), "--baselines", "solo,vote", "--budget", "concurrency=4"
    with on_ray("--budget", "tokens=3000") as limited:
        errors = limited.communicate()[1]
    assert limited.returncode == 0, errors
    assert 2000 <= 100 * len(service.requests) <= 3000

    with on_ray() as process:
        try:
            assert busy.wait(120)
            assert service.peak == 4
            cluster.kill_one()
            killed.set()
            errors = process.communicate(timeout=120)[1]
        finally:
            process.kill()
    assert process.returncode == 0, errors
    assert "A worker was lost" in errors
    assert len(service.requests) <= 16 * 7 + 8

    here = bench(*words)
    there = bench(*words, out="ray")
    assert here.arms == there.arms
    assert [r | {"run": ""} for r in here.results] == [r | {"run": ""} for r in there.results]
    store = open_store(default_path())
    assert all(store.events(r["run"])[-1].status == "finished" for r in there.results)
    assert not any(b"sk-not-a-real" in f.read_bytes() for f in store.path.parent.glob("runs.db*"))


def test_tune_finds_on_ray_what_it_finds_here(cluster, service):
    service.script = lambda body: knowing(body) if asked(body) % 3 else boxed(0)
    seats, data = scenario(), sums(9)[1]
    command = [sys.executable, "-m", "folkmoot", "tune", seats, "--data", data, "--out", "ray"]
    command += ["--engine", "ray", "--address", cluster.address]
    subprocess.run(command, check=True, timeout=120)
    paid = len(service.requests)
    there = tune(seats, data=data, out="ray")
    assert (there["status"], len(service.requests)) == ("finished", paid)
    assert there["candidates"] == tune(seats, data=data, out="here")["candidates"]
