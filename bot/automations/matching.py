"""Whether a message holds the text that a trigger looks for."""

import re
from itertools import pairwise

from policy.resources import fold

# It marks where a capital starts a word inside a name, as in TypeError, since folding the case would hide that.
_SEAM = "\0"


def searchable(text: str) -> str:
    return fold("".join(_SEAM * (last.islower() and char.isupper()) + char for last, char in pairwise(f" {text}")))


def holds(text: str, wanted: str) -> bool:
    """`text` comes from `searchable`. A match must start where a word starts, and can end anywhere."""
    if not (wanted := fold(wanted)):
        return True
    matches = re.finditer(f"(?={f'{_SEAM}?'.join(map(re.escape, wanted))})", text)
    return any(not _in_one_word(text[found.start() - 1 : found.start()], wanted[0]) for found in matches)


def _in_one_word(before: str, after: str) -> bool:
    """Only scripts with capitals are asked for a gap. Many others have no spaces, or join small words to the next."""
    return (before.islower() and after.islower()) or (before.isdecimal() and after.isdecimal())
