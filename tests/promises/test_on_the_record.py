"""Promise 9: every decision and outcome is stored with who, where, what and why."""

import pytest

from tests.harness.model import call, mail, task
from tests.harness.office import email
from tests.promises.scenes import READ_BUDGET


@pytest.mark.both_databases
async def test_the_record_has_each_decision_and_outcome_but_no_text(mailing):
    office = mailing
    await office.mention(office.priya, office.launch, "add", task("CANARY") + task("CANARY", "nowhere"))
    card = (await office.dm(office.priya, "write", mail("CANARY", body="CANARY"))).only
    await office.press_in_vain(office.ravi, card, "Approve")
    await office.press(office.priya, card, "Approve")

    records = await office.behalf.records()

    names = {person.id: name for name, person in office.slack.people.items()}
    assert [(r["event"], names[r["who"]], r["surface"], r["what"], r["outcome"]) for r in records] == [
        ("policy", "maya", None, "grant add default email", "done"),
        ("decision", "priya", "mention", "tasks_create", "run"),
        ("outcome", "priya", "mention", "tasks_create", "done"),
        ("decision", "priya", "mention", "tasks_create", "refuse"),
        ("outcome", "priya", "mention", "tasks_create", "refused"),
        ("decision", "priya", "dm", "email_send", "ask"),
        ("approval", "ravi", "dm", "email_send", "refused"),
        ("approval", "priya", "dm", "email_send", "approved"),
        ("decision", "priya", "dm", "email_send", "run"),
        ("outcome", "priya", "dm", "email_send", "done"),
    ]
    decisions = [each for each in records if each["event"] == "decision"]
    assert all(each["why"] and each["facts"]["principal"]["id"] == office.priya.id for each in decisions)
    assert decisions[0]["channel"] == office.launch.id
    assert [(each["agent"], each["row"]) for each in decisions] == [("default", row) for row in (10, 3, 5, 5)]
    [approved_and_run] = {each["fingerprint"] for each in records[-5:]}
    [(plain_hash,)] = office.query("SELECT fingerprint FROM approvals")
    assert approved_and_run not in (None, plain_hash, records[0]["fingerprint"])
    assert "CANARY" not in str(records)
    assert "CANARY" not in office.behalf.log.read_text()


async def test_details_shows_the_asker_alone_each_input_decision_and_result(office):
    await office.dm(office.priya, f"docs_write project=general title=Long content={'word ' * 4000}TAIL")
    turns = [task("Logo") + call("docs_read", project="general", title="Long"), "Done."]
    answer = (await office.mention(office.priya, office.launch, "go", *turns)).only

    assert "Only the person who asked" in await office.press_in_vain(office.maya, answer, "Details")
    await office.slack.click(office.priya, answer, "Details")

    assert office.slack.views(office.maya) == []
    details = office.slack.views(office.priya)[-1].plain
    for expected in ("title: Logo", "Changes in the workspace need no approval.", "Created general-1", "TAIL"):
        assert expected in details


@pytest.mark.both_databases
async def test_text_expires_while_the_record_and_waiting_cards_stay(mailing):
    office = mailing
    answer = (await office.dm(office.priya, "CANARY one", call("docs_search", query="CANARY"), "CANARY")).only
    done = (await office.dm(office.priya, "CANARY two", mail("CANARY"))).only
    await office.press(office.priya, done, "Approve")
    waiting = (await office.dm(office.ravi, "write", mail("Waiting"))).only
    before = await office.behalf.records()

    await office.restart(BEHALF_RETENTION_DAYS=1e-9)

    def stored():
        return str([office.query(f"SELECT * FROM {t}") for t in ("runs", "turns", "calls", "approvals", "notices")])

    def without_text(records):
        return [each | dict.fromkeys(["why", "facts", "text_removed_at", "removal_seal"]) for each in records]

    await office.slack.until(
        lambda: "CANARY" not in stored() and not office.query("SELECT 1 FROM records WHERE facts IS NOT NULL")
    )
    after = await office.behalf.records()
    assert without_text(after) == without_text(before)
    assert "dana@" in str(before) and "dana@" not in str(after)
    assert after[0]["event"] == "policy" and after[0] == before[0]
    assert (await office.behalf.run("audit", "verify")).code == 0
    await office.slack.click(office.priya, answer, "Details")
    assert "its text has been removed" in office.slack.views(office.priya)[-1].plain
    await office.press(office.ravi, waiting, "Approve")
    assert office.slack.mail[-1].message["Subject"] == "Waiting"
    assert waiting.buttons == []


@pytest.mark.both_databases
async def test_repeats_shares_and_stops_are_on_the_record(secretive):
    office = secretive
    await office.grant_email()
    await office.dm(office.ravi, "twice", task("Once"), task("Once"))
    answer = (
        (await office.mention(office.priya, office.launch, "the budget?", READ_BUDGET))
        .with_button("Share in #launch")
        .only
    )
    await office.press(office.priya, answer, "Share in #launch")
    await office.dm(office.ravi, email())
    await office.dm(office.ravi, "stop")

    recorded = {(each["event"], each["who"], each["outcome"]) for each in await office.behalf.records()}

    assert ("decision", office.ravi.id, "repeat") in recorded
    assert ("share", office.priya.id, "shared") in recorded
    assert ("request", office.ravi.id, "stopped") in recorded


@pytest.mark.both_databases
async def test_the_record_holds_no_input_of_a_call_that_was_turned_down(office):
    await office.dm(office.priya, "go", task("x", due="CANARY day") + task("x", assignee="CANARY person"))

    assert "CANARY" not in str(await office.behalf.records())
