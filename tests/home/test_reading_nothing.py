"""App Home for an admin who has read nothing: pickers, sentences, and words that say what will happen."""

import pytest

from bot.insight.report import ENOUGH_CARDS
from tests.commands.probes import EMAIL, outcome
from tests.harness.model import task
from tests.home.tab import Tab

CREATE = "tasks_create project=general title=Probe"


async def test_a_rule_is_picked_read_back_tried_and_saved(office):
    await office.dm(office.priya, CREATE)
    home = await Tab.admins(office, "Rules")
    form = await home.open("Add a rule")
    assert list(await home.errors({})) == ["Resource"]
    for kind, label, answer, words in [
        ("A channel", "Channel", office.launch, "do anything in #launch"),
        ("A person", "Person", office.ravi, "do anything with @ravi"),
        ("An email address", "Email address", "*@rival.example", "do anything with any address at rival.example"),
        ("A tool, whatever it is used on", "Tool", "tasks_delete", "use tasks_delete on the connection workspace"),
        ("An app or other connection", "Connection", "slack", "do anything with the connection slack"),
        ("A project", "Project", "general", "do anything with the project general"),
    ]:
        await home.reshape({"Kind of thing": kind})
        await home.reshape({label: answer})
        assert f"I will never {words} for anyone." in form.plain
    await home.reshape({"Applies to": "Changing"})
    await office.slack.click(office.maya, form, "Try it on past calls")
    await office.slack.until(lambda: "tasks_create ran, and would have been refused (1 call)" in form.plain)
    assert await outcome(office, office.priya, CREATE) == "runs"

    await home.save({})
    assert "I will never change the project general for anyone." in home.text
    assert await outcome(office, office.priya, CREATE) == "refused"

    await home.to_admin()
    form = await home.open("Without a rule")
    await home.errors({"Rule": office.slack.menu(office.maya, form, near="Rule").options[0]})
    assert "tasks_create was refused, and would have run without asking (1 call)" in form.plain
    await home.close()
    form = await home.open("With a new rule")
    await home.errors({"Effect": "Ask", "Resource": "connection:workspace"})
    assert "tasks_create ran, and would have asked for approval (2 calls)" in form.plain
    assert office.query("SELECT count(*) FROM rules") == [(1,)]


async def test_explain_has_pickers_and_answers_in_sentences(office):
    home = await Tab.admins(office)
    for read, verdict in {"Nothing": "Runs", "Something from outside": "Asks for approval"}.items():
        form = await home.open("Explain")
        await home.reshape({"Tool": "tasks_create"})
        call = {"Project": "general", "Title": "Buy milk in town", "Who asks": office.priya}
        assert await home.errors({**call, "What I have read first": read}) == {}
        assert form.plain.startswith(f"{verdict}: tasks_create for Priya Nair (@priya), in a DM")
        assert "Not reached" not in form.plain
        await home.close()
    assert office.query("SELECT count(*) FROM tasks") == [(0,)]


async def test_the_reports_suggestion_is_applied_with_a_click(office):
    await office.slash(office.maya, "grant set workspace tasks_create ask")
    asked = await office.dm(
        office.priya, "Go on", [each for n in range(ENOUGH_CARDS) for each in task(f"T{n}")], "Done."
    )
    await office.press(office.priya, asked.with_button("Approve all")[-1], "Approve all")

    home = await Tab.admins(office, "Report")
    assert "I asked about tasks_create 5 times: 5 approved." in home.text
    await home.choose("The last 7 days", near="5 requests")
    stale = home.view.snapshot()
    await home.press("Apply")
    assert "Set tasks_create to allow." in home.text
    assert await outcome(office, office.priya, CREATE) == "runs"
    assert "no longer suggest" in await home.refusal("Apply", on=stale)


async def test_an_agents_grants_and_its_removal_say_what_happens(office):
    for words in ("agent create support", "grant add workspace all", "grant add workspace tasks_list for @ravi"):
        await office.slash(office.maya, f"{words} --agent support" if "grant" in words else words)
    await office.slash(office.maya, "grant set workspace tasks_list block for @ravi --agent support")
    program = "name: daily\nagent: support\nwhen: {schedule: '@daily'}\nsteps: [{tool: tasks_list}]"
    await office.slash(office.maya, f"automation create\n{program}")
    await office.idle()
    offer = next(each for each in office.slack.bot_messages if "Turn on" in each.buttons)
    await office.press(office.maya, offer, "Turn on")
    assert office.query("SELECT count(*) FROM automations WHERE next_at IS NOT NULL") == [(1,)]

    home = await Tab.admins(office, "Agents")
    await home.press("Manage", near="support")
    await home.press("Open", near="Grants")
    await home.press("Edit", near="workspace for Ravi")
    assert home.view.confirms["Remove this grant"].endswith("is lifted, so they can use what other grants give.")
    assert "They lose" not in home.view.confirms["Remove this grant"]
    await home.press("Remove this grant")
    assert "Removed the block on tasks_list. That takes nothing away." in home.text
    await home.press("Edit", near="workspace for")
    await home.press("‹ Grants")
    assert "Agent default" not in home.text
    await home.press("‹ support")

    assert "Its automations are turned off: daily." in home.view.confirms["Remove"]
    async with office.watching() as told:
        await home.press("Remove")
    assert "Your automation daily is off. An admin removed its agent, support." in told.text
    assert office.query("SELECT count(*) FROM automations WHERE next_at IS NOT NULL") == [(0,)]


@pytest.mark.both_databases
async def test_a_request_for_access_closes_when_the_tool_is_granted_another_way(office):
    async def ask(person):
        refusal = (await office.dm(person, EMAIL)).with_button("Ask an admin").only
        return (await office.press(person, refusal, "Ask an admin")).in_(office.slack.dm(office.maya)).only

    ravis, guests = await ask(office.ravi), await ask(office.gus)
    await office.slash(office.maya, "grant add email for everyone")

    await office.slack.until(lambda: "They have been granted it since." in ravis.plain)
    await office.slack.until(
        lambda: any("has granted you email_send" in each.plain for each in office.slack.bot_messages)
    )
    assert (ravis.buttons, "Decline" in guests.buttons) == ([], True)
    assert office.query("SELECT person FROM grant_requests") == [(office.gus.id,)]
