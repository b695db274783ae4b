"""An automation's answer in a channel is an effect like any other."""

from tests.automations.scenes import firings, program, start, step, turn_on

LISTING = program(step("tasks_list", project="launch"), reply_in="launch")


async def test_the_answer_needs_no_grant_and_obeys_whatever_restricts_a_post(office):
    await office.slash(office.maya, "grant remove slack slack_post")
    await office.dm(office.priya, "tasks_create project=launch title=Posters")
    await turn_on(office, office.priya, LISTING | {"when": {"message": {"channel": "general"}}})

    async def answer():
        return (await office.say(office.ravi, office.general, "Go")).only

    assert (await answer()).channel is office.launch
    await office.slash(office.maya, "grant add slack slack_post")
    restrictions = [
        ("pause", "resume", "paused all changes"),
        ("connection disable slack", "connection enable slack", "switched off"),
        ("rule add never write connection:slack", "rule remove 1", "forbids this"),
        ("rule add ask write channel:#launch", "rule remove 2", "needs approval: ask write channel:#launch"),
        ("grant set slack slack_post block", "help", "has blocked"),
    ]
    for restrict, lift, cause in restrictions:
        await office.slash(office.maya, restrict)
        told = await answer()
        assert told.channel is office.slack.dm(office.priya), restrict
        assert cause in told.plain and "Posters" in told.plain
        assert told.buttons == (["Share in #launch"] if " ask " in restrict else [])
        await office.slash(office.maya, lift)

    records = await office.behalf.records()
    decisions = [each["outcome"] for each in records if (each["event"], each["what"]) == ("decision", "slack_post")]
    assert decisions == ["run", "refuse", "refuse", "refuse", "ask", "refuse"]


async def test_a_pause_between_the_decision_and_its_commit_holds(office):
    await turn_on(office, office.priya, program("Report", reply_in="launch"))
    office.model.on("Report", "All is well.")
    # The decision asks Slack about the channel after it has read the policy.
    asking = office.slack.hold("conversations.info", when=lambda _args: office.model.prompts[-1].request == "Report")

    async with office.watching() as replies:
        await office.slash(office.priya, "automation run job")
        await office.slack.until(lambda: asking.calls)
        await office.slash(office.maya, "pause")
        asking.release()

    assert replies.in_(office.launch) == []
    assert "paused all changes" in replies.text
    assert firings(office) == ["done"]


async def test_the_preview_warns_of_private_text_and_the_yes_covers_only_the_readers_that_it_named(office):
    await office.project(office.priya, "board")
    await office.dm(office.priya, "tasks_create project=board title=CANARY")
    private = step("tasks_list", project="board")
    posting = program(private, step("slack_post", channel="launch", text="{{ steps.1 }}"), name="post")

    assert "⚠️" not in (await turn_on(office, office.priya, LISTING)).plain
    by_step = (await turn_on(office, office.priya, posting)).plain
    by_answer = (await turn_on(office, office.priya, program(private, reply_in="launch"))).plain

    assert "⚠️ Not everyone whom step 2 (post them in #launch) reaches may read the project board" in by_step
    assert "⚠️ Not everyone whom its answer reaches may read the project board" in by_answer
    assert "#launch is read by everyone in this workspace." in by_answer
    assert "CANARY" in (await start(office, office.priya)).in_(office.launch).text
    await office.slack.join(office.gus, office.launch)
    held = await start(office, office.priya)
    assert held.in_(office.launch) == []
    assert "and 1 guest" in held.with_button("Share in #launch").only.plain
