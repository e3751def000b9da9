"""tollmap as MCP tools."""
