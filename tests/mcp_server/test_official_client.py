import httpx2
from mcp import Client
from mcp.client.oauth import InMemoryOAuthStore, OAuthApp
from mcp.client.streamable_http import streamable_http_client

from tests.apps.scenes import add_app
from tests.harness.app import FakeApp
from tests.harness.browser import Browser
from tests.mcp_server.scenes import allow, prove


async def test_it_consents_lists_and_calls_and_is_refused_a_deletion_and_an_app(office, wire):
    url = f"{wire.url}/mcp"

    async def sign_in(auth, challenge):
        browser = await Browser().open((await auth.start_authorization(challenge, session_id="one")).url)
        form = await prove(office, office.priya, browser)
        assert all(each in form.text for each in ("Scribe", "http://127.0.0.1/back/", "Priya Nair", "docs_write"))
        await allow(form, unticked=["docs_write"])
        await oauth.finish_authorization(form.url, user_id="me", session_id="one")

    back = "http://127.0.0.1/back/{issuer_hash}"
    oauth = OAuthApp("Scribe", store=InMemoryOAuthStore(), redirect_uri=back, authorization_handler=sign_in)
    async with FakeApp() as app, httpx2.AsyncClient(auth=oauth.auth(url, user_id="me"), trust_env=False) as http:
        app.offer("search", read_only=True)
        await add_app(office, "tracker", app)

        for mode in ("auto", "legacy"):
            async with Client(streamable_http_client(url, http_client=http), mode=mode) as client:
                listed = {tool.name: tool.annotations.read_only_hint for tool in (await client.list_tools()).tools}
                assert {name for name in listed if not listed[name]} == {
                    "docs_edit",
                    "projects_create",
                    "reminders_cancel",
                    "reminders_set",
                    "tasks_create",
                    "tasks_update",
                }
                assert "tasks_list" in listed and "tracker_search" not in listed

                assert not (await client.call_tool("tasks_create", {"project": "general", "title": mode})).is_error
                assert mode in (await client.call_tool("tasks_list")).content[0].text
                for tool in ("tasks_delete", "tracker_search", "docs_write"):
                    assert (await client.call_tool(tool, {"task": "general-1"})).is_error

        assert app.calls == [] and office.tasks() == ["auto", "legacy"]
    await office.idle()
    [told] = [each for each in office.slack.messages(office.slack.dm(office.priya)) if not each.visible_to]
    assert "You allowed Scribe" in told.plain and "docs_write" not in told.plain
