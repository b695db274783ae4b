import pytest
from slack_sdk.errors import SlackApiError


@pytest.fixture
async def heard(app, connect):
    heard = []

    @app.event("message")
    async def record(event):
        heard.append(event)

    await connect()
    return heard


@pytest.fixture
async def huddle(slack, heard, priya, launch):
    return await slack.start_huddle(priya, launch)


async def room_of(client, huddle):
    [root] = (await client.conversations_replies(channel=huddle.root.channel.id, ts=huddle.root.ts, limit=1))[
        "messages"
    ]
    return root["room"]


async def transcript_of(client, huddle, include="true"):
    """The way from the root to the transcript, as an app must go it."""
    canvas = (await client.files_info(file=(await room_of(client, huddle))["transcript_file_id"]))["file"]
    if "huddle_transcript_file_id" not in canvas:
        return None
    return (await client.files_info(file=canvas["huddle_transcript_file_id"], include_transcription=include))["file"]


async def test_a_huddle_is_heard_only_as_messages(slack, heard, huddle, priya):
    ravi = slack.people["ravi"]
    await slack.join_huddle(huddle, ravi)
    await slack.speak(huddle, ravi, "Hello")
    await slack.end_huddle(huddle)

    started, joined, ended, notice = heard
    assert (started["subtype"], started["user"], started["text"]) == ("huddle_thread", "USLACKBOT", "")
    assert joined["previous_message"]["room"]["participants"] == [priya.id]
    assert joined["message"]["room"]["participants"] == [priya.id, ravi.id]
    room = ended["message"]["room"]
    assert (room["has_ended"], room["participants"], room["participant_history"]) == (True, [], [priya.id, ravi.id])
    assert (notice["user"], notice["thread_ts"]) == ("USLACKBOT", huddle.root.ts)
    assert notice["files"][0]["is_huddle_canvas"]


async def test_the_transcript_has_each_line_even_from_someone_who_never_joined(slack, client, huddle, priya, launch):
    gus = slack.people["gus"]
    await slack.speak(huddle, priya, "First")
    await slack.speak(huddle, gus, "Second", pause=0.5, join=False)
    await slack.end_huddle(huddle)

    transcription = (await transcript_of(client, huddle))["huddle_transcription"]
    room = await room_of(client, huddle)
    assert (transcription["channel_id"], transcription["date_start"]) == (launch.id, room["date_start"])
    lines = [(line["user_id"], line["start_time_ms"], line["contents"]) for line in transcription["lines"]]
    assert lines == [(priya.id, 2000, "First"), (gus.id, 2500, "Second")]
    assert room["participant_history"] == [priya.id]


@pytest.mark.parametrize(("notes", "include"), [("transcript", True), ("transcript", None), ("withheld", "true")])
async def test_the_transcript_file_may_come_without_its_lines(slack, client, huddle, notes, include):
    await slack.end_huddle(huddle, notes)
    assert "huddle_transcription" not in await transcript_of(client, huddle, include)


async def test_notes_may_have_no_transcript(slack, client, huddle):
    await slack.end_huddle(huddle, "canvas")
    assert await transcript_of(client, huddle) is None


async def test_a_huddle_may_have_no_notes(slack, client, huddle, launch):
    await slack.end_huddle(huddle, "none")
    assert "transcript_file_id" not in await room_of(client, huddle)
    assert slack.messages(launch, thread=huddle.root) == []


async def test_notes_can_come_late_and_unannounced(slack, client, heard, huddle):
    await slack.end_huddle(huddle, notify=False, publish=False)
    assert "transcript_file_id" not in await room_of(client, huddle)
    with pytest.raises(SlackApiError, match="file_not_found"):
        await client.files_info(file=huddle.transcript.id)

    await slack.publish_notes(huddle, notify=False)
    huddle.transcription["channel_id"] = "C0OTHER"
    assert (await transcript_of(client, huddle))["huddle_transcription"]["channel_id"] == "C0OTHER"
    assert [event["subtype"] for event in heard] == ["huddle_thread"]


async def test_nobody_speaks_after_the_end(slack, huddle, priya):
    await slack.end_huddle(huddle)
    with pytest.raises(LookupError, match="has ended"):
        await slack.speak(huddle, priya, "One more thing")
