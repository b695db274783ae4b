"""A huddle, a voice clip and a message shortcut, each used by hand in Chromium."""

import pytest
from playwright.async_api import expect

from tests.demo.command import running_demo
from tests.demo.visitor import CHROMIUM, NO_CHROMIUM, button, press, visiting
from tests.harness.model import ScriptedModel

pytestmark = pytest.mark.skipif(CHROMIUM is None, reason=NO_CHROMIUM)


async def test_a_huddle_acts_for_the_speaker_and_not_for_the_inviter(tmp_path):
    async with running_demo(tmp_path) as demo, visiting(demo.url) as visitor:
        await visitor.view_as("Ravi")
        await press(visitor.page, "Start huddle")
        await expect(visitor.thread).to_contain_text("Ravi is here")
        await visitor.reply("@Behalf")
        await expect(visitor.answer_in_thread("attending this huddle")).to_be_visible()
        await visitor.speak("Could someone add a task for the posters?")

        await visitor.view_as("Priya")
        await press(visitor.huddle, "Join as Priya")
        await visitor.speak("Behalf, tasks_create project=launch title=Print the posters")
        await press(visitor.huddle, "End huddle")

        await expect(visitor.thread).to_contain_text("Ravi and Priya were here")
        await expect(visitor.thread.get_by_role("group", name="File: Huddle notes")).to_be_visible()
        await press(visitor.answer_in_thread("Created launch-4"), "Undo")
        await visitor.open("Behalf")
        await expect(visitor.answer("Deleted launch-4")).to_be_visible()


async def test_a_clip_acts_for_its_sender(tmp_path):
    # Longer than a clip's preview, so the app needs its captions.
    title = "Ask the venue whether the big room has a projector and enough chairs for the press"
    async with running_demo(tmp_path) as demo, visiting(demo.url) as visitor:
        await visitor.send_clip(f"@Behalf tasks_create project=launch title={title}")

        await expect(visitor.conversation.get_by_role("group", name="Voice clip")).to_contain_text(title)
        answer = visitor.answer_in_thread("Created launch-4")
        await expect(answer).to_contain_text(title)
        await expect(button(answer, "Undo")).to_be_visible()


async def test_writing_help_drafts_in_a_form_and_posts_nothing(tmp_path):
    draft = "Not yet, but Priya will brief them."
    async with (
        ScriptedModel() as model,
        running_demo(tmp_path, BEHALF_MODEL="scripted", BEHALF_MODEL_URL=model.url) as demo,
        visiting(demo.url) as visitor,
    ):
        model.on("Keep it short", draft)
        await visitor.use_shortcut("Writing help", on="Has anyone briefed the sales team?")
        await visitor.modal.get_by_role("radio", name="Draft a reply").check()
        await visitor.modal.get_by_role("textbox").fill("Keep it short")
        await press(visitor.modal, "Write")

        await expect(visitor.modal).to_contain_text(draft)
        await press(visitor.modal, "Close")
        await expect(visitor.conversation).not_to_contain_text(draft)
