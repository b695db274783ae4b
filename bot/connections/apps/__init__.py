"""Connected apps: their MCP servers, and their tools as Behalf's own."""
