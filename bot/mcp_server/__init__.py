"""Outside AI tools at `/mcp`: consent, tokens, and their calls, each of which becomes an ordinary run."""
