"""Secrets in a call's input."""

import json

import aiohttp
import pytest

from bot.connections.apps.passwords import masked
from tests.api.client import Client
from tests.apps.scenes import add_app

SECRET = "P@ss.word1"
LOGIN = {"properties": {"word": {"anyOf": [{"format": "password"}, {"$ref": "#/$defs/Login"}]}}}
SCHEMA = {
    "properties": {"logins": {"items": {"$ref": "#/$defs/Login"}}, "code": {"writeOnly": True}},
    "$defs": {"Login": LOGIN},
}


@pytest.mark.parametrize(
    "given",
    [
        *({name: SECRET} for name in ("newPassword", "password_again", "api_key", "client-secret", "token", "code")),
        {"logins": [{"word": SECRET}]},
        {"headers": {"Authorization": SECRET}},
        {"fields": [{"name": "Password", "value": SECRET}]},
    ],
)
def test_a_secret_is_known_by_its_name_or_its_schema(given):
    shown, secrets = masked(SCHEMA, given)

    assert secrets == [SECRET]
    assert json.dumps(shown, ensure_ascii=False) == json.dumps(given).replace(SECRET, "••••••••")


def test_what_is_no_secret_is_shown():
    given = {"page_token": "a", "max_tokens": 1, "key": "b", "secret_name": "c", "reset_password": True, "word": "d"}
    given |= {"name": "Password policy", "text": "e"}

    assert masked(SCHEMA, given) == (given, [])


async def test_only_the_asker_can_see_a_secret_and_the_app_is_sent_it(office, open_app):
    open_app.offer("update_password", properties={"user": "string", "password": "string"})
    await add_app(office, "bank", open_app)
    await office.slash(office.maya, "approvers set @ravi")

    own, copy = (await office.dm(office.priya, f"bank_update_password user=ada password={SECRET}")).cards
    async with aiohttp.ClientSession() as http:
        listed = await Client(office, http, await office.slash(office.ravi, "key create api")).all("approvals")
    await office.slack.click(office.priya, own, "Details")
    [details] = await office.slack.until(lambda: office.slack.views(office.priya))

    assert SECRET in details.plain and "Details" not in copy.buttons
    assert "User: ada\nPassword: ••••••••" in copy.plain
    assert [each["input"] for each in listed] == [{"user": "ada", "password": "••••••••"}]
    await office.dm(office.ravi, "what is this card?")
    assert "Password: ••••••••" in office.model.prompts[-1].text and SECRET not in str(office.model.prompts[-1].body)
    await office.press(office.ravi, copy, "Approve")
    assert open_app.calls[0].arguments["password"] == SECRET
    kept = [office.query(f"SELECT * FROM {table}") for table in ("approvals", "notices", "records")]
    assert SECRET.lower() not in str(kept).lower()
