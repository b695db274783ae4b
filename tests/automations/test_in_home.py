"""The Automations section, and its form."""

import re

from bot.automations.program import OnMessage, OnReaction, When
from handlers.slack.home.automation_form import trigger
from tests.automations.scenes import program, step, store, stored, turn_on
from tests.home.tab import Tab

WIDE = "𝕨"  # Four bytes.


def test_the_form_has_an_input_for_every_part_of_a_trigger():
    assert {*When.model_fields, trigger.BY_HAND} == set(trigger.KINDS)
    for kind, part in {"message": OnMessage, "reaction": OnReaction}.items():
        assert set(part.model_fields) == {"channel", trigger.NARROWED_BY[kind]}


async def test_from_the_form_to_deletion(office):
    priya, slack = office.priya, office.slack
    home = await Tab.opened(office, priya)
    await home.open("New automation")
    await home.reshape({"Repeat": "Advanced: a cron line"})
    assert slack.values(home.modal)["Schedule"] == "0 9 * * mon-fri"
    await home.reshape({"Add a step": "tasks_delete"})
    await home.reshape({"Step 1: task": "launch-9", "Add a step": "tasks_create"})
    await home.reshape(
        {"Step 2: project": "lunch", "Step 2: title": "<!here> *{{ trigger.text }}*", "Step 1": "Remove this step"}
    )

    assert list(await home.errors({"Name": "no!", "Schedule": "at nine"})) == ["Name"]
    assert "0 9 * * mon-fri" in (await home.errors({"Name": "Daily Task"}))["Schedule"]
    assert "trigger.date" in (await home.errors({"Schedule": "0 9 * * *"}))["Step 1"]
    assert "lunch" in (await home.errors({"Step 1: title": "<!here> *{{ trigger.date }}*"}))["Step 1"]
    wrong = await home.errors(
        {"Step 1: project": "launch", "Post the last answer in": slack.add_channel("quiet", [priya], with_bot=False)}
    )
    assert list(wrong) == ["Post the last answer in"]
    await home.save({"Post the last answer in": office.launch})
    assert "Every day at 9:00, London time, I'll add a task to launch and post the answer in #launch." in home.text
    assert "Off · by Priya Nair (@priya) · no runs" in home.text

    async with office.watching() as replies:
        await home.press("Turn on…")
    assert "Off ·" in home.text
    await office.press(priya, replies[-1], "Turn on")
    await home.shows("next Thu 25 Mar 09:00")
    await home.press("Run now")
    await home.shows(": done")
    assert office.tasks() == ["<!here> *2027-03-25*"]
    assert "Passes on:" in await home.refusal("View")

    await home.fill_in("Edit", {})
    assert "Nothing was changed." in home.text
    await home.open("Edit")
    await home.reshape({"Trigger": "A reaction in a channel"})
    await home.reshape(
        {"Channel to watch": office.launch, "Only this emoji": ":ticket:", "Add a step": "Ask the agent"}
    )
    await slack.fill(priya, home.modal, {"Step 2: prompt": "Say: {{ steps.1 }}", "Approvals": ["Unattended"]})
    await slack.click(priya, home.modal, "Go on in YAML")
    text = await slack.until(lambda: slack.values(home.modal).get("Program"))
    assert "Line 1" in (await home.errors({"Program": text.replace("name", "nome")}))["Program"]
    assert "name stays" in (await home.errors({"Program": text.replace("daily", "weekly")}))["Program"]
    await home.save({"Program": text})
    assert stored(office, "daily-task") == program(
        step("tasks_create", project="launch", title="<!here> *{{ trigger.date }}*"),
        "Say: {{ steps.1 }}",
        name="daily-task",
        when={"reaction": {"channel": office.launch.id, "emoji": "ticket"}},
        reply_in=office.launch.id,
        unattended=True,
    )
    assert "When anyone reacts with :ticket: to a message in #launch, I'll" in home.text

    await home.open("Paste YAML")
    assert "is taken" in (await home.errors({"Program": text}))["Program"]
    await home.close()
    await home.press("Delete")
    assert "Deleted daily-task." in home.text

    assert (await slack.command(office.ravi, "automation create"))[0].buttons == ["New automation"]
    assert (await slack.until(lambda: slack.views(office.ravi)))[0].title == "New automation"


async def test_an_admin_sees_no_more_than_the_program_and_rights_are_checked_on_saving(office):
    maya, ravi, slack = office.maya, office.ravi, office.slack
    den = slack.add_channel("den", [ravi], private=True)
    await turn_on(office, ravi, program(step("tasks_list"), name="watch", when={"message": {"channel": "den"}}))
    await turn_on(office, ravi, program(step("tasks_list"), name="hook", when="webhook"))
    own, admin = await Tab.opened(office, ravi), await Tab.opened(office, maya)
    assert "hook" not in (await Tab.opened(office, office.priya)).text
    assert "#den" in own.text
    assert "whsec_" in await own.refusal("View", near="hook")
    assert "whsec_" not in await admin.refusal("View", near="hook")
    assert "#den" not in admin.text + await admin.refusal("View", near="watch")
    assert "Run now" not in admin.view.buttons

    await admin.open("Edit", near="watch")
    assert slack.values(admin.modal)["Channel to watch"] == den.id
    assert list(await admin.errors({})) == ["Channel to watch"]
    await admin.close()

    await own.open("Edit", near="hook")
    await admin.press("Turn off", near="hook")
    await own.save({"Step 1: due": "today"})
    await admin.open("Edit", near="hook")
    await own.fill_in("Edit", {"Step 1: due": "week"}, near="hook")
    assert "changed since" in str(await admin.errors({}))
    await admin.close()

    await admin.open("Edit", near="hook")
    await slack.change_person(maya, admin=False)
    assert "no automation" in str(await admin.errors({}))
    assert office.query("SELECT DISTINCT author FROM automations") == [(ravi.id,)]


async def test_200_automations_and_long_programs_lose_nothing(office):
    priya = office.priya
    mail = step("email_send", to=["a@press.example", "Bo, Jr <b@press.example>"], subject="Hi", body="Two\nlines")
    task = step("tasks_create", project="launch", title=WIDE * 100, assignee="me", due="today", notes=WIDE * 500)
    many = program(mail, *[task] * 19, name="a-many", when={"schedule": "@daily"})
    wordy = program(
        WIDE * 10_000, step("email_send", to=["a@x.example", "b@x.example"], subject="A", body="B"), name="a-wordy"
    )
    await store(office, priya, many, wordy, *(program(task, name=f"n{number:03}{'x' * 36}") for number in range(198)))

    home = await Tab.opened(office, priya)
    await home.press("See all 200")
    assert sum(bool(re.search(r"n\d{3}x|a-many|a-wordy", line)) for line in await home.all_sheets()) == 200
    await home.filter("a-many daily")
    assert "Nothing matches" in home.text
    await home.filter("a-many priya")
    assert "Passes on:" in await home.refusal("View")
    await home.fill_in("Edit", {"Days": ["Sunday"]})
    many["when"] = {"schedule": "0 0 * * sun"}
    assert stored(office, "a-many") == many

    await office.slack.click(priya, await home.open("Edit"), "Go on in YAML")
    await office.slack.until(lambda: "Part 5" in office.slack.values(home.modal))
    await home.save({})
    assert "Nothing was changed." in home.text

    await home.filter("wordy")
    await office.slack.click(priya, await home.open("Edit"), "Go on in YAML")
    await office.slack.until(lambda: "too long for a box" in home.modal.plain)
    await home.save({"Step 2: subject": "C"})
    wordy["steps"][1]["input"]["subject"] = "C"
    assert stored(office, "a-wordy") == wordy


async def test_a_service_agent_from_its_form_to_an_automation(office):
    home = await Tab.admins(office, "Agents")
    await home.fill_in("Create an agent", {"Name": "nightly", "Kind": ["A service agent"], "Release": []})
    assert "Service agent · Released" in home.text
    assert "Try it" not in home.view.buttons
    assert "nightly" not in str((await Tab.opened(office, office.priya)).view.blocks)

    await office.slash(office.maya, "grant add workspace projects_list --agent nightly")
    await home.press("‹ Agents")
    await home.press("‹ Admin")
    await home.press("For you")
    await home.open("New automation")
    await home.reshape({"Agent": "nightly (service agent)"})
    assert office.slack.menu(office.maya, home.modal, near="Add a step").options == ["Ask the agent", "projects_list"]
    await home.reshape({"Add a step": "projects_list"})
    await home.save({"Name": "report"})
    assert stored(office, "report")["agent"] == "nightly"
