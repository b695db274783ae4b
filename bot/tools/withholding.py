"""What a list or a search says about the results that cannot be shown where it was asked for."""

from bot.tools.tool import Caller
from policy.facts import Surface

NOTHING_HERE = "Nothing was found among what can be shown here."
WITHHELD = "Any results that can't be shown here are withheld from you, so don't say that there are no others."
THE_REST = "If there are any, the person privately gets a Show me the rest button."


def listing(caller: Caller, lines: list[str], nothing: str, *, withholds: bool = True) -> str:
    """The text of a result with these lines, or `nothing`. `withholds` is False if the input named where to look.

    The words depend only on where the call was made. If they told whether something hidden had matched, a model could
    spell out private text by trying many searches, and tell the channel.
    """
    if not withholds or caller.situation.is_command or (caller.is_private and caller.can_ask):
        return "\n".join(lines) or nothing
    has_button = caller.situation.surface in (Surface.MENTION, Surface.VOICE)
    return "\n".join([*(lines or [NOTHING_HERE]), f"{WITHHELD} {THE_REST}" if has_button else WITHHELD])
