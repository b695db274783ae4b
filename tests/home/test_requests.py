"""Ask an admin: one request, whether it is answered in a DM or in App Home."""

import pytest

from tests.commands.probes import EMAIL, outcome
from tests.home.tab import Tab


@pytest.mark.both_databases
async def test_the_first_answer_wins_and_shows_everywhere(office):
    async def ask(person):
        refusal = (await office.dm(person, EMAIL)).with_button("Ask an admin").only
        sent = await office.press(person, refusal, "Ask an admin")
        return [sent.in_(office.slack.dm(admin)).only for admin in (office.maya, office.priya)]

    await office.slack.change_person(office.priya, admin=True)
    home = await Tab.admins(office, "Requests for access")
    dms = [*await ask(office.ravi), *await ask(office.ravi)]
    stale = dms[1].snapshot()
    await home.shows("Ravi Patel (@ravi) asks to use email_send.")
    assert home.view.buttons.count("Grant") == 1

    async with office.watching() as told:
        await home.press("Grant")
    assert "granted you email_send" in told.in_(office.slack.dm(office.ravi)).text
    assert [("Granted by Maya" in each.plain, each.buttons) for each in dms] == [(True, [])] * 4
    assert "answered already" in await office.press_in_vain(office.priya, stale, "Decline")
    assert await outcome(office, office.ravi, EMAIL) == "asks"

    mayas, priyas = await ask(office.gus)
    await office.slash(office.maya, "connection disable email")
    await home.shows("Its connection is off")
    assert "Grant" not in home.view.buttons
    told = await office.press(office.priya, priyas, "Decline")
    assert "declined your request" in told.in_(office.slack.dm(office.gus)).text
    assert "Declined by Priya" in mayas.plain
    await home.shows("Nobody is waiting.")
