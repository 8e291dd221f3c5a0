import os
from pathlib import Path

import psutil
import pytest

from folkmoot.models.embedded.server import thread_count


@pytest.mark.parametrize(
    ("allowed", "cores", "quota", "threads"),
    [
        (2, 2, "max 100000", 2),
        (32, 16, "max 100000", 16),
        (4, 16, "max 100000", 4),
        (32, 16, "300000 100000", 3),
        (32, 16, "50000 100000", 1),
        (6, None, "max 100000", 6),
    ],
)
def test_every_physical_core_that_may_be_used_gets_one(monkeypatch, allowed, cores, quota, threads):
    monkeypatch.delenv("FOLKMOOT_THREADS", raising=False)
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: range(allowed), raising=False)
    monkeypatch.setattr(psutil, "cpu_count", lambda logical: cores)
    monkeypatch.setattr(Path, "read_text", lambda *args, **options: quota)
    assert thread_count() == threads
