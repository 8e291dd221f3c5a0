"""Tools: functions, documents, the web, files, the sandbox and MCP servers."""

from folkmoot.tools.factory import open_toolkit, problems
from folkmoot.tools.findings import survey

__all__ = ["open_toolkit", "problems", "survey"]
