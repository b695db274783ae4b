"""What the operator types when adding a database."""

import shutil
from pathlib import Path

import pytest
import sqlalchemy as sa

from bot.connections.databases.sqlite import Sqlite
from bot.connections.databases.urls import checked, refuse_own_in
from bot.errors import Problem
from storage.database import Database

ELSEWHERE = sa.make_url("sqlite:///none.sqlite")


async def test_a_relative_path_is_made_absolute(lite, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    assert await checked("sqlite:///shop.db", ELSEWHERE) == (lite.url, f"SQLite, {tmp_path}/shop.db")


@pytest.mark.parametrize("scheme", ["postgres", "postgresql", "postgresql+psycopg"])
async def test_the_label_holds_no_secret(pg, scheme):
    url = pg.url.replace("postgres@", "postgres:hunter2@")

    stored, label = await checked(url.replace("postgresql", scheme), ELSEWHERE)
    assert stored == url
    assert label.startswith("PostgreSQL, behalf")
    assert "hunter2" not in label


async def test_each_mistake_is_named_without_the_password(pg, tmp_path, case):
    (tmp_path / "notes.txt").write_text("Not a database. " * 20)
    server = pg.url.partition("@")[2].partition("/")[0]
    for url, cause in {
        f"mysql://me:hunter2@{server}/shop": "sqlite:///PATH or postgresql://",
        "sqlite://": "sqlite:///PATH",
        f"sqlite:///{tmp_path}/missing.db": "no file",
        f"sqlite:///{tmp_path}/missing.db?key=hunter2": "no options",
        f"sqlite:///{tmp_path}": "no file",
        f"sqlite:///{tmp_path}/notes.txt": "not a SQLite database",
        f"postgresql://postgres:hunter2@{server}/missing": "no such database",
        f"postgresql://nobody:hunter2@{server}/postgres": "no such user",
        f"postgresql://postgres:hunter2@{server}": "HOST/NAME",
        f"postgresql://postgres:hunter2%zz@{server}/postgres": "%25",
        f"postgresql://postgres:a@hunter2@{server}/postgres": "%40",
        f"postgresql://postgres:hunter2/a@{server}/postgres": "%2F",
    }.items():
        with case(url):
            with pytest.raises(Problem, match=cause) as raised:
                await checked(url, ELSEWHERE)
            assert "hunter2" not in str(raised.value)

    assert not (tmp_path / "missing.db").exists()


async def test_behalfs_own_file_by_any_name(lite, tmp_path):
    (tmp_path / "soft").symlink_to(tmp_path / "shop.db")
    (tmp_path / "hard").hardlink_to(tmp_path / "shop.db")

    for name in ("shop.db", "soft", "hard"):
        with pytest.raises(Problem, match="Behalf's own"):
            await checked(f"sqlite:///{tmp_path}/{name}", sa.make_url(lite.url))
    for word in (f"{tmp_path}/soft", f"--db=file:{tmp_path}/hard?mode=ro", f"URL={lite.url}"):
        with pytest.raises(Problem, match="Behalf's own"):
            await refuse_own_in(["server", word], sa.make_url(lite.url))


async def test_behalfs_own_server_database_by_another_name_but_not_its_neighbour(pg, postgres_cluster):
    own = sa.make_url(pg.url).set(drivername="postgresql+psycopg")

    with pytest.raises(Problem, match="Behalf's own"):
        await checked(pg.url.replace("127.0.0.1", "localhost"), own)
    with pytest.raises(Problem, match="Behalf's own"):
        await refuse_own_in(["server", pg.url.replace("127.0.0.1", "localhost")], own)
    with postgres_cluster.database() as neighbour:
        assert await checked(neighbour, own)
        await refuse_own_in(["server", neighbour], own)


async def test_a_path_that_comes_to_lead_to_behalfs_own_between_the_check_and_the_query(lite, tmp_path, monkeypatch):
    own = Database(f"sqlite:///{tmp_path}/behalf.sqlite")
    own.migrate()
    own.close()
    lite.owner_runs("CREATE TABLE agents (name text)")
    plan, inspect = await lite.plan("query", sql="SELECT name FROM agents"), Sqlite._inspect

    def inspect_and_relink(*given):
        found = inspect(*given)
        (tmp_path / "shop.db").unlink()
        (tmp_path / "shop.db").symlink_to(tmp_path / "behalf.sqlite")
        return found

    monkeypatch.setattr(Sqlite, "_inspect", inspect_and_relink)

    with pytest.raises(Problem, match="Behalf's own"):
        await plan.effect.perform()


async def test_a_server_database_that_becomes_behalfs_own_later(pg):
    plan = await pg.plan("query", sql="SELECT 1")
    own = Database(pg.url)
    own.migrate()
    own.close()

    for use in (plan.effect.perform, pg.schema):
        with pytest.raises(Problem, match="Behalf's own"):
            await use()


async def test_a_copy_is_refused_also_if_it_is_put_in_place_later(lite, tmp_path):
    own = Database(f"sqlite:///{tmp_path}/behalf.sqlite")
    own.migrate()
    own.close()
    shutil.copy(tmp_path / "behalf.sqlite", tmp_path / "shop.db")

    with pytest.raises(Problem, match="Behalf's own"):
        await checked(lite.url, own.url)
    with pytest.raises(Problem, match="Behalf's own"):
        await lite.query("SELECT * FROM runs")


async def test_a_role_with_few_privileges_is_enough(pg):
    pg.owner_runs("CREATE ROLE shop_reader LOGIN; GRANT SELECT ON people, big_orders TO shop_reader")
    pg.url, _ = await checked(pg.url.replace("postgres@", "shop_reader@"), ELSEWHERE)

    assert "2 tables" in (await pg.schema()).text
    assert "jam" in (await pg.query("SELECT * FROM big_orders")).text
    assert "permission denied" in (await pg.query("SELECT * FROM salaries")).text


async def test_a_role_that_may_keeps_parse_trees_out_of_the_servers_log(pg):
    pg.owner_runs("CREATE ROLE discreet LOGIN; GRANT SET ON PARAMETER log_min_messages TO discreet")
    [(folder,)] = pg.owner_sees("SHOW data_directory")
    pg.url = pg.url.replace("postgres@", "discreet@")

    assert not (await pg.query("SELECT 1 AS discreetly")).failed
    assert b"discreetly" not in Path(folder).with_name("log").read_bytes()
