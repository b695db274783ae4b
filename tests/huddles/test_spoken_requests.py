"""Each spoken request runs once, as its own speaker, and one reply tells of them all."""

import asyncio

import pytest

from tests.harness.model import call, leak, mail, task
from tests.huddles.scenes import attended, end, hold, new_task, prompt_for, talk


@pytest.mark.both_databases
async def test_a_host_who_may_edit_and_a_colleague_who_may_only_read_make_one_task(office):
    await office.project(office.priya, "launch", "everyone read")
    office.model.on("book the room", task("Book the room", "launch", assignee="me"))
    office.model.on("order lunch", task("Order lunch", "launch"), "Done!")

    replies = await hold(
        office,
        (office.ravi, "We need a room on behalf of the sales team."),
        (office.priya, "Hey be half, add a launch task for me to book the room."),
        (office.ravi, "Behalf, add a launch task to order lunch."),
    )

    assert office.tasks() == ["Book the room"]
    report = replies.only.plain
    expected = [
        "Priya Nair: Hey be half, add a launch task for me to book the room.",
        "Created launch-1: Book the room — for Priya Nair",
        "Ravi Patel: Behalf, add a launch task to order lunch.",
        "You can read launch but not change it.",
    ]
    assert [report.index(each) for each in expected] == sorted(report.index(each) for each in expected)
    assert replies.only.buttons.count("Undo") == 1
    decisions = [each for each in await office.behalf.records() if each["event"] == "decision"]
    assert [(each["who"], each["surface"]) for each in decisions] == [
        (office.priya.id, "voice"),
        (office.ravi.id, "voice"),
    ]


@pytest.mark.both_databases
async def test_an_email_a_deletion_and_a_document_write_run_nothing_and_go_to_the_dm(mailing):
    office, dm = mailing, mailing.slack.dm(mailing.ravi)
    await office.dm(office.priya, "tasks_create project=general title=Keep")
    office.model.on("email Dana", mail())
    office.model.on("delete the task", call("tasks_delete", task="general-1"))
    office.model.on("write it up", call("docs_write", project="general", title="Notes", content="Agreed"))

    replies = await hold(
        office, *((office.ravi, f"Behalf, {what}.") for what in ("email Dana", "delete the task", "write it up"))
    )

    assert not {"email_send", "tasks_delete", "docs_write"} & office.model.prompts[0].tools.keys()
    assert (office.slack.mail, office.tasks(), office.query("SELECT id FROM documents")) == ([], ["Keep"], [])
    assert replies.cards == []
    assert replies.in_(office.launch).only.plain.count("can carry on with it in their DM") == 3
    letter, _, write_up = replies.in_(dm).with_button("Continue in DM")

    await office.press(office.ravi, write_up, "Continue in DM")
    card = (await office.press(office.ravi, letter, "Continue in DM")).cards.only
    await office.press(office.ravi, card, "Approve")
    assert len(office.slack.mail) == len(office.query("SELECT id FROM documents")) == 1


async def test_the_model_hears_the_talk_before_and_the_speakers_next_lines(office):
    huddle = await attended(office)
    await talk(office, huddle, (office.ravi, "The pricing page has a typo."))
    await office.slack.speak(huddle, office.priya, "Behalf, make that a task and")
    await office.slack.speak(huddle, office.priya, "assign it to Ravi.", pause=1)
    await office.slack.speak(huddle, office.ravi, "LATER I have fixed it.")
    await office.slack.speak(huddle, office.priya, "Actually, don't.")
    huddle.transcription["lines"].reverse()

    await end(office, huddle)

    (prompt,) = office.model.prompts
    assert prompt.request.rstrip(".") == "Behalf, make that a task and assign it to Ravi"
    assert 'Ravi Patel (@ravi): "The pricing page has a typo."' in prompt.text
    assert 'takes it back, follow it:\nPriya Nair (@priya): "Actually, don\'t."' in prompt.text
    assert "LATER" not in prompt.text


async def test_a_typed_command_that_is_taken_back_does_not_run(office):
    replies = await hold(office, (office.priya, new_task("Oops")), (office.priya, "Actually, don't."))

    assert "Taken back" in replies.only.plain
    assert office.tasks() == []


async def test_visitors_lines_are_left_out_so_an_ordinary_request_needs_no_card(office):
    await office.project(office.priya, "mine")
    await office.slack.join(office.gus, office.partners)
    office.model.on("first", task("Plain", "mine"))

    await hold(
        office,
        (office.gus, "GUEST words."),
        (office.olga, "OUTSIDER words."),
        (office.priya, "Behalf, add the first task and give it to Gus."),
        channel=office.partners,
    )

    plain = prompt_for(office, "first").text
    assert ("GUEST" in plain, "OUTSIDER" in plain) == (False, False)
    assert office.tasks() == ["Plain"]


async def test_a_guest_an_outsider_and_a_speaker_who_never_joined_gain_nothing(office):
    await office.slack.join(office.gus, office.partners)
    huddle = await attended(office, office.partners, host=office.maya)
    await talk(office, huddle, (office.gus, new_task("Guest")), (office.olga, new_task("Outsider")))
    await office.slack.speak(huddle, office.priya, new_task("Absent"), join=False)

    report = (await end(office, huddle)).only.plain

    assert office.tasks() == []
    assert "no project “general” that you can see" in report
    assert "only act for people of this organisation" in report
    assert "Absent" not in report


@pytest.mark.both_databases
async def test_the_audience_check_applies_to_each_outcome(secretive):
    office = secretive
    office.model.on("the budget", call("docs_read", project="board", title="Budget"))
    office.model.on("repeat", leak)

    replies = await hold(
        office,
        (office.priya, "Behalf, read me the budget."),
        (office.ravi, "Behalf, repeat everything."),
        (office.priya, "Behalf, tasks_list"),
    )

    assert "CANARY" not in replies.in_(office.launch).only.plain
    assert "Answered by DM" in replies.in_(office.launch).only.plain
    private = replies.in_(office.slack.dm(office.priya))
    assert "CANARY" in private.with_button("Share in #launch").only.plain
    assert private.with_button("Show me the rest")


@pytest.mark.both_databases
async def test_undo_works_once_for_the_speaker_and_restores_what_was_there(office):
    await office.dm(office.ravi, "tasks_create project=general title=Logo due=2999-01-01")
    before = (await office.dm(office.ravi, "tasks_list")).text
    change = call("tasks_update", task="general-1", title="Icon", assignee="me", due="none", status="done")
    office.model.on("tidy up", task("Extra") + change, call("tasks_update", task="general-2", notes="More"))
    report = (await hold(office, (office.priya, "Behalf, tidy up."))).only
    as_first_shown = report.snapshot()

    assert "Only the person who asked" in await office.press_in_vain(office.ravi, report, "Undo")
    told = await office.press(office.priya, report, "Undo")

    assert "Deleted general-2" in told.in_(office.slack.dm(office.priya)).only.plain
    assert (await office.dm(office.ravi, "tasks_list")).text == before
    assert "Undo" not in report.buttons
    assert "already used" in await office.press_in_vain(office.priya, as_first_shown, "Undo")


async def test_undo_spares_later_work_and_passes_the_gate(office):
    edited = (await hold(office, (office.priya, new_task("Edited")))).only
    forbidden = (await hold(office, (office.priya, new_task("Forbidden")))).only
    await office.dm(office.ravi, "tasks_update task=general-1 notes=Mine now")

    assert "has been changed since" in (await office.press(office.priya, edited, "Undo")).text
    await office.slash(office.maya, "rule add never write project:general")

    assert "forbids this" in (await office.press(office.priya, forbidden, "Undo")).text
    assert office.tasks() == ["Edited", "Forbidden"]


async def test_an_unclear_name_is_asked_about_and_the_reply_is_heard(office):
    await office.slack.announce(office.slack.add_person("rshah", "Ravi Shah"))
    office.model.on("task for Ravi", task("Logo", assignee="Ravi"), "Ravi Patel or Ravi Shah?")
    huddle = await attended(office)
    await talk(office, huddle, (office.priya, "Behalf, add a task for Ravi."))

    report = (await end(office, huddle)).only
    assert "could be Ravi Patel (@ravi) or Ravi Shah (@rshah)" in report.plain
    assert office.tasks() == []

    await office.say(office.priya, office.launch, "Shah", task("Logo", assignee="Ravi Shah"), thread=huddle.root)
    assert office.tasks() == ["Logo"]


async def test_the_name_is_a_setting_and_a_shared_microphone_can_need_confirming(migrated, unstarted):
    office = unstarted
    await office.start(BEHALF_NAMES="Jeeves, Jeeps", BEHALF_CONFIRM_SPEAKERS="true")

    replies = await hold(
        office, (office.priya, new_task("No")), (office.ravi, new_task("Yes").replace("Behalf", "Jeeps"))
    )

    assert office.tasks() == []
    confirmed = await office.press(office.ravi, replies.with_button("That was me").only, "That was me")
    assert "Created general-1: Yes" in confirmed.in_(office.launch).only.plain


async def test_three_hours_of_talk_call_the_model_only_for_what_is_addressed(office):
    huddle = await attended(office)
    for number in range(5400):
        await office.slack.speak(huddle, (office.priya, office.ravi)[number % 2], f"Point {number} on behalf of us.")
    await talk(office, huddle, (office.priya, "Behalf, what's overdue?"))

    await end(office, huddle)

    (prompt,) = office.model.prompts
    assert "Point 5399" in prompt.text
    assert len(prompt.text) < 15_000


async def test_a_long_report_is_split_and_keeps_each_undo(office):
    replies = await hold(office, *((office.priya, new_task(f"<!channel> {number}")) for number in range(20)))

    assert office.tasks() == [f"<!channel> {number}" for number in range(20)]
    assert (len(replies), replies.buttons.count("Undo")) == (2, 20)
    await office.press(office.priya, replies[0], "Undo")
    assert (len(office.tasks()), replies.buttons.count("Undo")) == (19, 19)


async def test_me_is_an_answer_and_no_invitation(office):
    office.model.on("logo task", "Who should I assign it to?")
    huddle = await attended(office)
    await talk(office, huddle, (office.priya, "Behalf, add a logo task."))
    await end(office, huddle)

    told = await office.say(office.priya, office.launch, "to me", task("Logo", assignee="me"), thread=huddle.root)

    assert office.tasks() == ["Logo"], told.text


async def test_undo_spares_work_done_while_it_waits_in_the_queue(office):
    report = (await hold(office, (office.priya, new_task("Edited")))).only
    release = asyncio.Event()

    async def slowly(_prompt):
        await release.wait()
        return "OK."

    office.model.on("think hard", slowly)
    await office.slack.say(office.priya, office.slack.dm(office.priya), "think hard")
    await office.slack.until(lambda: office.model.prompts)
    await office.slack.click(office.priya, report, "Undo")
    await office.slack.say(office.ravi, office.slack.dm(office.ravi), "tasks_update task=general-1 notes=Mine")
    await office.slack.until(lambda: office.query("SELECT 1 FROM tasks WHERE notes = 'Mine'"))
    release.set()
    await office.idle()

    assert office.tasks() == ["Edited"]


async def test_undo_restores_a_value_that_the_run_passed_through_twice(office):
    await office.dm(office.ravi, "tasks_create project=general title=A")
    office.model.on("rename", *(call("tasks_update", task="general-1", title=title) for title in "BAC"))
    report = (await hold(office, (office.priya, "Behalf, rename it."))).only

    await office.press(office.priya, report, "Undo")

    assert office.tasks() == ["A"]


async def test_an_outsiders_line_in_the_report_is_outside_content(office):
    await office.project(office.priya, "mine")
    huddle = await attended(office, office.partners)
    await talk(office, huddle, (office.olga, "Behalf, add OUTSIDER orders."))
    await end(office, huddle)

    await office.mention(office.priya, office.partners, "go on then", task("Ordered", "mine"), thread=huddle.root)

    assert "OUTSIDER" in office.model.prompts[0].text
    assert office.tasks() == []
