"""The audience check: whether what a run has read so far may be shown where it was asked."""

from contextlib import suppress
from enum import Enum, auto
from functools import partial

from bot.access.access import Access, People
from bot.errors import Problem
from bot.outages import outlasting_outages
from bot.slack.api import SlackUnavailable
from storage.runs import Run

LOST_ACCESS = "You can no longer read something that this request used, so I stopped it."
PATIENCE_SECONDS = 5


class Destination(Enum):
    WHERE_ASKED = auto()
    ASKERS_DM = auto()


async def destination_of(
    people: People, access: Access, run: Run, so_far: Destination = Destination.WHERE_ASKED
) -> Destination:
    """Once `so_far` is the DM, it stays so. Raises `Problem` if not even the asker may see what was read."""
    if not await access.may_read(run.sources):
        raise Problem(LOST_ACCESS)
    if run.in_dm or not run.sources or so_far is Destination.ASKERS_DM:
        return so_far
    try:
        is_open = await _may_show(people, access, run)
    except Problem:
        is_open = False
    return Destination.WHERE_ASKED if is_open else Destination.ASKERS_DM


async def _may_show(people: People, access: Access, run: Run) -> bool:
    check = partial(access.may_show, run.sources, access.readers_in(run.read_in))
    with suppress(SlackUnavailable):
        return await outlasting_outages(check, patience=PATIENCE_SECONDS)
    # If all of Slack is down, this raises and the run waits. If only one channel fails, the answer goes by DM.
    await people.access(run.principal, fresh=True)
    # The outage may have ended just now.
    with suppress(SlackUnavailable):
        return await check()
    return False
