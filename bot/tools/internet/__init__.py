"""Reading the web, and telling which addresses are safe to fetch."""
