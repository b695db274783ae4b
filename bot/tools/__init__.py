"""The built-in tools. Each is one function that plans a call without making it."""
