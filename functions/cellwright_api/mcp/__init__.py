"""The MCP server. Its tools call the public API through the SDK, so they serve over HTTP and stdio alike."""
