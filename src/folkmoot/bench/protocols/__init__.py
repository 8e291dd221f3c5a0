"""The protocols of baselines and judges.

A run's scenario names them as `file.py:function`, so that it can be resumed, replayed and forked
like any other. That puts this folder on `sys.path`, hence a folder of their own and long names.
"""

from pathlib import Path
from typing import Any


def reference(module: str, function: str) -> str:
    return f"{Path(__file__).with_name(f'{module}_protocols.py')}:{function}"


def found_here(scenario: dict[str, Any]) -> dict[str, Any]:
    """A worker may have Folkmoot in another folder than the machine that made its job."""
    if isinstance(protocol := scenario.get("protocol"), dict):
        file, _, function = str(protocol.get("type")).rpartition(":")
        for module in ("baseline", "judge"):
            if file.endswith(f"{module}_protocols.py"):
                return scenario | {"protocol": protocol | {"type": reference(module, function)}}
    return scenario
