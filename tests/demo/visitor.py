"""Someone who has the demo's page open in Chromium."""

import shutil
from contextlib import asynccontextmanager

from playwright.async_api import async_playwright, expect

CHROMIUM = next(filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None)
NO_CHROMIUM = "chromium, chromium-browser or google-chrome is not on PATH"
FROM_BEHALF = "Message from Behalf"
LAPTOP = {"width": 1280, "height": 800}

expect.set_options(timeout=15_000)


class Visitor:
    """Finds things by role and label, as a screen reader would."""

    def __init__(self, page):
        self.page = page
        self.banner = page.get_by_role("note")
        self.tour = page.get_by_role("complementary", name="Tour")
        self.conversation = page.get_by_role("log", name="Messages")
        self.thread = page.get_by_role("log", name="Replies")
        self.huddle = page.get_by_role("region", name="Huddle")
        self.mail = page.get_by_role("region", name="Caught mail")
        self.home = page.get_by_role("tabpanel", name="Home")
        self.modal = page.get_by_role("dialog")

    def answer(self, text):
        """Behalf's message that holds this text."""
        return self.conversation.get_by_role("article", name=FROM_BEHALF).filter(has_text=text)

    def answer_in_thread(self, text):
        return self.thread.get_by_role("article", name=FROM_BEHALF).filter(has_text=text)

    def row(self, text):
        """The line of the Home tab that holds this text, with the control beside it."""
        return self.home.locator(".section").filter(has_text=text)

    async def open_grant(self, title):
        await press(self.home, "Admin")
        await press(self.row("Grants"), "Open")
        await press(self.row(title), "Edit")

    async def take_step(self, title):
        await press(self.tour, title)

    async def view_as(self, name):
        await self.page.get_by_role("group", name="View as").get_by_role("button", name=name).click()

    async def open(self, title):
        await press(self.page.get_by_role("navigation"), title)

    async def send(self, text):
        box = self.page.get_by_role("textbox", name="Message")
        await box.fill(text)
        await box.press("Enter")

    async def reply(self, text):
        box = self.page.get_by_role("textbox", name="Reply")
        await box.fill(text)
        await box.press("Enter")

    async def send_clip(self, text):
        await self.page.get_by_role("textbox", name="Message").fill(text)
        await press(self.page.get_by_role("region", name="Conversation"), "Send as a voice clip")

    async def speak(self, text):
        await self.huddle.get_by_role("textbox").fill(text)
        await press(self.huddle, "Speak")
        await expect(self.huddle.get_by_role("log", name="Transcript")).to_contain_text(text)

    async def use_shortcut(self, name, *, on):
        message = self.conversation.get_by_role("article").filter(has_text=on)
        await message.hover()
        await press(message, "More actions")
        await self.page.get_by_role("menuitem", name=name).click()


def button(within, label):
    return within.get_by_role("button", name=label, exact=True)


async def press(within, label):
    await button(within, label).click()


@asynccontextmanager
async def visiting(url, *, pixel_ratio=1):
    """Fails at the end if the page met any error."""
    errors = []
    async with async_playwright() as playwright:
        browser = await playwright.chromium.launch(executable_path=CHROMIUM, args=["--disable-gpu"])
        page = await browser.new_page(viewport=LAPTOP, device_scale_factor=pixel_ratio, locale="en-US")
        page.on("pageerror", errors.append)
        page.on("console", lambda message: message.type == "error" and errors.append(message.text))
        await page.goto(url)
        yield Visitor(page)
        await browser.close()
    assert errors == [], errors
