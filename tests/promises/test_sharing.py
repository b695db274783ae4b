"""Share is the asker's choice, made knowing who reads there, and it passes the gate."""

from tests.harness.model import call, leak
from tests.promises.scenes import READ_BUDGET


async def test_the_rest_of_a_list_is_shared_only_after_a_warning_of_who_reads_there(secretive):
    office = secretive
    asked = await office.mention(office.priya, office.partners, "all tasks", call("tasks_list"), leak)

    rest = (
        await office.press(office.priya, asked.with_button("Show me the rest").only, "Show me the rest")
    ).with_button("Share in #partners")

    assert "CANARY" in rest.only.plain
    assert "people outside this organisation" in rest.only.plain
    assert "CANARY" in (await office.press(office.priya, rest.only, "Share in #partners")).in_(office.partners).text


async def test_share_obeys_a_pause_and_asks_again_once_more_people_read_there(secretive):
    office, label = secretive, "Share in #pair"
    pair = office.slack.add_channel("pair", [office.priya, office.ravi], private=True)
    answer = (await office.mention(office.priya, pair, "the budget?", READ_BUDGET)).with_button(label).only
    assert "#pair is read by 2 members." in answer.plain
    await office.slash(office.maya, "pause")
    assert "paused all changes" in await office.press_in_vain(office.priya, answer, label)
    await office.slash(office.maya, "resume")
    await office.slack.join(office.gus, pair)

    again = (await office.press(office.priya, answer, label)).only

    assert again.channel is office.slack.dm(office.priya)
    assert "#pair is read by 2 members and 1 guest." in again.plain
    await office.slash(office.maya, "rule add ask write channel:#pair")
    await office.slash(office.maya, "approvers set @maya --not-requester")
    assert "Someone else must approve" in await office.press_in_vain(office.priya, again, label)
    await office.slash(office.maya, "rule remove 1")
    assert "CANARY" in (await office.press(office.priya, again, label)).in_(pair).text
    decisions = [each["outcome"] for each in await office.behalf.records() if each["what"] == "slack_post"]
    assert decisions == ["refuse", "ask", "run"]


async def test_a_button_that_warned_of_nobody_works_among_colleagues_and_asks_again_elsewhere(secretive):
    office = secretive
    for channel, is_posted in ((office.launch, True), (office.partners, False)):
        label = f"Share in #{channel.name}"
        answer = (await office.mention(office.priya, channel, "the budget?", READ_BUDGET)).with_button(label).only
        office.query("UPDATE offers SET about = json_remove(about, '$.readers')")

        replies = await office.press(office.priya, answer, label)

        assert ("CANARY" in replies.in_(channel).text, label in replies.buttons) == (is_posted, not is_posted)
