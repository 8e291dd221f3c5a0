"""The last steps of `support-routing`. A real desk would send mail here; these only say so.

Each gets the outputs of the steps so far, by name, and runs once even if the run is resumed.
"""

from typing import Any


def notify(outputs: dict[str, Any]) -> str:
    desks = " and ".join(desk for desk in outputs if desk not in ("topic", "classify", "review"))
    return f"The ticket was handled by {desks}, and the approved reply is ready to send."


def escalate(outputs: dict[str, Any]) -> str:
    return "No reply was approved, so the ticket is left for a person."


def notify_zh(outputs: dict[str, Any]) -> str:
    desks = "和".join(step.removesuffix("答复") for step in outputs if step.endswith("答复"))
    return f"工单已由{desks}客服处理，答复通过审核，可以发出。"


def escalate_zh(outputs: dict[str, Any]) -> str:
    return "答复未能通过审核，工单转交人工处理。"
