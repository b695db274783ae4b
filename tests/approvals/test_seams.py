"""Where stacks, faces, Edit and approvers meet."""

from tests.approvals.test_absences import card_of
from tests.approvals.test_approvers import set_approvers
from tests.approvals.test_drafts import edit
from tests.approvals.test_stacks import opened, subjects
from tests.harness.model import call, mail, task


async def test_an_agreement_does_not_pass_to_a_group_that_has_outgrown_dms(secretive):
    office, slack = secretive, secretive.slack
    crowd = [slack.add_person(f"member{number}") for number in range(21)]
    await set_approvers(office, "@design --not-requester")
    await slack.set_group(slack.groups["design"], crowd)
    await office.slash(office.maya, "rule add ask any project:board")
    await set_approvers(office, "@ravi --not-requester --rule 1")
    own = (await office.dm(office.priya, "tasks_delete task=board-1")).only
    await office.press(office.priya, own, "Send to approvers")
    ravis = await card_of(office, office.ravi)
    last = max(crowd, key=lambda each: each.id)

    await office.slash(office.maya, "rule remove 1")
    await slack.until(lambda: not ravis.buttons and "Send to approvers" in own.buttons)

    assert "Nothing is waiting" in await office.slash(last, "approvals")
    await office.press(office.priya, own, "Send to approvers")
    assert "CANARY" in await office.slash(last, "approvals")


async def test_sixty_drafts_are_read_on_one_page_listed_for_editing_and_stopped_together(mailing):
    office, priya = mailing, mailing.priya
    await office.slash(office.maya, "limit set steps 200")
    turn = [each for number in range(60) for each in mail(f"No. {number}", body=f"Letter {number}. " * 12)]
    old = (await office.dm(priya, "send them", turn)).only

    details = await opened(office, priya, old, "Details")
    assert "Next" not in details.buttons and details.plain.count("Exact input") == 60
    await office.slack.dismiss(priya, details)
    choices = await opened(office, priya, old, "Edit")
    ids = [each["action_id"] for block in choices.blocks if block["type"] == "actions" for each in block["elements"]]
    assert len(set(ids)) == len(ids) > 10
    await office.slack.dismiss(priya, choices)

    stale = old.snapshot()
    await office.dm(priya, "stop")
    assert old.plain.count("✗ Withdrawn") == 60 and old.buttons == []
    assert "already withdrawn" in await office.press_in_vain(priya, stale, "Approve all")
    assert subjects(office) == []


async def test_a_task_can_be_edited_before_its_new_project_exists(careful):
    office, turn = careful, call("projects_create", name="launch") + task("Book a room", "launch")
    old = (await office.dm(office.priya, "set up the launch", turn, "Done.")).only

    new = (await edit(office, office.priya, old, {"Title (2)": "Book the hall"})).only

    assert (await office.press(office.priya, new, "Approve all")).cards == []
    assert office.tasks() == ["Book the hall"]
