"""The MCP tools. `cellwright mcp` serves them over stdio, and a replica at `/mcp`."""
