"""`approvals`, `stop` and `limit`: the commands about requests under way."""

import pytest

from tests.commands.probes import EMAIL
from tests.harness.model import call


@pytest.mark.both_databases
async def test_approvals_lists_only_ones_own_cards_and_stop_withdraws_them(office):
    await office.grant_email()
    card = (await office.dm(office.priya, EMAIL)).cards.only

    (listed,) = await office.slack.command(office.priya, "approvals")
    assert "Send an email to bo@rival.example. Expires in 72 hours." in listed.plain
    assert listed.links[0][1].endswith(f"/archives/{card.channel.id}/p{card.ts.replace('.', '')}")
    assert await office.slash(office.maya, "approvals") == "Nothing is waiting for approval."
    as_operator = await office.behalf.run("admin", "approvals")
    assert "email_send for Priya Nair" in as_operator.output
    assert "rival" not in as_operator.output

    assert await office.slash(office.maya, "stop") == "You have nothing running or waiting."
    assert "Stopped 1 request: “email_send to=bo@rival.example" in await office.slash(office.priya, "stop")
    await office.idle()
    assert "Approve" not in card.buttons
    assert await office.slash(office.priya, "approvals") == "Nothing is waiting for approval."


async def test_a_request_stops_at_each_limit(office):
    async def tasks_made_by(request):
        before = len(office.tasks())
        turns = [call("tasks_create", project="general", title=f"{request} {number}") for number in range(4)]
        await office.dm(office.priya, request, *turns)
        return len(office.tasks()) - before

    assert await office.slash(office.maya, "limit set steps 4") == "A request now stops at 4 steps."
    assert await tasks_made_by("first") == 2

    await office.slash(office.maya, "limit set steps 1,000")
    assert await tasks_made_by("second") == 4

    await office.slash(office.maya, f"limit set tokens {office.model.tokens_per_turn + 1}")
    assert await tasks_made_by("third") <= 2
