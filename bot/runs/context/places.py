"""Where the words that come with a request were said, which decides their audience."""

from bot.access.access import Access
from policy.sources import Source
from storage.origins import FromSpeech
from storage.runs import Run, is_dm


async def place_of_quotes(run: Run, access: Access) -> Source:
    if run.in_dm and isinstance(run.origin, FromSpeech):
        return Source("pasted", run.principal, "your transcript")
    # The asker may have chosen a message in a channel that Behalf cannot see, so it stays with them.
    return Source("dm", run.principal, "your DM") if run.in_dm else await place_of_thread(run, access)


async def place_of_thread(run: Run, access: Access) -> Source:
    if run.channel is None or is_dm(run.channel):
        return Source("dm", run.principal, "your DM")
    directory = access.directory
    directory.conversations.saw(run.principal, run.channel)
    return Source("channel", run.channel, await directory.label_of(run.channel))
