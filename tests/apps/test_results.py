"""All that an app answers reaches the model, as outside content: rows, pictures, files and long text."""

import base64
import re

import pytest
from mcp_types import CallToolResult

from bot.connections.apps.results import contents_of
from tests.apps.scenes import add_app
from tests.databases.test_whole_results import on_the_result
from tests.harness.model import call, task
from tests.product.files import picture, pictures_in
from tests.web.pdfs import pdf

ROWS = {"items": [{"id": 7, "title": "Café"}]}


def text(words):
    return {"type": "text", "text": words}


def encoded(data):
    return base64.b64encode(data).decode()


@pytest.mark.parametrize(
    ("content", "structured", "expected"),
    [
        ([text("1 item found.")], ROWS, '1 item found.\n{"items": [{"id": 7, "title": "Café"}]}'),
        ([], ROWS, '{"items": [{"id": 7, "title": "Café"}]}'),
        ([text('{"items":[{"title":"Caf\\u00e9","id":7}]}')], ROWS, '{"items":[{"title":"Caf\\u00e9","id":7}]}'),
        ([text("Plain words")], {"result": "Plain words"}, "Plain words"),
        ([text("a"), text("b")], {"result": ["a", "b"]}, "a\nb"),
    ],
)
async def test_structured_content_is_shown_unless_the_text_repeats_it(content, structured, expected):
    result = CallToolResult.model_validate({"content": content, "structuredContent": structured})

    assert (await contents_of(result)).text == expected


async def test_an_apps_pictures_and_files_are_read_and_what_is_not_is_said(office, open_app):
    document = {"uri": "file:///terms.pdf", "mimeType": "application/pdf", "blob": encoded(pdf("Pay in 30 days"))}
    content = [
        {"type": "image", "mimeType": "image/png", "data": encoded(picture())},
        {"type": "image", "mimeType": "image/png", "data": encoded(b"\x89PNG nonsense")},
        {"type": "resource", "resource": document},
        {"type": "audio", "mimeType": "audio/wav", "data": ""},
    ]
    open_app.offer("screenshot", lambda *_: {"content": content}, read_only=True)
    await add_app(office, "tracker", open_app)

    card = (await office.dm(office.priya, "look", call("tracker_screenshot"), task("Ordered"), "Done.")).cards.only

    prompt = office.model.prompts[-1]
    assert len(pictures_in(prompt)) == 1 and "Pay in 30 days" in prompt.results[0] and office.tasks() == []
    told = (await office.press(office.priya, card, "Deny")).text
    assert "A picture or file was not read. It is damaged" in told and "I can't read its audio." in told


async def test_a_long_result_is_kept_whole_for_a_follow_up_and_is_screened_to_its_end(office, open_app):
    log = "all is well\n" * 100_000
    open_app.offer("search", lambda given, _: log + given["last"], properties={"last": "string"}, read_only=True)
    await add_app(office, "tracker", open_app)

    await office.dm(office.priya, "get the log", call("tracker_search", last="ERROR 42"), "It is long.")
    name = re.search(r'the attachment "(.+?)"', office.model.prompts[-1].results[0])[1]
    told = await office.dm(office.priya, "any errors?", call("attachment_read", name=name, find="error"))
    assert "ERROR 42" in told.text

    await office.slash(office.maya, "rule add never any file:/srv/hr/**")
    told = await office.dm(office.ravi, 'tracker_search last="/srv/hr/pay.csv:1: CANARY"')
    assert "I have withheld what tracker answered" in told.text


async def test_structured_rows_can_be_summed_by_name(office, open_app):
    orders = {"orders": [{"id": at, "total": at * 2} for at in range(100)], "next": "page-2"}
    open_app.offer("orders", lambda *_: {"content": [text("100 found.")], "structuredContent": orders}, read_only=True)
    await add_app(office, "store", open_app)

    await office.dm(office.priya, "sum", call("store_orders"), on_the_result("print(sum(r['total'] for r in rows))"))

    result = office.model.prompts[-1].results[-1]
    assert result.endswith("\n9900") and "'next': 'page-2'" in result
