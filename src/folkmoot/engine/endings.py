"""When a run stops, and what its result lacks."""

from typing import Literal

OnOutage = Literal["stop", "pass"]
