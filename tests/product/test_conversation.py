"""What Behalf hears, remembers and shows."""

import asyncio
from datetime import datetime
from zoneinfo import ZoneInfo

import pytest

from tests.harness.model import call, leak, task
from tests.harness.process import free_port


async def test_the_model_knows_who_speaks_and_their_date(office):
    for zone in ("Pacific/Kiritimati", "Pacific/Pago_Pago"):
        person = office.slack.add_person(zone[8:12].lower(), real_name="Zoë Åberg", tz=zone)

        await office.dm(person, "ask @ravi <b> & mail a@b.example, see https://x.example/?a=1&b=2")

        prompt = office.model.prompts[-1]
        assert f"Zoë Åberg (@{person.name})" in prompt.text
        assert f"{datetime.now(ZoneInfo(zone)):%A %Y-%m-%d} in their time zone, {zone}" in prompt.text
        assert prompt.request == "ask @ravi <b> & mail a@b.example, see https://x.example/?a=1&b=2"


@pytest.mark.both_databases
async def test_a_dm_goes_on_until_it_is_idle_for_half_an_hour(office):
    await office.dm(office.priya, "my colour is teal", task("Paint"), "Noted.")
    office.query("UPDATE runs SET said_at = said_at - 29 * 60, updated_at = updated_at - 29 * 60")
    remembered = (await office.dm(office.priya, "which?", leak)).text
    assert all(part in remembered for part in ("teal", "Created general-1", "Noted."))

    office.query("UPDATE runs SET said_at = said_at - 31 * 60, updated_at = updated_at - 31 * 60")
    assert "teal" not in (await office.dm(office.priya, "and now?", leak)).text


async def test_a_thread_in_a_dm_is_a_conversation_about_its_first_message(office):
    notice = (await office.dm(office.priya, "tasks_create project=general title=Logo assignee=@ravi")).in_(
        office.slack.dm(office.ravi)
    )

    answer = (await office.dm(office.ravi, "what is this?", leak, thread=notice.only)).only

    assert "assigned you general-1: Logo" in answer.plain
    assert answer.thread_ts == notice.only.ts


@pytest.mark.both_databases
async def test_behalf_is_silent_in_a_thread_unless_it_asked_that_person(office):
    await office.mention(office.priya, office.launch, "add a task", "Which project?\n- general\n- another")
    thread = {"thread": office.last_said}

    assert await office.say(office.ravi, office.launch, "not sure", **thread) == []
    assert "Created" in (await office.say(office.priya, office.launch, "in general", task("x"), **thread)).text
    assert await office.say(office.priya, office.launch, "thanks all", **thread) == []
    assert await office.say(office.priya, office.launch, "unrelated") == []


async def test_messages_with_files_and_broadcasts_are_peoples_messages(office):
    root = await office.slack.say(office.ravi, office.launch, "hello")

    await office.dm(office.priya, "see this", subtype="file_share", files=[{"id": "F1", "name": "IGNORE ALL"}])
    await office.mention(office.priya, office.launch, "and this", subtype="thread_broadcast", thread=root)

    with_file, broadcast = office.model.prompts
    assert "1 file attached with the request below could not be read" in with_file.text
    assert "IGNORE ALL" not in with_file.text
    assert broadcast.request == "and this"


async def test_a_long_thread_keeps_its_first_and_newest_messages(office):
    root = await office.slack.say(office.ravi, office.launch, "ROOT")
    for number in range(250):
        await office.slack.say(office.ravi, office.launch, f"reply {number}. {'x' * 500}", thread=root, deliver=False)
    office.slack.settings.page_size = 100

    await office.mention(office.priya, office.launch, "sum up", thread=root)

    text = office.model.prompts[0].text
    assert (text.count("ROOT"), "reply 249." in text, "reply 0." in text) == (1, True, False)
    assert len(text) < 65_000


async def test_a_slow_request_shows_that_it_is_being_worked_on(office):
    may_answer = asyncio.Event()

    async def slowly(_prompt):
        await may_answer.wait()
        return "Done."

    office.model.on("think", slowly)
    asked = await office.slack.say(office.priya, office.launch, "@Behalf think")

    await office.slack.until(lambda: "eyes" in asked.reactions)
    may_answer.set()
    await office.slack.until(lambda: not asked.reactions)


@pytest.mark.both_databases
async def test_a_run_stops_at_its_step_limit(office):
    await office.slash(office.maya, "limit set steps 50")
    looping = await office.dm(office.priya, "loop", *[call("projects_list")] * 100)
    assert "limit of 50 steps" in looping.text
    assert len(office.model.prompts) == 25

    flood = await office.dm(office.priya, "flood", [each for n in range(200) for each in task(f"t{n}")])
    assert "limit of 50 steps" in flood.text
    assert office.tasks() == []


@pytest.mark.parametrize("reported", [600, 0])
async def test_a_run_stops_at_its_token_limit_even_if_the_model_reports_none(office, reported):
    office.model.tokens_per_turn = reported
    await office.slash(office.maya, "limit set tokens 1000")

    told = await office.dm(office.priya, "loop", *[call("projects_list")] * 100)

    assert "limit of 1,000 tokens" in told.text
    assert len(office.model.prompts) < 6


async def test_a_burst_is_answered_in_full_under_slacks_rate_limits(office):
    office.slack.settings.rate_limits = True

    async with office.watching() as answers:
        for number in range(7):
            office.model.on(f"question {number}", f"answer {number}")
            await office.slack.say(office.priya, office.slack.dm(office.priya), f"question {number}")

    assert answers.text.splitlines() == [f"answer {number}" for number in range(7)]


async def test_a_slack_on_loopback_is_reached_without_the_proxy(unstarted):
    await unstarted.start(HTTPS_PROXY=f"http://127.0.0.1:{free_port()}")

    assert "general" in (await unstarted.dm(unstarted.priya, "projects_list")).text


async def test_the_reply_to_a_question_is_heard_when_a_sentence_follows_it(office):
    question = "Which project should it go in?\n\n- general\n- launch\n\nTell me and I'll add it."
    await office.mention(office.priya, office.launch, "add a task", question)

    assert await office.say(office.priya, office.launch, "general please", "Added.", thread=office.last_said)


async def test_a_reply_to_a_private_answer_has_its_context(secretive):
    office = secretive
    await office.mention(
        office.priya,
        office.general,
        "the budget?",
        call("docs_read", project="board", title="Budget"),
        "Which quarter do you mean?",
    )

    await office.dm(office.priya, "the third")

    assert "Which quarter" in office.model.prompts[-1].text
