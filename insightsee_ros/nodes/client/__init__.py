"""The client of a running node, which the MCP server and the live page share."""
