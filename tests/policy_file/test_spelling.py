"""A rule protects what it appears to, or is refused with the right spelling, by whichever way it comes in."""

import pytest

from bot.admin import rules
from bot.errors import Problem
from policy.facts import Effect, Kind, ToolFacts
from policy.principals import ANYONE, Principal
from policy.resources import resource
from policy.rulebook import Rulebook
from storage import policies
from storage.connections import Connection, Transport
from tests.apps.scenes import add_program
from tests.databases.shop import TABLES, Shop
from tests.harness import program
from tests.home.tab import Tab

UNDERSTOOD = {
    "table:shop.main.pay": [
        *("table:shop/pay", "table:Shop/main/*", "table:shop:pay", "table:*/pay", "table:shop . pay"),
        *('table:"shop"."pay"', "table:[main].[pay]", "table:`pay`", '"table:pay"'),
    ],
    "table:shop.main.in/out": ["table:in/out"],
    "project:hr": ["project:#HR", "project:hr/*", "Project : “hr”"],
    "connection:hub": ["connection:hub.*"],
    "email:bo@rival.example": ["email:rival.example", "email:@rival.example", "email:'Bo <bo@rival.example>'"],
    "site:rival.example": ["site:https://rival.example/a?b=1", "site:RIVAL.example/*"],
    "file:/srv/h r/a/pay.csv": ["file:///srv/h%20r", "file:file:///srv", "file:/srv/**.csv", "file:./a/", "file:*.csv"],
    "repo:acme/secret": ["repo:Acme/*", "repo:*secret"],
}
REFUSED = {
    "any table:shop.public.pay": "Write table:shop.pay or",
    "any table:shop.main.pay.amount": "Write table:shop.main.pay",
    "any table:shop..pay": "Write table:shop.pay",
    "any table:shop.": "Write table:shop.*",
    "any table:pay%": "Write table:pay*",
    "any table:pay, salaries": "one to a rule",
    "any table:pay for @ravi": "Write table:pay",
    "any table:table:pay": "Write table:pay",
    "any tabel:pay": "Did you mean table:",
    "any project:hr/Pay": "Write doc:hr/Pay",
    "any project:hr,legal": "one to a rule",
    "any doc:hr.Pay": "doc:PROJECT/TITLE",
    'any doc:hr/"Pay"': "Write doc:hr/Pay",
    "any email:bo": "Write email:bo@*",
    "any email:*@rival": "Write email:*@rival.*",
    "any email:%@rival.example": "Write email:*@rival.example",
    "any site:192.0.2.0/24": "site:192.0.2.*",
    "any site:https//rival.example": "site:rival.example",
    "any file:/srv/{hr,pay}/**": "Write file:/srv/*/**",
    "any file:/srv/pay?.csv": "Write file:/srv/pay*.csv",
    "any file:\\srv\\hr": "Write file:/srv/hr",
    "any file:$HOME/hr": "whole path",
    "any file:/srv/a, /srv/b": "one to a rule",
    "any channel:#nowhere": "can't see the channel",
    "any connection:café": "connection:NAME",
    "any automation:größe": "automation:NAME",
    "any repo:acme": "Write repo:acme/* or repo:*/acme",
    "any repo:https://hub.example/acme/secret.git": "Write repo:acme/secret",
    "any repo:acme/secret/**": "Write repo:acme/secret",
    "tasks_create doc:general/*": "takes project:… or connection:workspace",
    "email_send connection:web": "takes email:… or connection:email",
    "shop_query project:hr": "takes table:… or connection:shop",
    "task_create project:hr": "Did you mean tasks_create",
}


async def furnish(operator, folder):
    shop = Shop(f"sqlite:///{folder}/shop.db")
    shop.owner_runs(TABLES)
    await operator.admin(f"database add shop {shop.url}")
    hub = Connection(name="hub", transport=Transport.HTTP, shown="", mappings={"owner/repo": "repo"})
    await operator.db.write(lambda tx: (policies.next_version(tx), tx.insert(hub)))


async def test_each_kind_of_resource(operator, tmp_path):
    await furnish(operator, tmp_path)
    actor = await operator.actor()
    catalog = operator.toolbox.catalog(actor.policy)
    anyone, a_read = Principal("U1", frozenset([ANYONE])), ToolFacts("read", "hub", Kind.READ)

    for target, spellings in UNDERSTOOD.items():
        for typed in spellings:
            rule = await rules.checked(actor, catalog, rules.Draft(Effect.NEVER, "any", typed))
            assert Rulebook([rule]).bearing_on(anyone, a_read, [resource(*target.split(":"))]), typed
            assert rules.fault_of(actor.policy, catalog, rule) == "", typed
    for typed, advice in REFUSED.items():
        with pytest.raises(Problem) as refusal:
            await operator.apply(f"rules:\n- rule: 'never {typed}'\n  for: anyone")
        assert advice in str(refusal.value), typed
    for typed, warning in {
        "shopp.pay": "Did you mean shop?",
        "shop": "table:shop.*",
        "public.pay": "no database",
    }.items():
        assert warning in str(await operator.apply(f"rules:\n- rule: never any table:{typed}\n  for: anyone"))


async def test_a_rule_holds_under_each_name_of_its_database_or_folder(office, tmp_path_factory):
    srv = tmp_path_factory.mktemp("srv")
    Shop(f"sqlite:///{srv}/shop.db").owner_runs(TABLES)
    (srv / "current").symlink_to(srv)
    for name, folder in (("shop", srv), ("again", srv / "current")):
        await office.behalf.run("admin", "database", "add", name, f"sqlite:///{folder}/shop.db")
        await office.slash(office.maya, f"grant add {name} for everyone")
    await add_program(office, "local", *program.command())

    await office.slash(office.maya, "rule add never any table:shop/salaries")
    await office.slash(office.maya, f"rule add never any file:{srv}/current/hr/**")

    for tool in ("shop_query", "again_query"):
        assert "forbids" in (await office.dm(office.priya, f'{tool} sql="SELECT * FROM salaries"')).text
    assert "forbids" in (await office.dm(office.priya, f"local_echo text={srv}/hr/pay.csv")).text


async def test_a_stored_rule_that_matches_nothing_is_pointed_out_and_its_export_still_applies(operator, unstarted):
    def store(tx):
        policies.next_version(tx)
        for kind, value in (("email", "*@rival"), ("table", "shop/pay")):
            policies.add_rule(tx, effect="never", action="any", kind=kind, value=value, who=ANYONE, personal=False)

    await operator.db.write(store)
    proposal = await operator.propose(await operator.export())
    await unstarted.start()

    assert proposal.edits == []
    home = await Tab.admins(unstarted, "Rules")
    doctor = (await unstarted.behalf.run("doctor")).output
    for told in (" ".join(proposal.notes), doctor, await unstarted.slash(unstarted.maya, "rule list"), home.text):
        assert told.count("Check this rule") == 1
        assert "Write email:*@rival.*" in told
