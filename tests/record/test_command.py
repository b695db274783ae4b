"""`behalf audit`, beside a real server."""

from tests.record.entries import drop_triggers

OTHER_KEY = {"BEHALF_SECRET_KEY": "another key, long enough to be taken"}


async def test_verify_passes_until_the_record_is_cut_or_altered(office, tmp_path):
    run = office.behalf.run
    await office.dm(office.priya, "tasks_create project=general title=One")
    (tmp_path / "kept.csv").write_text((await run("audit", "export", "--csv")).output)
    head = (await run("audit", "head")).output.strip()

    intact = await run("audit", "verify", "--head", "kept.csv")
    assert (intact.code, intact.output) == (0, f"The record is intact up to its head, {head}\n")

    ahead = await run("audit", "verify", "--head", head.replace("2:", "3:"))
    assert (ahead.code, "Entry 3 and any after it were removed" in ahead.output) == (1, True)
    mistyped = await run("audit", "verify", "--head", head[:-1])
    assert (mistyped.code, "is no head" in mistyped.output) == (1, True)
    drop_triggers(office.db)
    office.query("UPDATE records SET who = 'U0' WHERE number = 1")
    altered = await run("audit", "verify")
    assert (altered.code, "The record was altered. Entry 1 " in altered.output) == (1, True)


async def test_only_a_server_starts_the_chain(migrated, unstarted):
    office, run = unstarted, unstarted.behalf.run
    await run("admin", "pause")
    assert "wait for `behalf serve`" in (await run("audit", "verify", **OTHER_KEY)).output

    await office.start()
    await office.slash(office.maya, "resume")

    assert office.query("SELECT number FROM records ORDER BY id") == [(1,), (2,)]
