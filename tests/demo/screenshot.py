"""Makes the manual's pictures from the real demo: `python -m tests.demo.screenshot`. It needs an emoji font."""

import asyncio
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from playwright.async_api import expect

from tests.demo.command import running_demo
from tests.demo.visitor import CHROMIUM, LAPTOP, NO_CHROMIUM, button, visiting
from tests.harness.model import ScriptedModel, call, mail

IMAGES = Path(__file__).parents[2] / "docs/images"
PHONE = {"width": 390, "height": 1400}
"""It is as narrow as a phone, and tall enough for a whole card."""


async def take_pictures(folder):
    async with running_demo(folder) as demo, visiting(demo.url, pixel_ratio=1.5) as visitor:
        for title in ("Ask where you work", "No borrowed access"):
            await visitor.take_step(title)
            await expect(button(visitor.thread, "Details")).to_be_visible()
        await visitor.take_step("No approval, no action")
        await expect(button(visitor.conversation, "Approve")).to_be_visible()
        await expect(visitor.conversation.get_by_role("img", name="Reaction")).to_have_count(0)
        await save(visitor, "demo.png")
        await save(visitor, "card.png", visitor.answer("Run this action?"))

        await visitor.take_step("Each voice, its own access")
        await expect(button(visitor.thread, "Undo")).to_be_visible()
        await save(visitor, "huddle.png")

        await visitor.page.set_viewport_size(LAPTOP | {"height": 1490})
        await visitor.open("Behalf")
        await visitor.page.get_by_role("tab", name="Home").click()
        await expect(button(visitor.home, "Review")).to_be_visible()
        await save(visitor, "home.png", visitor.home)
        await visitor.page.set_viewport_size(LAPTOP | {"height": 980})

        await visitor.take_step("Everything in one place")
        await visitor.open_grant("helpdesk for everyone")
        await visitor.row("helpdesk_reply_to_ticket").get_by_role("combobox").select_option(label="Allow")
        await expect(visitor.home).to_contain_text("to allow")
        await visitor.row("helpdesk_delete_ticket").get_by_role("combobox").select_option(label="Block")
        await expect(visitor.home).to_contain_text("to block")
        await save(visitor, "grants.png", visitor.home)


async def take_pictures_of_a_turn(folder):
    """Only a model makes several calls in one turn, so this demo has a scripted one."""
    words = "Drop launch-3, and tell dana@press.example that the briefing is on Monday"
    email = mail("Launch briefing", body="Hi Dana, the briefing is on Monday.")
    async with ScriptedModel() as model:
        model.on(words, call("tasks_delete", task="launch-3") + email)
        demo = running_demo(folder, BEHALF_MODEL="scripted", BEHALF_MODEL_URL=model.url)
        async with demo as running, visiting(running.url, pixel_ratio=1.5) as visitor:
            await visitor.page.set_viewport_size(LAPTOP | {"height": 1200})
            await visitor.view_as("Priya")
            await visitor.open("Behalf")
            await visitor.send(words)
            await expect(button(visitor.conversation, "Approve all")).to_be_visible()
            await expect(visitor.conversation.get_by_role("img", name="Reaction")).to_have_count(0)
            await save(visitor, "turn.png", visitor.answer("Approve all"))

            await button(visitor.page, "Tour").click()
            await expect(visitor.tour).to_be_hidden()
            await visitor.page.set_viewport_size(PHONE)
            await save(visitor, "phone.png", visitor.answer("Approve all"))


async def save(visitor, name, part=None):
    picture = await (part or visitor.page).screenshot(path=IMAGES / name)
    print(f"Saved {IMAGES / name} ({len(picture) // 1000} KB)")


if __name__ == "__main__":
    if CHROMIUM is None:
        sys.exit(NO_CHROMIUM)
    for take in (take_pictures, take_pictures_of_a_turn):
        with TemporaryDirectory() as folder:
            asyncio.run(take(folder))
