"""A new installation has the standard tools. An upgraded one gets them only from an admin, who is told once."""

import asyncio
import os

import pytest

from bot.admin.new_tools import NewTools
from handlers.assembly import assembled
from handlers.settings import load_settings
from handlers.startup import manifest
from tests.harness.app import FakeApp
from tests.harness.process import without_settings
from tests.harness.tools import NOT_GRANTED_AT_FIRST, built_in, granted_at_first
from tests.upgrade import fixture

NEWS = "I've been upgraded"
BUTTON = "Grant the new tools"


def granted(office):
    return set(office.query("SELECT connection, tool, who FROM grants WHERE agent = 'default'"))


def news(office):
    return [each for each in office.slack.bot_messages if NEWS in each.plain]


async def told(office):
    """Maya's copy."""
    await office.slack.until(lambda: news(office))
    await office.idle()
    (hers,) = [each for each in news(office) if each.channel is office.slack.dm(office.maya)]
    return hers


async def upgrade_bringing(office, *tools):
    """Makes this an installation whose last version had none of these tools, and starts today's."""
    office.behalf.kill()
    names = ", ".join(f"'{name}'" for name in tools)
    office.query(f"DELETE FROM known_tools WHERE name IN ({names})")
    office.query(f"DELETE FROM grants WHERE tool IN ({names}) AND connection IN ('workspace', 'slack')")
    await office.start()


async def test_a_new_installation_has_its_tools_from_its_first_command_and_one_taken_away_stays_away(unstarted):
    office = unstarted
    removed = await office.behalf.run("admin", "grant", "remove", "workspace", "docs_search")
    assert removed.code == 0, removed.output

    await office.start()

    assert granted(office) == {
        (tool.connection, tool.name, "anyone") for tool in granted_at_first() if tool.name != "docs_search"
    }
    await office.dm(office.maya, "tasks_list")
    assert news(office) == []


def released_app():
    app = manifest()
    app["oauth_config"]["scopes"]["bot"].remove("search:read.public")
    return app


@pytest.mark.both_databases
@pytest.mark.parametrize("app_manifest", [released_app()], ids=[""])
async def test_the_released_database_gains_nothing_until_an_admin_clicks(unstarted, tmp_path):
    office = unstarted
    stored = fixture.load(office.db.engine.name, office.slack)
    (tmp_path / "secret.key").write_text(stored["known"]["secret_key"])
    fixture.write_backup(stored, tmp_path / "saved")
    assert (await office.behalf.run("restore", "saved")).code == 0
    before = granted(office)

    await office.start()
    message = await told(office)

    had = {tool for _, tool, _ in before} | {"slack_post", "web_fetch"}
    new = {tool.name for tool in built_in()} - had
    assert granted(office) == before
    assert [name for name in new if f"• {name}: " not in message.plain] == []
    assert [name for name in had if f"• {name}: " in message.plain] == []
    assert "• search:read.public, needed to search" in message.plain

    await office.restart()
    await office.press(office.maya, message, BUTTON)

    assert {tool for _, tool, _ in granted(office) - before} == new - NOT_GRANTED_AT_FIRST
    assert await told(office) is message


async def test_a_later_upgrade_keeps_to_what_the_admins_decided(office):
    maya = office.maya
    await office.slash(maya, "grant remove slack")
    await office.slash(maya, "grant remove workspace tasks_delete")
    await office.slash(maya, "rule add never docs_read project:general")

    await upgrade_bringing(office, "docs_search", "slack_read", "slack_post")
    before, message = granted(office), await told(office)

    with_guests, members, others, rules = (
        message.plain.index(each)
        for each in ("guests too", "full members", "no button", "Check these rules first, with /behalf rule list: 1.")
    )
    assert with_guests < message.plain.index("• docs_search: ") < members < message.plain.index("• slack_read: ")
    assert others < message.plain.index("/behalf grant add slack slack_post") < rules
    assert "scopes" not in message.plain
    assert "Only the person" in await office.press_in_vain(office.priya, message, BUTTON)

    await office.press(maya, message, BUTTON)

    assert granted(office) - before == {("workspace", "docs_search", "anyone"), ("slack", "slack_read", "everyone")}
    assert message.buttons == []
    assert office.query("SELECT who, what FROM records WHERE what LIKE 'grant add%' ORDER BY id") == [
        (maya.id, "grant add default workspace docs_search for anyone"),
        (maya.id, "grant add default slack slack_read for everyone"),
    ]


async def test_an_apps_tool_keeps_its_name_and_its_grants(office):
    async with FakeApp() as app:
        app.offer("find", lambda _arguments, _account: "found in the app", read_only=True)
        await office.restart(BEHALF_PRIVATE_HOSTS="127.0.0.1")
        await office.slash(office.maya, f"connection add docs {app.url}")
        assert "Granted" in await office.slash(office.maya, "grant add docs for @priya")
        # Only a version without the built-in tool would have let the app take its name.
        office.query("UPDATE app_tools SET name = 'docs_search'")
        office.query("UPDATE grants SET tool = 'docs_search' WHERE connection = 'docs'")

        await upgrade_bringing(office, "docs_search", "tasks_list")
        message = await told(office)
        await office.press(office.maya, message, BUTTON)

        assert "docs_search is still the tool of docs" in message.plain
        assert {each for each in granted(office) if each[1] == "docs_search"} == {
            ("docs", "docs_search", f"user:{office.priya.id}")
        }
        await office.slash(office.maya, "grant add workspace all")
        assert "found in the app" in (await office.dm(office.priya, "docs_search")).text
        assert (await office.dm(office.ravi, "docs_search")).with_button("Ask an admin")
        assert len(app.calls) == 1


@pytest.mark.both_databases
async def test_two_servers_that_start_together_tell_each_admin_once(migrated, unstarted, monkeypatch):
    for name in os.environ.keys() - without_settings(os.environ).keys():
        monkeypatch.delenv(name)
    settings = load_settings(**{name.lower(): value for name, value in unstarted.behalf.env.items()})
    async with assembled(settings) as one, assembled(settings) as other:
        unstarted.query("DELETE FROM known_tools WHERE name = 'docs_search'")
        servers = [each.call(NewTools, wanted_scopes=[]) for each in (one, other)]

        await asyncio.gather(*(each.announce() for each in servers))

    assert unstarted.query("SELECT person FROM notices") == [(unstarted.maya.id,)]
