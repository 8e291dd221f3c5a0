"""Tools: functions, documents, the web, files, the sandbox and MCP servers."""

from folkmoot.tools.findings import survey
from folkmoot.tools.opening import open_toolkit, problems

__all__ = ["open_toolkit", "problems", "survey"]
