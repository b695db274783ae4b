"""Inbound HTTP, as one ASGI app."""
