"""What the built-in tools can do on this computer, for `folkmoot doctor`."""

from folkmoot.core.finding import Finding
from folkmoot.core.tool import ToolError
from folkmoot.tools.environment import NotSetUp
from folkmoot.tools.options import ToolOptions


def survey() -> list[Finding]:
    """It contacts nothing. What is merely not set up is no fault."""
    return [_sandbox(), _search(), _mcp()]


def _sandbox() -> Finding:
    from folkmoot.tools.sandbox import bubblewrap, choose_sandbox

    try:
        chosen = choose_sandbox()
    except ToolError as error:
        return Finding(False, "sandbox", str(error))
    if chosen == "bubblewrap":
        return Finding(True, "sandbox", "bubblewrap, with all of Python's standard library.")
    return Finding(True, "sandbox", f"Monty, a subset of Python. {bubblewrap.obstacle()}")


def _search() -> Finding:
    from folkmoot.tools.web.services import service_for

    try:
        service = service_for(ToolOptions(use="web_search"))
    except ToolError as error:
        return Finding(isinstance(error, NotSetUp), "web search", str(error))
    return Finding(True, "web search", f"{service.name}, at {service.url.host}.")


def _mcp() -> Finding:
    from folkmoot.tools.mcp.toolkit import is_installed

    missing = 'Not installed. For MCP servers: pip install "folkmoot[mcp]"'
    return Finding(True, "mcp extra", "Installed." if is_installed() else missing)
