import pytest

from tests.sandbox.blocks import actions, element, field, option, plain, row
from tests.sandbox.refusals import error_of

A, B = option("A"), option("B")
GROUPS = [{"label": plain("First"), "options": [A]}, {"label": plain("Second"), "options": [B]}]


async def test_each_menu_reports_its_choice_in_its_own_words(slack, heard, publish, priya, launch):
    ravi = slack.people["ravi"]
    cases = [
        (element("static_select", option_groups=GROUPS), "B", {"selected_option": B}),
        (element("radio_buttons", "A", "B"), "A", {"selected_option": A}),
        (element("checkboxes", "A", "B", initial_options=[A]), [], {"selected_options": []}),
        (element("multi_static_select", "A", "B"), ["A", "B"], {"selected_options": [A, B]}),
        (element("timepicker", initial_time="09:00"), "17:30", {"selected_time": "17:30"}),
        (element("users_select"), ravi, {"selected_user": ravi.id}),
        (element("multi_users_select"), ["Ravi Patel"], {"selected_users": [ravi.id]}),
        (element("channels_select"), "#launch", {"selected_channel": launch.id}),
        (element("multi_channels_select"), launch, {"selected_channels": [launch.id]}),
        (element("conversations_select"), launch, {"selected_conversation": launch.id}),
        (element("multi_conversations_select"), [launch, ravi], {"selected_conversations": [launch.id, ravi.id]}),
    ]
    for menu, answer, reported in cases:
        await slack.choose(priya, await publish(row("Row", menu)), answer)
        state = {"type": menu["type"], **reported}
        assert heard[-1]["actions"][0].items() >= state.items()
        assert heard[-1]["view"]["state"]["values"] == {"Row": {"entry": state}}


async def test_a_message_keeps_each_persons_choices_and_an_overflow_keeps_none(slack, client, heard, priya, launch):
    blocks = [row("Pick", element("static_select", "A", "B")), row("More", element("overflow", "A"))]
    await client.chat_postMessage(channel=launch.id, text="x", blocks=blocks)
    [message] = slack.bot_messages
    with pytest.raises(LookupError, match="more than one"):
        await slack.choose(priya, message, "A")
    await slack.choose(priya, message, "B")
    await slack.choose(priya, message, "A", near="More")
    assert heard[1]["actions"][0]["selected_option"] == A
    assert heard[1]["state"]["values"] == {"Pick": {"entry": {"type": "static_select", "selected_option": B}}}
    assert slack.menu(slack.people["ravi"], message, near="Pick").chosen == []


async def test_a_picker_offers_what_the_person_can_see(slack, publish, priya):
    slack.add_channel("old", [priya], archived=True)
    wanted = {"include": ["public", "private"], "exclude_external_shared_channels": True}
    view = await publish(row("Where", element("conversations_select", filter=wanted)))
    assert {name: slack.menu(slack.people[name], view).options for name in ("priya", "ravi", "gus")} == {
        "priya": ["#general", "#launch", "#leadership", "#contractors"],
        "ravi": ["#general", "#launch", "#contractors"],
        "gus": ["#contractors"],
    }


async def test_elements_over_a_limit_or_out_of_place_are_refused(slack, publish):
    many = [str(number) for number in range(101)]
    for block in [
        actions(element("static_select", *many)),
        actions(element("overflow", *many[:6])),
        actions(element("checkboxes", *many[:11])),
        actions(element("radio_buttons", *many[:11])),
        actions(element("static_select", "x" * 76)),
        actions(element("static_select", options=[A | {"value": "x" * 151}])),
        actions(element("static_select")),
        actions(element("static_select", "A", option_groups=GROUPS)),
        actions(element("checkboxes", "A", initial_options=[B])),
        actions(element("timepicker", initial_time="9:00")),
        actions(element("multi_users_select")),
        actions(element("plain_text_input")),
        field("More", element("overflow", "A")),
        field("Text", element("plain_text_input", max_length=3001)),
    ]:
        assert await error_of(publish(block)) == "invalid_arguments", block
