"""Keys and MCP clients in App Home."""

import re

from tests.home.tab import Tab


async def test_a_key_is_shown_once_and_keys_and_clients_are_revoked(office, wire):
    slack, priya = office.slack, office.priya
    home = await Tab.opened(office, priya)
    await home.open("Make a key")
    assert "Organisation key" not in str(home.modal.blocks)
    assert list(await home.errors({"Label": "<!here> laptop", "Only these tools": ["tasks_list"]})) == [
        "Only these tools"
    ]
    assert list(await home.errors({"Kind": "MCP key", "Approvals": ["It may decide approvals"]})) == ["Approvals"]
    await home.save({"Approvals": []})
    key = await slack.until(lambda: re.search(r"bhf_\w+", home.modal.plain))
    await home.close()
    assert await wire.tools(key[0]) == {"tasks_list"}
    assert key[0] not in str([slack.calls, office.query("SELECT * FROM keys"), office.query("SELECT * FROM notices")])

    registered = (await wire.register(client_name="*Scribe* <!channel>")).body["client_id"]
    tokens = [(await wire.connect(registered, person))["access_token"] for person in (priya, office.ravi)]
    await home.shows("*Scribe* <!channel>\nFor Priya")
    assert "Ravi" not in home.text
    await home.press("Revoke", near="Scribe")
    await home.press("Revoke", near="laptop")
    assert [await wire.status(each) for each in (key[0], *tokens)] == [401, 401, 200]

    admin = await Tab.opened(office, office.maya)
    await admin.press("Revoke", near="Scribe")
    assert await wire.status(tokens[1]) == 401
    form = await admin.open("Make a key")
    slow = slack.hold("users.info")
    await admin.errors({"Kind": "Organisation key"})
    slow.release()
    await slack.until(lambda: "bhf_" in form.plain)
    assert "Organisation key" in admin.text
    assert "bhf_" not in admin.text + str(office.query("SELECT * FROM notices"))
    await admin.close()
    await admin.open("Make a key")
    await slack.change_person(office.maya, admin=False)
    assert "Only admins" in (await admin.errors({"Kind": "Organisation key"}))["Kind"]
