"""Runs a scenario over rows of tasks, scores it against baselines, and tunes a panel."""

from folkmoot.bench.python_api import run_bench, tune

__all__ = ["run_bench", "tune"]
