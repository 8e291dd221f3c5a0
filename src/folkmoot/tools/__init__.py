"""Tools: functions, documents, the web, files, the sandbox and MCP servers."""

from folkmoot.tools.findings import survey
from folkmoot.tools.opening import Entry, open_toolkit, problems
from folkmoot.tools.options import BUILT_IN, ToolOptions

__all__ = ["BUILT_IN", "Entry", "ToolOptions", "open_toolkit", "problems", "survey"]
