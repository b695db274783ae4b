"""Slack as typed values, and the one way to send a message."""
