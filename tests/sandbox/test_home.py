import pytest

from tests.sandbox.blocks import actions, button, home, markdown, modal, row, section
from tests.sandbox.refusals import error_of


async def test_opening_home_tells_the_app_the_tab_and_what_is_on_it(slack, app, connect, publish, priya):
    events = []

    @app.event("app_home_opened")
    async def greet(event):
        events.append((event["tab"], "view" in event))
        await publish(section("Hello"))

    await connect()
    assert slack.home(priya) is None
    for tab in (None, "home", "messages"):
        await slack.open_home(priya, tab)
    assert events == [("home", False), ("home", True), ("messages", False)]
    assert (slack.home(priya).plain, slack.home(slack.people["ravi"])) == ("Hello", None)


async def test_a_click_at_home_has_no_channel_to_answer_in(slack, heard, publish, priya):
    view = await publish(actions(button("Go")))
    stale = view.snapshot()
    await publish(section("Gone"))
    await slack.click(priya, stale, "Go")
    [body] = heard
    assert (body["container"], body["view"]["type"]) == ({"type": "view", "view_id": view.id}, "home")
    assert not body.keys() & {"channel", "response_url", "message"}


@pytest.mark.parametrize(
    ("view", "error"),
    [
        (home(*[section("x")] * 101), "invalid_arguments"),
        (home(markdown("x")), "invalid_arguments"),
        (modal(), "invalid_arguments"),
        (home(*[section("x" * 3000)] * 90), "view_too_large"),
    ],
)
async def test_a_home_over_a_limit_is_refused(slack, client, priya, view, error):
    assert await error_of(client.views_publish(user_id=priya.id, view=view)) == error
    assert (slack.home(priya), len(slack.violations)) == (None, 1)


async def test_a_stale_hash_loses(client, publish, priya):
    first = (await publish()).hash
    await client.views_publish(user_id=priya.id, view=home(), hash=first)
    assert await error_of(client.views_publish(user_id=priya.id, view=home(), hash=first)) == "hash_conflict"


class TestWithNoHomeTab:
    @pytest.fixture
    def manifest(self, manifest):
        manifest["features"]["app_home"]["home_tab_enabled"] = False
        return manifest

    async def test_nothing_can_be_published(self, publish):
        assert await error_of(publish()) == "not_enabled"


ROWS = [
    row("launch-2", button("Edit")),
    row("launch", button("Edit")),
    row("Locked", button("Ask")),
    section("Budget for May"),
    actions(button("Edit")) | {"block_id": "budget"},
]


@pytest.mark.parametrize(("near", "block_id"), [("launch", "launch"), ("-2", "launch-2"), ("Budget", "budget")])
async def test_a_button_is_found_by_its_row(slack, heard, publish, priya, near, block_id):
    await slack.click(priya, await publish(*ROWS), "Edit", near=near)
    assert heard[0]["actions"][0]["block_id"] == block_id


@pytest.mark.parametrize(("near", "error"), [("laun", "more than one"), ("Locked", "has no"), ("Other", "has no")])
async def test_a_button_is_never_guessed(slack, publish, priya, near, error):
    with pytest.raises(LookupError, match=error):
        await slack.click(priya, await publish(*ROWS), "Edit", near=near)
