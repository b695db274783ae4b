"""The first requests in a large company, at Slack's rate limits: python -m tests.benchmarks.start"""

import asyncio
import time
from functools import partial

from tests.benchmarks.contender import MACHINE, contender

PEOPLE = 20_000
CHANNEL_SIZES = (34, 300, 5_000, PEOPLE)
# Slack's most, and what it may give instead.
PAGE_SIZES = (999, 200)


def cast(page_size, size, slack):
    slack.settings.page_size = page_size
    # The channel's members are the last whom Slack lists.
    slack.add_channel("team", [slack.people["priya"], *slack.add_crowd(PEOPLE)[1 - size :]])


async def first_answer(page_size, size):
    """The seconds from Behalf's connecting to its answer, and how many people it had looked up by then."""
    async with contender(cast=partial(cast, page_size, size), rate_limits=True) as bot:
        bot.channel, connected_at = bot.slack.channels["team"], time.perf_counter()
        await bot.ask()
        return time.perf_counter() - connected_at, [method for method, _ in bot.slack.calls].count("users.info")


async def main():
    print(f"The first start with {PEOPLE:,} people; {MACHINE}")
    print(f"{'Channel':>10}{'Page':>8}{'Seconds':>10}{'Look-ups':>10}")
    for page_size in PAGE_SIZES:
        for size in CHANNEL_SIZES:
            seconds, look_ups = await first_answer(page_size, size)
            print(f"{size:10,}{page_size:8}{seconds:10.1f}{look_ups:10}")


if __name__ == "__main__":
    asyncio.run(main())
