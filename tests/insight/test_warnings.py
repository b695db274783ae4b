"""A rule that may not do what was meant says so, and an ordinary one says nothing."""

import re

import pytest


async def warning(office, person, typed):
    told = await office.slash(person, typed)
    return re.fullmatch(r"Added rule \d+: .*? for [^.]*\. ?(.*)", told)[1]


async def test_a_rule_that_can_do_nothing_says_why(office):
    await office.slash(office.maya, "grant add web")
    unknown = "You can see no {} called {}, so check the spelling.".format
    warnings = {
        "never any project:genral": unknown("project", "genral") + " Did you mean general?",
        "never any doc:genral/*": unknown("project", "genral") + " Did you mean general?",
        "never any project:hr": unknown("project", "hr"),
        "never any project:hrr": unknown("project", "hrr"),
        "never any connection:emial": unknown("connection", "emial") + " Did you mean email?",
        "never write connection:web": "It matches nothing for now, since web has no tool that changes anything.",
        "never read connection:email": "It matches nothing for now, since email has no tool that reads.",
        "never any table:salaries": "It matches nothing for now, since no tool names any table.",
        "allow any email:*@acme.example": "Sending email will still ask every time.",
        "allow tasks_delete project:general": "tasks_delete will still ask every time.",
        "allow tracker_pay_invoice connection:tracker": "I never pay or accept legal terms, whatever a rule allows.",
    }
    ordinary = [
        *("never any project:general", "ask write project:q3-*", "allow write project:general"),
        *("never read doc:general/Pay *", "never any email:*@rival.example", "never read channel:#leadership"),
        *(
            "ask any site:*.rival.example",
            "never any file:*.env",
            "allow any connection:tracker",
            "ask write connection:*",
        ),
    ]
    for typed, expected in (warnings | dict.fromkeys(ordinary, "")).items():
        assert await warning(office, office.maya, f"rule add {typed}") == expected
        office.query("DELETE FROM rules")

    assert await warning(office, office.priya, "my rule add allow write project:hr") == ""
    await office.slash(office.maya, "agent set mode ask")
    assert "doesn't count" in await warning(office, office.priya, "my rule add allow write project:general")


@pytest.mark.both_databases
async def test_a_rule_says_which_others_override_it_and_which_it_overrides(office):
    overridden, covered, overrides = "overridden by rule", "already covered by rule", "It overrides rule"
    pairs = [
        ("never any project:general", "allow write doc:general/Plan for @design", overridden),
        ("never write project:* for @design", "ask tasks_create project:general for @ravi", overridden),
        ("ask any connection:workspace", "allow write project:general", overridden),
        ("ask read file:/srv", "allow tracker_create_note file:/srv/**/*.txt", overridden),
        ("never any email:bo@rival.example", "ask any email:bo+news@rival.example", overridden),
        ("never any table:orders", "ask any table:sales.public.orders", overridden),
        ("never any table:sales.orders", "ask any table:sales.public.orders", overridden),
        ("never any email:*@rival.example", "never email_send email:bo@rival.example for @gus", covered),
        ("allow any file:/srv/100%_a\\", "allow write file:/srv/100%_a\\/b for @ravi", covered),
        ("allow write doc:general/Plan for @ravi", "ask any project:general for @design", overrides),
        ("allow write project:general", "never any connection:workspace", overrides),
        # Exceptions to a wider rule, and rules that only touch.
        ("allow any project:general", "never write project:general", ""),
        ("allow any project:*", "ask any project:general", ""),
        ("allow any project:general", "never any project:general for @design", ""),
        ("never any project:general for @design", "ask any project:general for @maya", ""),
        ("never any email:*@rival.example", "never any email:*@*.rival.example", ""),
        ("never any connection:slack", "never read channel:#launch", ""),
        ("never any connection:email", "allow any project:general", ""),
    ]
    for earlier, later, expected in pairs:
        await office.slash(office.maya, f"rule add {earlier}")
        told = await warning(office, office.maya, f"rule add {later}")
        assert (expected in told) if expected else not told, (earlier, later, told)
        office.query("DELETE FROM rules")


async def test_nobody_is_shown_rules_or_projects_that_are_not_theirs_to_see(office):
    maya, priya, gus = office.maya, office.priya, office.gus
    await office.slash(priya, "my rule add allow write project:general")
    await office.slash(priya, "my rule add never read doc:general/CANARY*")

    assert await warning(office, maya, "rule add ask any doc:general/CANARY for @priya") == ""
    assert await warning(office, office.ravi, "my rule add ask read doc:general/CANARY") == ""
    assert (
        await warning(office, maya, "rule add never any project:*")
        == "It overrides rule 3 (ask any doc:general/canary)."
    )
    assert (await warning(office, priya, "my rule add ask any project:hr")).endswith("overridden by an admin's rule.")
    assert "rule 2 (never read doc:general/canary*)" in await warning(
        office, priya, "my rule add ask read doc:general/CANARY2"
    )
    hidden, missing = [await warning(office, gus, f"my rule add ask any project:{name}") for name in ("hr", "hx")]
    assert hidden == missing.replace("hx", "hr")
