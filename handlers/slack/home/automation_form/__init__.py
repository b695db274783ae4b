"""Turns an automation's program into the inputs of a form, and back again, by way of `Texts`."""

from typing import TypeAlias

Texts: TypeAlias = dict[str, str]
"""What each input holds, by its name."""
