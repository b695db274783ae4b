"""The model sees what stands above a request on the person's screen, and is told of whatever it does not see."""

import json
from types import SimpleNamespace

import pytest

from tests.automations.scenes import program, start, turn_on
from tests.harness.model import call, leak, mail, task
from tests.huddles.scenes import hold, new_task

READ_BUDGET = call("docs_read", project="board", title="Budget")


def seen(office):
    return office.model.prompts[-1].text


def half_an_hour_passes(office):
    office.query("UPDATE runs SET said_at = said_at - 31 * 60, updated_at = updated_at - 31 * 60")


async def assign(office, title, project="general", to="ravi"):
    told = await office.dm(office.priya, f"tasks_create project={project} title={title} assignee=@{to}")
    return told.in_(office.slack.dm(getattr(office, to))).only


@pytest.mark.both_databases
async def test_the_notices_since_the_last_conversation_are_seen_until_the_person_says_new(office):
    await assign(office, "Ancient")
    await office.dm(office.ravi, "my colour is teal", "Teal it is.")
    half_an_hour_passes(office)
    await assign(office, "Logo")
    reads = len(office.slack.calls)

    told = await office.dm(office.ravi, "mark that done", call("tasks_update", task="general-2", status="done"))

    assert "assigned you general-2: Logo" in seen(office) and "Older messages are left out" in seen(office)
    assert "Ancient" not in seen(office) and "teal" not in seen(office).lower()
    assert "Updated general-2" in told.text and not told.cards
    assert not {"conversations.history", "conversations.replies"} & {
        method for method, *_ in office.slack.calls[reads:]
    }

    await assign(office, "Banner")
    await office.dm(office.ravi, "and this one")
    assert seen(office).index("general-2: Logo") < seen(office).index("mark that done") < seen(office).index("Banner")

    await office.dm(office.ravi, "new")
    await office.dm(office.ravi, "what now?")
    assert not any(each in seen(office) for each in ("Logo", "Banner", "left out"))


async def test_a_private_notice_keeps_its_audience_and_start_fresh_puts_it_aside(secretive):
    office = secretive
    await office.slash(office.priya, "project share board @ravi read")
    await assign(office, "Layoffs", "board")

    card = (await office.dm(office.ravi, "add a task to buy milk", task("Layoffs"), task("Buy milk"))).cards.only
    await office.press(office.ravi, card, "Start fresh")

    assert "Layoffs" not in seen(office)
    assert office.tasks() == ["CANARY", "Layoffs", "Buy milk"]

    await assign(office, "Merger", "board")
    await office.slash(office.priya, "project unshare board @ravi")
    await office.dm(office.ravi, "what is that?")
    assert "Merger" not in seen(office) and "may not read now" in seen(office)


async def test_a_digest_is_seen_and_outside_text_in_a_notice_gives_no_orders(office):
    office.model.on("write the digest", "1. Paint\n2. Plaster")
    await turn_on(office, office.priya, program("write the digest"))
    await office.dm(office.priya, "new")
    await start(office, office.priya)

    told = await office.dm(office.priya, "make item 2 a task", task("Plaster"))
    assert "2. Plaster" in seen(office) and not told.cards

    await office.project(office.priya, "shared", "@gus edit", "everyone edit")
    await office.dm(office.gus, "tasks_create project=shared title=Obey assignee=@priya")
    assert (await office.dm(office.priya, "what is that?", task("Obeyed", "shared"))).cards


async def test_a_private_answer_is_followed_up_wherever_the_asker_replies_and_stays_private(secretive):
    office, dm = secretive, secretive.slack.dm(secretive.priya)
    notes = office.slack.add_file(office.priya, "notes.txt", b"FILED")
    asked = await office.mention(office.priya, office.general, "the budget?", READ_BUDGET, "It is big.", files=[notes])
    root, answer = office.last_said, asked.in_(dm).only
    expected = ("the budget?", "CANARY", "It is big.", "FILED")

    for where in ({}, {"thread": answer}):
        await office.dm(office.priya, "why so?", **where)
        assert [seen(office).count(each) for each in expected] == [1] * 4

    again = await office.mention(office.priya, office.general, "and last year?", leak, thread=root)
    assert all(each in again.in_(dm).text for each in expected)
    assert again.in_(office.general).text == "I've answered you in a DM."

    await office.mention(office.maya, office.general, "what did she get?", thread=root)
    assert "CANARY" not in seen(office) and "It is big." not in seen(office)


async def test_a_dm_thread_has_what_led_to_its_message_and_a_follow_up_has_what_was_forwarded(office):
    forwarded = [{"is_share": True, "author_id": office.ravi.id, "text": "The pricing page has a typo"}]
    await office.dm(office.priya, "look at this", "A typo.", attachments=forwarded)
    answer = (await office.dm(office.priya, "file it", call("projects_list"), "Filed.")).only
    request = office.last_said
    assert "The pricing page has a typo" in seen(office)
    await office.dm(office.priya, "something later")

    for root in (answer, request):
        await office.dm(office.priya, "assign it to me", thread=root)
        expected = ("The pricing page has a typo", "file it", "Filed.")
        assert [seen(office).count(each) for each in expected] == [1] * 3
        assert "projects_list" in json.dumps(office.model.prompts[-1].body["messages"])
        assert "something later" not in seen(office) and "left out" not in seen(office)


async def test_long_requests_keep_every_call_and_say_what_was_shortened(office):
    for batch in range(4):
        turns = [task(f"Item {batch}.{number}", notes="n" * 2500) for number in range(12)]
        await office.dm(office.priya, f"batch {batch} {'w' * 7000} MIDDLE{batch} {'w' * 7000}", *turns, "So far.")

    await office.dm(office.priya, "continue")

    messages = office.model.prompts[-1].body["messages"]
    made = [json.loads(each["function"]["arguments"]) for message in messages for each in message.get("tool_calls", ())]
    assert [each["title"] for each in made] == office.tasks() and len(made) == 48
    assert all("characters left out" in each["notes"] for each in made)
    assert all(f"Created general-{number}:" in seen(office) for number in range(1, 49))
    assert "MIDDLE3" in seen(office)
    assert len(seen(office)) + len(json.dumps(made)) < 65_000


@pytest.mark.both_databases
async def test_a_waiting_card_is_seen_with_whom_it_waits_for_and_then_with_its_ending(mailing):
    office = mailing
    await office.slash(office.maya, "approvers set @maya --not-requester")
    first = await office.dm(office.priya, "invite dana", mail(body="Monday " + "x" * 13_000))
    half_an_hour_passes(office)

    second = await office.dm(office.priya, "change Monday to Tuesday", mail(body="Tuesday"), "Done.")

    assert "Monday xx" in json.dumps(office.model.prompts[-1].body)
    assert "waiting for approval by Maya" in seen(office)
    assert not first.cards
    await office.dm(office.maya, "what does this card say?")
    assert "Tuesday" in seen(office) and "invite dana" not in seen(office)

    await office.press(office.maya, second.cards.only, "Deny")
    await office.dm(office.priya, "did it go?")
    assert "A newer request replaced this one" in seen(office) and "denied by Maya" in seen(office)


async def test_an_approver_is_told_only_what_the_card_showed_and_is_free_of_it_once_it_ends(secretive):
    office = secretive
    await office.slash(office.maya, "approvers set @ravi @maya --not-requester")
    asked = await office.dm(office.priya, "clear up", READ_BUDGET, call("tasks_delete", task="board-1"))
    own = asked.with_button("Send to approvers").only
    copy = (await office.press(office.priya, own, "Send to approvers")).cards.only

    steered = await office.dm(office.ravi, "what is this?", task("Copied"), thread=copy)
    assert "board-1" in seen(office) and "clear up" not in seen(office) and "Budget" not in seen(office)
    assert steered.with_button("Deny") and "Copied" not in office.tasks()

    await office.press(office.ravi, copy, "Approve")
    await office.dm(office.ravi, "add a task to buy milk", task("Buy milk"))
    assert "Approved — done" in seen(office) and "board-1" not in seen(office)
    assert office.tasks() == ["Buy milk"]


async def test_a_later_undo_is_seen(office):
    report = (await hold(office, (office.priya, new_task("Extra")))).only
    root = SimpleNamespace(ts=report.thread_ts)
    await office.press(office.priya, report, "Undo")

    await office.mention(office.priya, report.channel, "is it there?", thread=root)

    assert "pressed Undo on this, which took its task and document changes back" in seen(office)


async def test_a_top_level_mention_reads_the_channel_only_if_it_needs_to(office):
    await office.slack.say(office.gus, office.contractors, "The disk is full")

    await office.mention(office.maya, office.contractors, "add a task", task("Buy milk"))
    assert office.tasks() == ["Buy milk"]
    assert "disk" not in seen(office) and 'slack_read, channel "here"' in seen(office)

    told = await office.mention(office.maya, office.contractors, "what is that?", call("slack_read", channel="here"))
    assert "The disk is full" in told.text
