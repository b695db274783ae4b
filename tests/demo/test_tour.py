"""The tour in Chromium. Each step is checked for what its note promises."""

import asyncio
import signal

import pytest
from playwright.async_api import expect

from tests.demo.command import running_demo
from tests.demo.visitor import CHROMIUM, NO_CHROMIUM, button, press, visiting
from tests.harness.model import ScriptedModel, call, hang

pytestmark = pytest.mark.skipif(CHROMIUM is None, reason=NO_CHROMIUM)

BUDGET = "$240,000"
HUDDLE_STEP = "Each voice, its own access"
HOME_STEP = "Everything in one place"


async def test_the_whole_tour(tmp_path):
    async with running_demo(tmp_path) as demo, visiting(demo.url) as visitor:
        await expect(visitor.banner).to_contain_text("this demo runs typed commands")
        listed = visitor.tour.get_by_role("listitem")
        await expect(listed).to_have_count(14)
        for step in (
            an_editor_adds_a_task,
            a_screenshot_is_opened,
            a_search_keeps_to_the_askers_channels,
            a_chart_is_drawn,
            a_reader_cannot,
            email_waits_for_approval,
            deleting_moves_to_a_dm,
            a_private_answer_waits_for_share,
            a_never_rule_stops_an_admin,
            a_guest_sees_only_what_is_shared,
            a_connected_app_is_behind_the_same_gate,
            each_speaker_has_their_own_access,
            whoami_shows_a_persons_access,
            an_admin_changes_a_grant_in_app_home,
        ):
            await step(visitor)
            # Whichever note is open, every step is in sight.
            await expect(listed.first).to_be_in_viewport(ratio=1)
            await expect(listed.last).to_be_in_viewport(ratio=1)
        await expect(visitor.tour).to_contain_text("14 of 14")


async def test_with_a_model_the_tour_and_its_huddle_are_in_plain_english(tmp_path):
    async with (
        ScriptedModel() as model,
        running_demo(tmp_path, BEHALF_MODEL="scripted", BEHALF_MODEL_URL=model.url) as demo,
        visiting(demo.url) as visitor,
    ):
        request = "add a launch task for Ravi to brief the sales team, due Friday"
        model.on(request, call("tasks_create", project="launch", title="Brief sales"), "That is **launch-4** now.")
        await expect(visitor.banner).to_have_text("Ask in plain English: this demo uses scripted.")

        await visitor.take_step("Ask where you work")

        await expect(visitor.conversation).to_contain_text(request)
        await expect(visitor.answer_in_thread("That is launch-4 now.")).to_be_visible()
        assert "Created launch-4" in model.prompts[-1].results[0]

        model.on("book the demo room", call("tasks_create", project="launch", title="Book the room"), "Added it.")
        model.on("order the launch cake", call("tasks_create", project="launch", title="Order cake"), "I couldn't.")
        model.on("invite her", call("email_send", to=["dana@press.example"], subject="Demo", body="Come."), "Not yet.")
        model.on("take notes", call("huddle_take_notes"), "I will.")
        rehearsal = {"text": "Rehearse the demo", "line": 5, "owner": "Ravi"}
        model.on("Take the notes", call("write_meeting_notes", action_items=[rehearsal]))

        await visitor.take_step(HUDDLE_STEP)

        report = visitor.answer_in_thread("I heard 4 requests")
        await expect(report).to_contain_text("Behalf, add a launch task for me to book the demo room.")
        await expect(button(report, "Undo")).to_have_count(1)
        await expect(visitor.answer_in_thread("Waiting for Ravi Patel")).to_contain_text("Rehearse the demo")


async def test_ctrl_c_does_not_wait_for_a_slow_model(tmp_path):
    asked = asyncio.Event()

    def think_for_ever(prompt):
        asked.set()
        return hang(prompt)

    async with (
        ScriptedModel() as model,
        running_demo(tmp_path, BEHALF_MODEL="scripted", BEHALF_MODEL_URL=model.url) as demo,
    ):
        model.on("add a launch task", think_for_ever)
        async with visiting(demo.url) as visitor:
            await visitor.take_step("Ask where you work")
            await asyncio.wait_for(asked.wait(), timeout=15)
        finished = await demo.stop(signal.SIGINT)
    assert finished.code == 0
    assert finished.output.endswith("Nothing is kept.\n")


async def an_editor_adds_a_task(visitor):
    await visitor.take_step("Ask where you work")
    await expect(visitor.answer_in_thread("Created launch-4")).to_contain_text("Brief the sales team")
    await visitor.view_as("Ravi")
    await visitor.open("Behalf")
    await expect(visitor.answer("assigned you launch-4")).to_be_visible()


async def a_connected_app_is_behind_the_same_gate(visitor):
    await visitor.take_step("A connected app")
    await expect(visitor.answer("The export button")).to_be_visible(timeout=20_000)


async def a_screenshot_is_opened(visitor):
    await visitor.take_step("It sees what you see")
    await expect(visitor.answer_in_thread('"checkout.png" is a picture')).to_contain_text("only to a model")


async def a_search_keeps_to_the_askers_channels(visitor):
    await visitor.take_step("Search Slack")
    hits = visitor.answer("the board's papers")
    await expect(hits).to_contain_text("/archives/")
    await expect(hits).not_to_contain_text("between us")


async def a_chart_is_drawn(visitor):
    await visitor.take_step("More than text")
    chart = visitor.answer("Sign-ups by month")
    await expect(chart.get_by_role("figure").locator("rect")).to_contain_text(["April: 120", "May: 180", "June: 260"])


async def a_reader_cannot(visitor):
    await visitor.take_step("No borrowed access")
    await expect(visitor.answer_in_thread("You can read launch but not change it")).to_be_visible()


async def email_waits_for_approval(visitor):
    await visitor.take_step("No approval, no action")
    card = visitor.answer("Send an email to dana@press.example")
    await expect(card).to_contain_text("Are you free on Monday at 10?")
    await visitor.open("Caught mail")
    await expect(visitor.mail).to_contain_text("No mail yet")

    await visitor.open("Behalf")
    await press(card, "Approve")
    await expect(card).to_contain_text("Approved")
    await expect(button(card, "Approve")).to_have_count(0)
    await visitor.open("Caught mail")
    await expect(visitor.mail).to_contain_text("Sent by Behalf for Priya Nair")


async def deleting_moves_to_a_dm(visitor):
    await visitor.take_step("A channel can't approve")
    await press(visitor.thread, "Continue in DM")
    await visitor.open("Behalf")
    card = visitor.answer("Delete the task launch-3")
    await press(card, "Deny")
    await expect(card).to_contain_text("Denied — not run")

    await visitor.send("tasks_list project=launch")
    await expect(visitor.answer("Write the press release")).to_contain_text("launch-3")


async def a_private_answer_waits_for_share(visitor):
    await visitor.take_step("No wider audience")
    await expect(visitor.answer_in_thread("in a DM")).to_be_visible()
    await expect(visitor.thread).not_to_contain_text(BUDGET)

    await visitor.open("Behalf")
    await press(visitor.answer(BUDGET), "Share in #general")
    await visitor.view_as("Ravi")
    await visitor.open("general")
    await visitor.conversation.get_by_role("button", name="2 replies").click()
    await expect(visitor.answer_in_thread(BUDGET)).to_contain_text("Shared by Maya Chen")


async def a_never_rule_stops_an_admin(visitor):
    await visitor.take_step("Never means never")
    await press(visitor.answer("rule forbids this"), "Details")
    await expect(visitor.modal).to_contain_text("never any email:*@competitor.example")
    await press(visitor.modal, "Close")
    await visitor.open("Caught mail")
    await expect(visitor.mail).not_to_contain_text("competitor.example")


async def a_guest_sees_only_what_is_shared(visitor):
    await visitor.take_step("Guests see what is shared")
    tasks = visitor.answer("Compress the home page images")
    await expect(tasks).to_be_visible()
    await expect(tasks).not_to_contain_text("launch")
    await expect(tasks).not_to_contain_text("board")


async def each_speaker_has_their_own_access(visitor):
    await visitor.take_step(HUDDLE_STEP)
    await expect(visitor.answer_in_thread("attending this huddle")).to_be_visible()
    await expect(visitor.huddle).to_contain_text("Ravi: The video is done")

    report = visitor.answer_in_thread("Created launch-5")
    await expect(report).to_contain_text("Book the demo room")
    await expect(report).to_contain_text("You can read launch but not change it")
    await expect(button(report, "Undo")).to_have_count(1)
    await expect(visitor.huddle).to_be_hidden()
    await expect(visitor.answer_in_thread("Who spoke")).to_contain_text("No model is set up")

    await visitor.open("Behalf")
    await press(visitor.answer("subject=Demo"), "Continue in DM")
    await expect(button(visitor.answer("Join us on Thursday"), "Approve")).to_be_visible()


async def whoami_shows_a_persons_access(visitor):
    await visitor.take_step("Know your own access")
    await expect(visitor.answer("You are Ravi Patel")).to_contain_text("launch (read)")


async def an_admin_changes_a_grant_in_app_home(visitor):
    await visitor.take_step(HOME_STEP)
    await expect(visitor.home).to_contain_text("Review the salary bands")
    await visitor.open_grant("helpdesk for everyone")
    await visitor.row("helpdesk_reply_to_ticket").get_by_role("combobox").select_option(label="Block")
    await expect(visitor.home).to_contain_text("Set helpdesk_reply_to_ticket to block.")
