from tests.sandbox.refusals import error_of


async def test_the_sdks_upload_arrives_as_a_share_in_the_thread_and_completes_only_once(slack, client, priya, launch):
    root = await slack.say(priya, launch, "As a file, please")

    sent = await client.files_upload_v2(filename="a.csv", content="a,b", channel=launch.id, thread_ts=root.ts)

    [share] = slack.bot_messages
    assert (share.to_wire()["subtype"], share.thread_ts, share.files[0].data) == ("file_share", root.ts, b"a,b")
    file = (await client.files_info(file=sent["file"]["id"]))["file"]
    assert file["shares"] == {"public": {launch.id: [{"ts": share.ts}]}}
    again = client.files_completeUploadExternal(files=[{"id": file["id"]}], channel_id=launch.id)
    assert await error_of(again) == "file_not_found"


async def test_an_upload_needs_a_form_its_bytes_and_the_workspaces_leave(slack, client, launch):
    as_json = client.api_call("files.getUploadURLExternal", json={"filename": "a.csv", "length": 3})
    assert await error_of(as_json) == "invalid_arguments"
    ticket = await client.files_getUploadURLExternal(filename="a.csv", length=3)
    no_bytes = client.files_completeUploadExternal(files=[{"id": ticket["file_id"]}], channel_id=launch.id)
    assert await error_of(no_bytes) == "file_not_found"
    slack.settings.uploads = False
    assert await error_of(client.files_getUploadURLExternal(filename="a.csv", length=3)) == "file_uploads_disabled"
