"""The page in Chromium. There are few visits, as a browser is slow to start."""

import io

import pytest
from PIL import Image
from playwright.async_api import expect

from tests.demo.visitor import CHROMIUM, NO_CHROMIUM, press, visiting
from tests.sandbox.blocks import actions, button, confirm, element, field, modal, option, row, section, text_input

pytestmark = pytest.mark.skipif(not CHROMIUM, reason=NO_CHROMIUM)


@pytest.mark.slow
async def test_a_visitor_attaches_a_file_and_uses_home_and_a_form(slack, client, heard, publish, priya):
    mode = element("static_select", "Ask", "Auto", initial_option=option("Ask"), confirm=confirm("Change it?"))
    await publish(row("Mode", mode), actions(button("Sign in", url=f"{slack.page_url}icon.svg")))
    inputs = [text_input("Name"), field("Who", element("multi_users_select"))]

    async with visiting(slack.page_url) as visitor:
        page = visitor.page
        await visitor.view_as("Priya")
        await visitor.open("Behalf")
        async with page.expect_file_chooser() as chooser:
            await press(page, "Attach a file")
        await (await chooser.value).set_files({"name": "plan.csv", "mimeType": "text/csv", "buffer": b"a,\xff"})
        await expect(page.get_by_role("button", name="Remove plan.csv")).to_be_visible()
        await visitor.send("Read this")
        [message] = await slack.until(lambda: slack.messages(slack.dm(priya)))
        assert [(file.filetype, file.data) for file in message.files] == [("csv", b"a,\xff")]

        await page.get_by_role("tab", name="Home").click()
        for answer, shown in [("No", "ask"), ("Yes", "auto")]:
            await page.get_by_role("combobox").select_option(label="Auto")
            await press(page.get_by_role("alertdialog"), answer)
            await expect(page.get_by_role("combobox")).to_have_value(shown)
        async with page.context.expect_page() as tab:
            await press(page, "Sign in")
        await (await tab.value).close()
        await slack.until(lambda: len(heard) == 2)
        assert [body["actions"][0]["type"] for body in heard] == ["static_select", "button"]

        slack.settings.trigger_lifetime = 60
        await client.views_open(trigger_id=heard[1]["trigger_id"], view=modal(*inputs))
        [view] = slack.views(priya)
        await press(visitor.modal, "Send")
        await expect(visitor.modal).to_contain_text("Please complete this required field.")
        await visitor.modal.get_by_label("Name").fill("Launch")
        await visitor.modal.get_by_label("Who").select_option(label="Ravi Patel")
        await slack.until(lambda: slack.values(view) == {"Name": "Launch", "Who": ["Ravi Patel"]})
        await client.views_update(view_id=view.id, view=modal(section("Updated"), *inputs))
        await expect(visitor.modal).to_contain_text("Updated")
        await expect(visitor.modal.get_by_label("Name")).to_have_value("Launch")


@pytest.mark.slow
async def test_fields_cells_forwards_emails_and_pictures_are_drawn(slack, heard, priya, launch):
    picture = io.BytesIO()
    Image.new("RGB", (30, 20)).save(picture, "PNG")
    shot = slack.add_file(priya, "shot.png", picture.getvalue())
    alert = {"fields": [{"title": "Severity", "value": "SEV2"}], "blocks": [section("Inside")]}
    original = await slack.say(priya, launch, "Look", files=[shot], attachments=[alert])
    await slack.forward(priya, launch, original)
    await slack.paste_cells(priya, launch, [["Acme", "", "12"]])
    await slack.send_email(launch, "dana@press.example", "Invoice", "It is overdue.")

    async with visiting(slack.page_url) as visitor:
        await visitor.view_as("Priya")
        await visitor.open("launch")
        shown = visitor.conversation
        await expect(shown.get_by_role("img", name="shot.png")).to_have_js_property("naturalWidth", 30)
        await expect(shown.get_by_text("Severity")).to_have_count(2)
        await expect(shown.get_by_role("cell")).to_have_text(["Acme", "", "12"])
        await expect(shown.get_by_role("group", name="Email: Invoice")).to_contain_text("It is overdue.")
