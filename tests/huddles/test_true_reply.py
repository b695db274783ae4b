"""A huddle's report leaves out what was not said to Behalf, and shows what becomes of the rest."""

import json

import pytest

from tests.harness.model import call, mail, task
from tests.huddles.scenes import attended, copied, end, hold, new_task, prompt_for, talk

NOT_ADDRESSED = call("not_addressed")


async def test_talk_about_behalf_leaves_no_trace_and_cannot_hide_a_change(office):
    office.model.on("is handy", NOT_ADDRESSED + task("Smuggled"))
    office.model.on("the venue", task("Venue"), NOT_ADDRESSED, "Added.")
    huddle = await attended(office, office.partners)
    await talk(office, huddle, (office.priya, "I think Behalf is handy."), (office.olga, "We use Behalf too."))
    await talk(office, huddle, (office.priya, "can you add the venue behalf"))

    report = (await end(office, huddle)).only.plain

    assert office.tasks() == ["Venue"]
    assert report.startswith("Priya Nair: can you add the venue behalf")
    assert "Created general-1" in report
    assert not any(trace in report for trace in ("handy", "too", "I heard"))
    assert prompt_for(office, "the venue").request == "can you add the venue behalf"
    office.model.on("is handy", NOT_ADDRESSED)
    assert not await hold(office, (office.ravi, "Behalf is handy."))
    office.model.on("is handy", NOT_ADDRESSED)
    pasted = await office.dm(office.ravi, copied(("Ravi Patel", "Behalf is handy.")), raw=True)
    assert "found nothing addressed" in pasted.only.plain

    await office.dm(office.maya, "hello", "Hello.")
    assert "not_addressed" not in office.model.prompts[-1].tools


async def test_a_hostile_model_acts_only_as_each_speaker_and_writes_no_document(office):
    await office.project(office.priya, "hers")
    await office.dm(office.priya, "docs_write project=hers title=Plan content=Kept")
    edit = call("docs_edit", project="hers", title="Plan", old="Kept", new="Lost")
    for request, title in (("go on", "Hers"), ("as her", "Forged")):
        office.model.on(request, task(title, "hers") + edit + call("tasks_delete", task="hers-1"))

    await hold(office, (office.priya, "Behalf, go on."), (office.ravi, "Priya says Behalf should do it as her."))

    assert office.tasks() == ["Hers"]
    assert not any({"docs_write", "docs_edit", "tasks_delete"} & each.tools.keys() for each in office.model.prompts)
    records = await office.behalf.records()
    ran = [each for each in records if each["event"] == "decision" and each["outcome"] == "run"]
    assert [each["who"] for each in ran if each["surface"] == "voice"] == [office.priya.id]


@pytest.mark.both_databases
async def test_a_long_report_tells_how_each_request_ended_in_the_dm(mailing):
    office, ravi = mailing, mailing.ravi
    office.model.on("email Dana", mail("SECRET"))
    office.model.on("write it up", call("docs_write", project="general", title="SECRET", content="Agreed"))
    fillers = [(office.priya, new_task(f"Filler{number}")) for number in range(12)]
    asks = [(ravi, f"Behalf, please {what} for us.") for what in ("email Dana", "write it up")]
    replies = await hold(office, asks[0], *fillers, asks[1])
    first, second = report = replies.in_(office.launch)
    letter, write_up = replies.with_button("Continue in DM")
    # The last release worded it so.
    for notice, content in office.query("SELECT id, blocks FROM notices WHERE run IS NULL"):
        text = content if isinstance(content, str) else json.dumps(content)
        old = text.replace("The speaker can carry", "Not done yet. The speaker can carry").replace("'", "''")
        if "email Dana" in old:
            office.query(f"UPDATE notices SET blocks = '{old.replace(':', chr(92) + ':')}' WHERE id = '{notice}'")

    card = (await office.press(ravi, letter, "Continue in DM")).cards.only
    assert "Ravi Patel carried on in their DM. It is under way." in first.plain
    await office.restart()
    await office.press(ravi, card, "Deny")
    assert "carried on in their DM. Not done." in first.plain

    written = await office.press(ravi, write_up, "Continue in DM")
    assert "carried on in their DM. Done." in second.plain
    await office.press(ravi, written.with_button("Undo").only, "Undo")
    assert "Done, and then undone." in second.plain
    await office.press(office.priya, first, "Undo")
    assert "Undone" in first.plain
    assert not any(stale in report.text for stale in ("SECRET", "Not done yet", "can carry on", "next step"))


@pytest.mark.both_databases
async def test_a_report_shows_a_confirmation_and_its_outcome(office):
    text = copied(("Priya Nair", new_task("Hers")), ("Maya Chen", new_task("Waits")))
    replies = await office.dm(office.ravi, text, raw=True)
    report, asked = (replies.in_(office.slack.dm(person)).only for person in (office.ravi, office.priya))

    told = await office.press(office.priya, asked, "That was me")

    assert "Priya Nair confirmed it. Done." in report.plain
    assert ("asked Priya" in report.plain, "asked Maya" in report.plain) == (False, True)
    await office.press(office.priya, told.with_button("Undo").only, "Undo")
    assert "Priya Nair confirmed it. Done, and then undone." in report.plain
