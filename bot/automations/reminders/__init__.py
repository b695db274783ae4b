"""Reminders: a text that comes to the person who set it, once or on a schedule."""
