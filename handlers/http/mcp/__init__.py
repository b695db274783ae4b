"""`/mcp`, with the OAuth routes and the consent pages that lead to it."""
