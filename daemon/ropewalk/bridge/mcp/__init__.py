"""The MCP server, `ropewalk mcp`. No other package imports the SDK."""
