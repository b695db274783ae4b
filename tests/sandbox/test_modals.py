import pytest

from tests.sandbox.blocks import actions, button, element, field, modal, option, section, text_input
from tests.sandbox.refusals import error_of


@pytest.fixture
def answers(app):
    """What the app will say to each submission."""
    answers = []

    @app.view("form")
    async def answer(ack):
        await ack(**answers.pop(0))

    return answers


async def test_modals_stack_three_high(slack, client, heard, open_modal, priya):
    form = modal(actions(button("More")), notify_on_close=True)
    first = await open_modal(form)

    async def push():
        await slack.click(priya, slack.views(priya)[-1], "More")
        return (await client.views_push(trigger_id=heard[-1]["trigger_id"], view=form))["view"]

    second, third = await push(), await push()
    assert (third["previous_view_id"], third["root_view_id"]) == (second["id"], first.id)
    assert await error_of(push()) == "push_limit_reached"

    await slack.dismiss(priya, slack.views(priya)[-1])
    await slack.dismiss(priya, slack.views(priya)[-1], whole_stack=True)
    assert [(body["view"]["id"], body["is_cleared"]) for body in heard[-2:]] == [(third["id"], False), (first.id, True)]
    assert slack.views(priya) == []


@pytest.mark.parametrize(
    ("answer", "left", "violations"),
    [
        ({}, ["first"], 0),
        ({"response_action": "clear"}, [], 0),
        ({"response_action": "update", "view": modal(section("new"))}, ["first", "new"], 0),
        ({"response_action": "errors", "errors": {"stray": "No."}}, ["first", "second"], 1),
    ],
)
async def test_the_answer_to_a_submission_moves_the_stack(slack, answers, open_modal, priya, answer, left, violations):
    answers += [{"response_action": "push", "view": modal(section("second"))}, answer]
    await slack.submit(priya, await open_modal(modal(section("first"))))
    await slack.submit(priya, slack.views(priya)[-1])
    assert ([view.plain for view in slack.views(priya)], len(slack.violations)) == (left, violations)


async def test_an_update_keeps_the_entries_whose_ids_stay(slack, client, heard, open_modal, priya):
    def form(initial):
        text = element("plain_text_input", initial_value=initial)
        kind = field("Kind", element("static_select", "A", "B"), dispatch_action=True)
        return modal(field("Typed", text), field("Untouched", text), field("Renamed", text, block_id=initial), kind)

    view = await open_modal(form("old"))
    await slack.fill(priya, view, {"Typed": "mine", "Renamed": "mine", "Kind": "B"})
    [seen] = [body["view"] for body in heard]
    assert seen["state"]["values"]["typed"]["entry"]["value"] == "mine"

    await client.views_update(view_id=view.id, hash=seen["hash"], view=form("new"))
    assert slack.values(view) == {"Typed": "mine", "Untouched": "old", "Renamed": "new", "Kind": "B"}
    assert await error_of(client.views_update(view_id=view.id, hash=seen["hash"], view=modal())) == "hash_conflict"


async def test_errors_come_by_label_and_entries_outlast_them(slack, answers, open_modal, priya):
    view = await open_modal(
        modal(
            text_input("Name"),
            field("Code", element("plain_text_input", max_length=2)),
            field("Who", element("multi_users_select", max_selected_items=1)),
            field("Days", element("checkboxes", "Mon", "Tue", initial_options=[option("Tue")])),
        )
    )
    refused = await slack.submit(priya, view, {"Code": "abc", "Who": [priya, slack.people["ravi"]]})
    assert list(refused) == ["Name", "Code", "Who"]

    answers += [{"response_action": "errors", "errors": {"name": "Taken."}}, {}]
    assert await slack.submit(priya, view, {"Name": "x", "Code": "ab", "Who": priya}) == {"Name": "Taken."}
    assert await slack.submit(priya, view, {"Name": "y"}) == {}
    assert slack.values(view) == {"Name": "y", "Code": "ab", "Who": ["Priya Nair"], "Days": ["Tue"]}
    assert slack.views(priya) == []
