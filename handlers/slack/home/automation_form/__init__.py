"""An automation's program as the inputs of a form, and back. `Texts` stand between the two."""

from typing import TypeAlias

Texts: TypeAlias = dict[str, str]
"""What each input holds, by its name."""
