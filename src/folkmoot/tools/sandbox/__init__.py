"""Runs Python that a model wrote, and never in the host's interpreter."""

from folkmoot.tools.sandbox.choice import Sandbox, choose_sandbox, run_python
from folkmoot.tools.sandbox.outcome import Outcome

__all__ = ["Outcome", "Sandbox", "choose_sandbox", "run_python"]
