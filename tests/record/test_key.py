"""A wrong secret key, a lost one, and `behalf rotate-secret`."""

import os
import re
from functools import partial

import aiohttp
import pytest

from bot.connections import rekeying
from bot.connections.vault import Vault
from handlers import rotation
from storage.records import ChainEnd
from storage.verification import Tampered, verify
from tests.apps.conftest import stocked
from tests.apps.scenes import add_app, code_on, fill_in, invitation, through_the_app
from tests.backups.test_restore import empty
from tests.harness.app import FakeApp
from tests.harness.process import Behalf, free_port
from tests.mcp_server.scenes import Wire
from tests.record.entries import add, decision, drop_triggers

KEY = "the-first-key-of-this-database"
OTHER = "another key, # long enough to be taken"
COMMANDS = [["serve"], ["admin", "pause"], ["policy", "export"], ["audit", "verify"], ["rotate-secret"]]


@pytest.fixture
async def app(unstarted):
    unstarted.behalf.env["BEHALF_PRIVATE_HOSTS"] = "127.0.0.1"
    async with FakeApp() as app:
        yield stocked(app)


async def refusal(office, *argv, **env):
    finished = await office.behalf.run(*argv, **env)
    assert (finished.code, finished.output.count("\n")) == (1, 1), finished.output
    return finished.output


async def done(office, *argv, **env):
    finished = await office.behalf.run(*argv, **env)
    assert finished.code == 0, finished.output
    return finished.output


@pytest.mark.both_databases
@pytest.mark.slow
async def test_a_wrong_or_missing_key_stops_every_command_and_a_lost_one_can_be_given_up(migrated, unstarted, tmp_path):
    office, file = unstarted, tmp_path / "secret.key"
    await office.start(BEHALF_PRIVATE_HOSTS="127.0.0.1")
    async with FakeApp() as app:
        await add_app(office, "tracker", stocked(app))
        await office.dm(office.priya, "tasks_create project=general title=Kept")
        office.behalf.kill()
        head = (await done(office, "audit", "head")).strip()
        assert "is not lost" in await refusal(office, "rotate-secret", "--lost")
        assert f"set it to the one in {file}" in await refusal(office, "serve", BEHALF_SECRET_KEY=OTHER)
        await done(office, "backup", "saved")
        empty(office)
        file.unlink()

        assert "won't start yet" in await done(office, "restore", "saved")
        for argv in COMMANDS:
            assert "secret.key is missing" in await refusal(office, *argv)
            assert "rotate-secret --lost" in await refusal(office, *argv, BEHALF_SECRET_KEY=OTHER)
        assert "FAIL  Database: This database has a secret key" in (await office.behalf.run("doctor")).output
        assert "tasks_create" in await done(office, "audit", "export")
        assert not file.exists()

        assert "1 stored credential can't be read" in await done(office, "rotate-secret", "--lost")
        await office.start()
        await office.slash(office.maya, "resume")
        assert "another BEHALF_SECRET_KEY" in (await office.dm(office.maya, "tracker_whoami")).text
        assert "FAIL  Connection tracker" in (await office.behalf.run("doctor")).output
        await office.slash(office.maya, "connection remove tracker")
        await add_app(office, "tracker", app)
        assert "account=" in (await office.dm(office.maya, "tracker_whoami")).text

    assert office.tasks() == ["Kept"]
    assert f"entries 1 to {head.partition(':')[0]} was lost" in await done(office, "audit", "verify", "--head", head)
    drop_triggers(office.db)
    office.query("UPDATE records SET who = 'U0' WHERE number = 1")
    assert "or an earlier one was altered" in await refusal(office, "audit", "verify")


@pytest.mark.both_databases
async def test_rotation_keeps_accounts_sign_ins_clients_and_the_record(migrated, unstarted, tmp_path):
    office = unstarted
    await office.start(BEHALF_PRIVATE_HOSTS="127.0.0.1", BEHALF_PORT=free_port())
    connector = aiohttp.TCPConnector(force_close=True)
    async with FakeApp("oauth") as app, aiohttp.ClientSession(connector=connector) as http:
        await add_app(office, "tracker", stocked(app), personal=True)
        link = await invitation(office, office.priya)
        page = await through_the_app(app, link, "priya")
        wire = Wire(office, http)
        client = (await wire.register(token_endpoint_auth_method="client_secret_post")).body
        code = await wire.code_for(client["client_id"], office.ravi)
        await office.slash(office.maya, f"webhook set {app.origin}/events")
        heads, old = [(await done(office, "audit", "head")).strip()], (tmp_path / "secret.key").read_text()
        assert "Stop every server" in await refusal(office, "rotate-secret")
        office.behalf.kill()
        await done(office, "backup", "older")

        told = await done(office, "rotate-secret")
        heads.append((await done(office, "audit", "head")).strip())
        await done(office, "rotate-secret")
        await office.start()

        assert "account=maya" in (await office.dm(office.maya, "tracker_whoami")).text
        assert (await fill_in(office, office.priya, link, "Connect", {"Code": code_on(page)}))[0] == ""
        assert "account=priya" in (await office.dm(office.priya, "tracker_whoami")).text
        assert (await wire.exchange(client["client_id"], code, client_secret=client["client_secret"])).status == 200
        assert app.origin in await office.slash(office.maya, "webhook show")

    for head in heads:
        assert (await done(office, "audit", "verify", "--head", head)).count("\n") == 1
    assert [each["what"] for each in await office.behalf.records()].count("rotate-secret") == 2
    assert "not this database's" in await refusal(office, "admin", "pause", BEHALF_SECRET_KEY=old)
    kept = tmp_path / re.search(r"The old key is in (\S+)\. ", told)[1]
    assert (kept.read_text(), kept.stat().st_mode & 0o777, old in told) == (old, 0o600, False)
    office.behalf.kill()
    empty(office)
    assert "needs the key of its time" in await done(office, "restore", "older")
    await done(office, "audit", "verify", "--head", heads[0], BEHALF_SECRET_KEY=old)


def crash_at(step):
    """Dies before the given one of the files that a rotation saves, and if it saves fewer, just after the last."""
    save, steps = rotation.save, iter(range(step, 0, -1))

    def save_or_die(file, text):
        if next(steps) == 1:
            os._exit(9)
        save(file, text)
        if step == 4 and not file.name.startswith(("secret.key.new", "secret.key.until")):
            os._exit(9)

    rotation.save = save_or_die


def crash_in_the_transaction():
    rekeying._take_up = lambda *_: os._exit(9)


@pytest.mark.parametrize("place", ["secret.key", ".env"])
@pytest.mark.slow
async def test_a_crash_at_any_point_of_a_rotation_loses_nothing(migrated, unstarted, tmp_path, app, place):
    office, file = unstarted, tmp_path / place
    around = {"secret.key": "{}", ".env": "# Ours\n\nexport BEHALF_SECRET_KEY={}\nBEHALF_NAMES='Behalf'\n"}[place]
    file.write_text(around.format(KEY))
    file.chmod(0o640)
    await done(office, "admin", "connection", "add", "shop", app.url)

    for crash in [crash_in_the_transaction, *(partial(crash_at, step) for step in (2, 3, 4))]:
        before = file.read_text()
        assert (await Behalf(tmp_path, office.behalf.env, crash).run("rotate-secret")).code == 9
        assert "ok    Connection shop" in await done(office, "doctor")
        assert (file.read_text() == before) == (crash is crash_in_the_transaction)

    assert re.fullmatch(around.format(r"[\w-]{43}"), file.read_text())
    assert (file.stat().st_mode & 0o777, (tmp_path / "secret.key.new").exists()) == (0o640, False)
    await done(office, "rotate-secret", "--key-from", "NEXT", NEXT=OTHER)
    await done(office, "audit", "verify")
    await done(office, "audit", "verify", BEHALF_SECRET_KEY=OTHER)


async def test_a_key_in_the_environment_is_handed_to_the_operator(migrated, unstarted, tmp_path):
    office = unstarted
    assert "holds no Behalf data" in await refusal(office, "rotate-secret", BEHALF_DATA_DIR=tmp_path / "wrong")
    await office.start(BEHALF_SECRET_KEY=KEY)
    office.behalf.kill()
    assert OTHER not in await refusal(office, "rotate-secret", "--key-from", OTHER)

    new = re.match(r"BEHALF_SECRET_KEY=(.*)", await done(office, "rotate-secret"))[1]

    assert "Unset it, or set it to the one in" in await refusal(office, "serve")
    await done(office, "audit", "verify", BEHALF_SECRET_KEY=None)
    (tmp_path / "secret.key").unlink()
    assert OTHER not in await done(office, "rotate-secret", "--key-from", "NEXT", NEXT=OTHER, BEHALF_SECRET_KEY=new)
    assert list(tmp_path.glob("secret.key*")) == []
    await office.start(BEHALF_SECRET_KEY=OTHER)


@pytest.mark.parametrize("way_on", [["--lost"], ["--key-from", "NEXT"]], ids=["first key lost", "both keys known"])
async def test_what_an_older_version_stored_under_a_wrong_key_stays_readable(migrated, unstarted, app, way_on):
    office = unstarted
    office.behalf.env["BEHALF_SECRET_KEY"] = OTHER
    await done(office, "admin", "connection", "add", "shop", app.url)
    office.query(f"UPDATE record_chain SET key_check = '{Vault(KEY).chain.key_check}'")
    await refusal(office, "serve")

    await done(office, "rotate-secret", *way_on, NEXT=OTHER, BEHALF_SECRET_KEY=OTHER if "--lost" in way_on else KEY)

    assert "ok    Connection shop" in await done(office, "doctor")
    assert "intact up to its head, 2:" in await done(office, "audit", "verify")


async def test_the_old_key_can_change_nothing_on_the_record(migrated, unstarted):
    db, old, new = unstarted.db, Vault(KEY), Vault(OTHER)
    await add(db, decision(at=1), decision(at=2), decision(at=3))
    await db.write(old.chain.start)
    await db.write(old.chain.seal_waiting)
    await db.write(partial(old.chain.remove_text, older_than=1.5))
    await db.write(partial(rekeying.rotate, old, new))
    await db.write(partial(new.chain.remove_text, older_than=2.5))
    drop_triggers(db)

    def check(tx):
        return verify(new.chain, None, tx, new.former_keys(tx))

    def as_thief(forge, tx):
        tx.update(ChainEnd, key_check=old.chain.key_check)
        forge(tx)
        tx.update(ChainEnd, key_check=new.chain.key_check)
        check(tx)

    def add_entry(tx):
        old.chain.seal_new(tx, entry := decision())
        tx.insert(entry)

    assert (await db.read(check)).head.number == 4
    with pytest.raises(Tampered, match="text removed with a former key"):
        await db.write(partial(as_thief, partial(old.chain.remove_text, older_than=100)))
    with pytest.raises(Tampered, match=r"Entry 5 .* does not match"):
        await db.write(partial(as_thief, add_entry))
