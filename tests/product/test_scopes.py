"""Without a scope, Behalf works but for what needs it, and the person is told which scope that is."""

import pytest

from handlers.startup import manifest
from tests.harness.model import call, task
from tests.product.files import upload

MEND = "An admin can"


def lacking(*scopes):
    app = manifest()
    for scope in scopes:
        app["oauth_config"]["scopes"]["bot"].remove(scope)
    return pytest.mark.parametrize("app_manifest", [app], ids=[""])


def refused_scopes(office):
    """The sandbox counts each such call as a fault of the app's, which here it is meant to be."""
    needed = {each.rpartition(" ")[2] for each in office.slack.violations}
    office.slack.violations.clear()
    return needed


@lacking("search:read.public", "files:read", "reactions:write")
async def test_the_rest_of_the_request_goes_on(office):
    priya = office.priya
    await office.slack.say(office.ravi, office.launch, "The venue is booked")

    searched = await office.mention(priya, office.launch, "find it", call("slack_search", query="venue"), "Found.")
    assert "The venue is booked" in office.model.prompts[-1].text
    assert "Found." in searched.text

    filed = await office.dm(priya, "add one", task("Mine"), "Added.", files=[upload(office, "notes.txt", b"Notes")])
    assert [each for each in ("Added.", "notes.txt", "files:read", MEND) if each not in filed.text] == []
    assert office.tasks() == ["Mine"]
    assert refused_scopes(office) >= {"files:read"}


@lacking("channels:history")
async def test_a_channel_or_a_thread_that_cannot_be_read(office):
    priya = office.priya
    root = await office.slack.say(office.ravi, office.launch, "The venue is booked")

    told = [
        await office.dm(priya, "slack_read channel=#launch"),
        await office.dm(priya, f"slack_read channel=#launch thread={root.ts}"),
        await office.dm(priya, "read it", call("slack_read", channel="#launch"), "No luck."),
    ]
    summed = await office.mention(priya, office.launch, "sum up", "Summed up.", thread=root)

    assert [each.text for each in told if "channels:history" not in each.text or MEND not in each.text] == []
    assert "Summed up." in summed.text and "channels:history" in office.model.prompts[-1].text
    assert refused_scopes(office) == {"channels:history"}
