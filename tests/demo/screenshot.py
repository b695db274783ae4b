"""Makes the README's picture from the real demo: `python -m tests.demo.screenshot`."""

import asyncio
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from playwright.async_api import expect

from tests.demo.command import running_demo
from tests.demo.visitor import CHROMIUM, NO_CHROMIUM, button, visiting

PICTURE = Path(__file__).parents[2] / "docs/images/demo.png"


async def take_picture(folder):
    async with running_demo(folder) as demo, visiting(demo.url, pixel_ratio=1.5) as visitor:
        for title in ("Ask where you work", "No borrowed access"):
            await visitor.take_step(title)
            await expect(button(visitor.thread, "Details")).to_be_visible()
        await visitor.take_step("No approval, no action")
        await expect(button(visitor.conversation, "Approve")).to_be_visible()
        await expect(visitor.conversation.get_by_role("img", name="Reaction")).to_have_count(0)
        await visitor.page.screenshot(path=PICTURE)


if __name__ == "__main__":
    if CHROMIUM is None:
        sys.exit(NO_CHROMIUM)
    with TemporaryDirectory() as folder:
        asyncio.run(take_picture(folder))
    print(f"Saved {PICTURE} ({PICTURE.stat().st_size // 1000} KB)")
