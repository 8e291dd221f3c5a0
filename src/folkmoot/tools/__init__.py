"""Tools: functions, documents, the web, files, the sandbox and MCP servers."""
