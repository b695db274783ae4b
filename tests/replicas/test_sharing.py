"""Two servers on one PostgreSQL behave as one."""

import asyncio

import pytest

from tests.automations.scenes import Clock, firings, program, step, turn_on
from tests.harness.model import task
from tests.harness.office import email
from tests.harness.process import Behalf


@pytest.mark.postgresql
async def test_a_conversation_stays_in_order(office, second):
    titles = [f"Step{number:02}" for number in range(12)]

    async with office.watching() as replies:
        for title in titles:
            await office.slack.say(
                office.priya, office.slack.dm(office.priya), f"tasks_create project=general title={title}"
            )

    assert office.tasks() == titles
    assert [title for reply in replies for title in titles if title in reply.plain] == titles


@pytest.mark.postgresql
async def test_racing_clicks_and_repeated_events_have_one_effect(office, second):
    await office.grant_email()
    card = (await office.dm(office.priya, email())).cards.only
    await office.slack.redeliver(office.last_said)

    async with office.watching():
        await asyncio.gather(*(office.slack.click(office.priya, card, "Approve") for _ in range(4)))

    assert len(office.slack.mail) == 1
    assert len(office.query("SELECT 1 FROM runs")) == 1


@pytest.mark.postgresql
async def test_what_one_server_hears_holds_on_both_at_once(office, second):
    async def on_both(person, text):
        return [(await office.dm(person, text)).text for _ in range(2)]

    await office.project(office.priya, "board", "#leadership read")
    await office.dm(office.priya, "tasks_create project=board title=CANARY")
    assert all("CANARY" in each for each in await on_both(office.maya, "tasks_list project=board"))

    await office.slack.leave(office.maya, office.leadership)
    assert not any("CANARY" in each for each in await on_both(office.maya, "tasks_list project=board"))

    await office.slash(office.maya, "grant set workspace tasks_create block")
    await on_both(office.priya, "tasks_create project=board title=Later")
    assert office.tasks() == ["CANARY"]


@pytest.mark.postgresql
async def test_a_schedule_fires_once(migrated, unstarted, tmp_path):
    office, clock = unstarted, Clock(tmp_path)
    clock.set("2027-03-25 08:00")
    await office.start(TEST_CLOCK=clock.path)
    second = Behalf(tmp_path, office.behalf.env)
    second.start()
    try:
        await office.slack.until(lambda: second.is_ready, timeout=60)
        daily = program(step("tasks_create", project="general", title="Daily"), when={"schedule": "0 9 * * *"})
        await turn_on(office, office.priya, daily)
        for count, day in enumerate((25, 26, 27), 1):
            clock.set(f"2027-03-{day} 09:00")
            await office.slack.until(lambda count=count: len(firings(office)) >= count)
            await office.idle()
    finally:
        second.kill()

    assert office.tasks() == ["Daily"] * 3


@pytest.mark.postgresql
async def test_a_server_with_another_key_is_refused(office):
    refused = await office.behalf.run("serve", BEHALF_SECRET_KEY="another-key-" * 4)

    assert refused.code != 0
    assert "BEHALF_SECRET_KEY is not this database's secret key" in refused.output
    assert "No tasks match" in (await office.dm(office.priya, "tasks_list")).text


async def test_a_flood_from_one_person_leaves_room_for_the_rest(office):
    released = asyncio.Event()

    async def slow(_prompt):
        await released.wait()
        return "Done."

    office.model.on("flood", *[slow] * 12)
    office.model.on("mine", task("Mine"))
    for _ in range(12):
        await office.slack.say(office.ravi, office.general, "@Behalf flood")
    await office.slack.say(office.priya, office.general, "@Behalf mine")
    await office.slack.until(lambda: office.tasks() == ["Mine"] and len(office.model.prompts) >= 6)

    assert sum("flood" in prompt.request for prompt in office.model.prompts) == 4
    released.set()
    await office.idle()
    assert sum(each.plain.startswith("Done.") for each in office.slack.bot_messages) == 12
