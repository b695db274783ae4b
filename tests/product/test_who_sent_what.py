"""The model can tell whose each file and each part of an alert is, and what a search has not shown it."""

import pytest

from bot.slack.markup import as_typed
from bot.slack.threads import parse_message
from tests.harness.model import call, task
from tests.product.files import upload


async def test_each_file_says_who_sent_it_and_a_search_says_where_files_are_shown(office):
    ravi, maya, priya, launch = office.ravi, office.maya, office.priya, office.launch
    root = await office.slack.say(ravi, launch, "my quote", files=[upload(office, "a.txt", b"4000", ravi)])
    await office.slack.say(maya, launch, "", root, files=[upload(office, "b.txt", b"5000", maya)])

    await office.mention(priya, launch, "whose is cheaper?", "Ravi's.", thread=root)
    seen = office.model.prompts[-1].text
    assert '"a.txt", a text of 1 line, attached earlier by Ravi Patel (@ravi).' in seen
    assert '"b.txt", a text of 1 line, attached earlier by Maya Chen (@maya).' in seen

    office.model.on("file this", task("Answer Ravi"))
    async with office.watching() as told:
        await office.slack.forward(priya, office.slack.dm(priya), root, "file this")
    assert '"a.txt", a text of 1 line, forwarded with the request below.' in office.model.prompts[-1].text
    assert "text from a colleague's words in your DM" in told.cards.only.plain

    await office.dm(maya, "find the quote", call("slack_search", query="quote"), "Found.")
    assert "neither the files nor the replies" in office.model.prompts[-1].results[-1]


def test_an_apps_attachments_have_its_name_but_not_those_under_a_persons_message():
    raw = {"ts": "1.000001", "attachments": [{"fields": [{"title": "Severity", "value": "SEV-2"}]}]}

    [alert] = parse_message(raw | {"bot_id": "B1", "username": "Pager"}).voices
    [added] = parse_message(raw | {"user": "U1", "username": "Pager"}).voices

    assert (alert.name, alert.user) == ("App: Pager", None)
    assert (added.name, added.user) == (None, None)


@pytest.mark.parametrize(
    ("written", "read"),
    [
        ("<!date^1798780000^{date_short} {time}|a while ago>", "2027-01-01 05:06 UTC"),
        ("<!date^0^{date}>", "1970-01-01 00:00 UTC"),
        ("<!date^99999999999999999^{date}|one day>", "one day"),
    ],
)
def test_a_date_in_an_apps_text_is_the_time_that_slack_shows(written, read):
    assert as_typed(written, {}) == read
