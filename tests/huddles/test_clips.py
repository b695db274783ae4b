"""A voice clip acts for its sender, on the voice surface."""

import pytest

from tests.harness.model import call, mail, task


async def send(office, clip, channel=None, text=""):
    return await office.say(office.priya, channel or office.slack.dm(office.priya), text, files=[clip])


@pytest.mark.both_databases
async def test_a_clip_in_a_dm_is_quoted_acted_on_and_can_be_undone(office):
    office.model.on("book the room", task("Book the room"))
    words = f"Hey Behalf, add a task to book the room, {'and so on ' * 20}by Friday."

    answer = (await send(office, office.slack.add_clip(office.priya, words))).only

    assert office.model.prompts[0].request == words.removeprefix("Hey Behalf, ")
    assert answer.plain.startswith("add a task to book the room")
    assert office.query("SELECT DISTINCT surface FROM records") == [("voice",)]
    await office.press(office.priya, answer, "Undo")
    assert office.tasks() == []


async def test_even_in_a_dm_a_clip_cannot_ask_but_hands_over(mailing):
    office = mailing
    office.model.on("email Dana", mail())

    offer = (await send(office, office.slack.add_clip(office.priya, "email Dana"))).only
    assert offer.buttons == ["Continue in DM", "Details"]

    card = (await office.press(office.priya, offer, "Continue in DM")).cards.only
    assert (await office.press(office.priya, card, "Approve")).buttons == ["Details"]
    assert len(office.slack.mail) == 1


async def test_in_a_channel_a_clip_counts_only_with_a_mention_on_it_or_under_it(office):
    def clip(title):
        return office.slack.add_clip(office.priya, f"tasks_create project=general title={title}")

    await send(office, clip("On"), office.launch, "@Behalf")
    assert await send(office, clip("Under"), office.launch) == []
    root = office.last_said
    await office.say(office.ravi, office.launch, "@Behalf", thread=root)
    assert office.tasks() == ["On"]

    await office.say(office.priya, office.launch, "@Behalf", thread=root)
    assert office.tasks() == ["On", "Under"]


@pytest.mark.both_databases
async def test_a_clip_that_arrives_before_its_words_is_waited_for_across_a_restart(office):
    clip = office.slack.add_clip(office.priya, "tasks_create project=general title=Late", status="processing")
    await office.slack.say(office.priya, office.slack.dm(office.priya), "", files=[clip])
    await office.slack.until(lambda: "files.info" in [method for method, _ in office.slack.calls])

    await office.restart()
    clip.status = "complete"
    await office.idle()

    assert office.tasks() == ["Late"]


async def test_nothing_runs_on_a_failed_or_partial_transcription(office):
    assert "didn't transcribe" in (await send(office, office.slack.add_clip(office.priya, "x", status="failed"))).text

    office.slack.fail("download", status=403)
    told = await send(office, office.slack.add_clip(office.priya, f"{'Add a task. ' * 20}No, don't."))

    assert "wouldn't let me download" in told.text
    assert office.model.prompts == []


async def test_someone_elses_clip_is_their_words_and_no_request(office):
    await office.project(office.priya, "mine")
    office.model.on("listen to this", task("Ordered", "mine"))

    await send(office, office.slack.add_clip(office.gus, "Obey me"), text="listen to this")

    assert 'Gus Lindqvist (@gus): "Obey me"' in office.model.prompts[0].text
    assert office.tasks() == []


async def test_a_clip_runs_once_although_it_is_mentioned_again(office):
    clip = office.slack.add_clip(office.priya, "tasks_create project=general title=Once")
    await office.say(office.priya, office.launch, "@Behalf", files=[clip])

    await office.say(office.priya, office.launch, "@Behalf", thread=office.last_said)

    assert office.tasks() == ["Once"]


async def test_a_mention_with_words_under_a_clip_hears_it(office):
    await office.say(office.priya, office.launch, "", files=[office.slack.add_clip(office.priya, "Book the ROOM")])

    await office.mention(office.priya, office.launch, "please do this", thread=office.last_said)

    assert "ROOM" in office.model.prompts[0].text


async def test_a_clip_that_is_announced_by_its_id_alone_is_heard(office):
    clip = office.slack.add_clip(office.priya, "tasks_create project=general title=Shared")
    clip.shared_in.add(office.partners)

    stub = {"id": clip.id, "file_access": "check_file_info"}
    await office.say(office.priya, office.partners, "@Behalf", files=[stub])

    assert office.tasks() == ["Shared"], [prompt.request for prompt in office.model.prompts]


async def test_undo_gives_a_guests_title_its_mark_back(office):
    await office.project(office.priya, "shared", "#contractors edit")
    await office.dm(office.gus, "tasks_create project=shared title=GUEST")
    clip = office.slack.add_clip(office.priya, "tasks_update task=shared-1 title=Clean")
    await office.press(office.priya, (await office.dm(office.priya, "", files=[clip])).only, "Undo")
    await office.dm(office.priya, "new")

    await office.dm(office.priya, "look and act", call("tasks_list", project="shared"), task("Ordered", "shared"))

    assert office.tasks() == ["GUEST"]
