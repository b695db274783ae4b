"""Admins write rules for anyone, and anyone writes their own."""

import re

import pytest

from storage.policies import StoredRule, next_version
from tests.commands.probes import EMAIL, level, outcome

CREATE = "tasks_create project=general title=Probe"


async def add(office, person, typed):
    """The new rule's number."""
    return re.match(r"Added rule (\d+)", await office.slash(person, typed))[1]


@pytest.mark.both_databases
async def test_a_rule_binds_whom_it_names_until_it_is_removed(office):
    number = await add(office, office.maya, "rule add never write project:general for @design")

    assert f"rule {number} already" in await office.slash(
        office.maya, "rule add never write project:GENERAL for @design"
    )
    assert await office.slash(office.maya, "rule list") == f"{number}. never write project:general for @design"
    assert await level(office, office.ravi, "general") == "read"
    assert await level(office, office.maya, "general") == "edit"

    assert "Removed" in await office.slash(office.maya, f"rule remove {number}")
    assert await level(office, office.ravi, "general") == "edit"
    assert await office.slash(office.maya, "rule list") == "There are no rules. Add one with /behalf rule add"


async def test_a_never_for_everyone_binds_guests_and_the_admin_too(office):
    await office.project(office.maya, "site", "@gus edit")

    assert "guests too" in await office.slash(office.maya, "rule add never any project:site for everyone")
    assert [await level(office, person, "site") for person in (office.gus, office.maya)] == [None, None]

    assert "Removed" in await office.slash(office.maya, "rule remove never any project:site")
    assert await level(office, office.gus, "site") == "edit"


async def test_a_personal_rule_is_its_writers_alone(office):
    number = await add(office, office.priya, "my rule add ask write project:general")

    assert await office.slash(office.priya, "my rule list") == f"{number}. ask write project:general for you"
    assert "always for you" in await office.slash(office.priya, "my rule add never any project:general for @ravi")
    for prefix in ("rule", "my rule"):
        listed = await office.slash(office.maya, f"{prefix} list")
        assert listed == f"There are no rules. Add one with /behalf {prefix} add"
        assert "no such rule" in await office.slash(office.maya, f"{prefix} remove {number}")
    assert await outcome(office, office.priya, CREATE) == "asks"
    assert await outcome(office, office.ravi, CREATE) == "runs"

    assert "Removed" in await office.slash(office.priya, f"my rule remove {number}")
    assert await outcome(office, office.priya, CREATE) == "runs"


async def test_a_personal_rule_cannot_loosen_an_admins(office):
    await add(office, office.priya, "my rule add allow any connection:workspace")
    await add(office, office.priya, "my rule add allow any connection:email")
    assert await outcome(office, office.priya, EMAIL) == "refused"

    for effect, expected in {"ask": "asks", "never": "refused"}.items():
        number = await add(office, office.maya, f"rule add {effect} write project:general for @priya")
        assert "no such rule" in await office.slash(office.priya, f"my rule remove {number}")
        assert await outcome(office, office.priya, CREATE) == expected


async def test_a_list_of_a_thousand_rules_stays_within_slacks_limits(office):
    def add_many(tx):
        for number in range(1000):
            value = f"*@customer-{number}.example"
            row = {"effect": "never", "action": "any", "kind": "email", "who": "anyone", "personal": False}
            tx.insert(StoredRule(id=next_version(tx), value=value, **row))

    await office.db.write(add_many)

    replies = await office.slack.command(office.maya, "rule list")
    await office.slack.until(lambda: "There is more" in replies[-1].plain)

    assert replies[0].plain.startswith("1,000 rules. Add a word")
    assert office.slack.violations == []
    found = await office.slash(office.maya, "rule list Customer-999")
    assert found == "1000. never any email:*@customer-999.example for everyone, guests too"
