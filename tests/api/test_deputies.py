from tests.api.client import ids
from tests.approvals.test_approvers import cards_of, set_approvers
from tests.harness.office import email


async def test_a_deputys_yes_counts_only_while_the_absent_approver_could_give_it(office, key):
    slack, lena = office.slack, office.slack.add_person("lena")
    await set_approvers(office, "@design --not-requester")
    priyas, lenas = await key(office.priya), await key(lena, "api --decide")
    [approval] = (run := await priyas.run(email()))["approvals"]
    assert await lenas.all("approvals") == []

    await office.slash(office.maya, f"approvers away until tomorrow for @ravi to <@{lena.id}>")
    await slack.until(lambda: cards_of(office, lena))
    assert ids(await lenas.all("approvals")) == [approval["id"]]

    # No event tells of this, so only the check before the call runs can notice it.
    await slack.set_group(slack.groups["design"], [office.maya], notify=False)
    await lenas.decide(approval)
    await slack.until(lambda: cards_of(office, office.maya))

    assert (await priyas.settled(run))["status"] == "waiting"
    assert slack.mail == []
