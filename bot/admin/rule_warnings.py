"""Warns whoever writes a rule that may not do what they meant. Where that is uncertain, it says nothing."""

import os.path
from dataclasses import dataclass, field, replace
from functools import reduce

import sqlalchemy as sa

from bot.access.audiences import Audiences
from bot.access.policies import Policy
from bot.admin.actor import Actor
from bot.admin.connections import OWN_KINDS
from bot.errors import Mistake
from bot.runs.agents import chosen_agent
from bot.tools.catalog import Catalog
from bot.tools.tool import Tool
from bot.wording import did_you_mean, listed, some
from policy import principals
from policy.facts import Effect, Kind, Rule, ToolFacts, own_rules_count
from policy.principals import ANYONE, EVERYONE, Who
from policy.resources import NORMALISERS, PERSON, Resource, resource
from storage.connections import Transport
from storage.policies import StoredRule
from storage.transaction import Condition, Transaction

STRENGTH = {Effect.ALLOW: 0, Effect.ASK: 1, Effect.NEVER: 2}
RULES_NAMED = 3
# Each rule of a policy file is compared with all before it, while every other write waits.
COMPARED_AT_ONCE = 1000

# The kinds of resource that built-in tools name, by the first prefix of the tool that fits.
KINDS_NAMED = {
    "projects_": ("project",),
    "tasks_": ("project",),
    "docs_": ("project", "doc"),
    "automations_": ("automation",),
    "slack_find_": (),
    "slack_dm": (PERSON,),
    "slack_": ("channel",),
    "email_": ("email",),
    "web_": ("site",),
    "": ("channel",),
}
# Any argument of an app's tool can turn out to be one of these.
KINDS_IN_APPS = ("file", "site", "email")
# Next to these characters, a wider pattern can leave out a tag, a schema or folders.
SEPARATORS = {"email": "@", "table": ".", "file": "/"}


@dataclass(frozen=True)
class Warnings:
    actor: Actor
    catalog: Catalog
    rule: Rule
    doubts: list[str]
    wider: set[Who]
    """Each WHO that today includes everyone whom the rule is for."""
    narrower: set[Who]
    _connections: dict[tuple[Effect, str, str], set[str]] = field(default_factory=dict)
    """Caches the connections through which a rule could match, by its effect, action and kind."""

    def given_the_rules_in(self, tx: Transaction, *, but: int = 0) -> list[str]:
        # To someone who cannot see a project, an admin's rule on it would show that it exists.
        if (self.doubts and not self.actor.is_admin) or self._added_at_once(tx) > COMPARED_AT_ONCE:
            return self.doubts
        rule, strength = self.rule, STRENGTH[self.rule.effect]
        rows = tx.all(StoredRule, StoredRule.id != but, *_might_overlap(rule), order_by=[StoredRule.id])
        others = [row.as_rule() for row in rows]
        as_strong = (each for each in others if STRENGTH[each.effect] >= strength and each.who in self.wider)
        over = [each for each in as_strong if self._includes(each, rule)]
        if stronger := [each for each in over if STRENGTH[each.effect] > strength]:
            return [*self.doubts, f"It has no effect, since it is overridden by {self._named(stronger)}."]
        if over:
            return [*self.doubts, f"It is already covered by {self._named(over)}."]
        under = [
            each
            for each in others
            if STRENGTH[each.effect] < strength
            and each.personal == rule.personal
            and (rule.who == ANYONE or each.who in self.narrower)
            and self._includes(rule, each)
        ]
        return [*self.doubts, *([f"It overrides {self._named(under)}."] if under else [])]

    def _added_at_once(self, tx: Transaction) -> int:
        known = self.actor.policy.rules
        return tx.count(StoredRule, StoredRule.id > (known[-1].id if known else 0))

    def _includes(self, outer: Rule, inner: Rule) -> bool:
        """Whether `outer` matches every call that `inner` does, WHO aside."""
        tool = self.catalog.get(inner.action)
        if outer.exact or not (outer.action in ("any", inner.action) or (tool and outer.concerns(tool.facts))):
            return False
        if outer.pattern.kind != "connection" or inner.pattern.kind == "connection":
            return outer.pattern.includes(inner.pattern)
        # A never rule on a resource also keeps it out of the conversation. One on its connection does not.
        if inner.effect is Effect.NEVER:
            return False
        key = inner.effect, inner.action, inner.pattern.kind
        if key not in self._connections:
            self._connections[key] = {each.connection for each in _tools_of(self.actor.policy, self.catalog, inner)}
        names = self._connections[key]
        return bool(names) and all(outer.pattern.matches(Resource("connection", name)) for name in names)

    def _named(self, rules: list[Rule]) -> str:
        def name(rule: Rule) -> str:
            if not rule.personal and not self.actor.is_admin:
                return "an admin's rule"
            # A channel's or a colleague's pattern is a bare id, which would tell the reader nothing.
            return (
                f"rule {rule.id}"
                if rule.pattern.kind == "channel" or rule.pattern.user_id
                else f"rule {rule.id} ({rule})"
            )

        return some(dict.fromkeys(map(name, rules)), at_most=RULES_NAMED)


async def warnings_about(actor: Actor, catalog: Catalog, rule: Rule) -> Warnings:
    tools = _tools_of(actor.policy, catalog, rule)
    doubt = await _unknown_name(actor, rule) or _matches_nothing(catalog, rule, tools) or _allows_nothing(rule, tools)
    # These would tell anyone else of the server's databases and folders.
    if actor.is_admin and not doubt:
        doubt = _unknown_database(actor.policy, rule.pattern) or _behind_a_link(actor, rule)
    doubts = [each for each in (doubt, _does_not_count(actor, rule)) if each]
    return Warnings(actor, catalog, rule, doubts, await _wider(actor, rule.who), await _narrower(actor, rule.who))


def refuse_mismatch(policy: Policy, catalog: Catalog, rule: Rule) -> None:
    """Raises `Mistake` for a rule on one tool, if no call of that tool could ever name the resource."""
    if rule.action not in catalog:
        return
    tool, kind = catalog[rule.action], rule.pattern.kind
    could_be_mapped = tool.in_app and kind not in OWN_KINDS
    if could_be_mapped or _could_name(policy, tool, rule.pattern):
        return
    why = f"is not a tool of {rule.pattern.value}" if kind == "connection" else f"never names any {kind}"
    named = (f"{each}:…" for each in (*NORMALISERS, PERSON) if _could_name(policy, tool, Resource(each, "")))
    choices = listed([*named, f"connection:{tool.facts.connection}"], "or")
    raise Mistake(f"It matches nothing, since {tool.name} {why}. A rule on that tool takes {choices}")


def _tools_of(policy: Policy, catalog: Catalog, rule: Rule) -> list[ToolFacts]:
    return [
        each.facts for each in catalog.values() if rule.concerns(each.facts) and _could_name(policy, each, rule.pattern)
    ]


def _could_name(policy: Policy, tool: Tool, pattern: Resource) -> bool:
    kind, connection = pattern.kind, policy.connections[tool.facts.connection]
    if kind == "connection":
        return pattern.matches(Resource(kind, connection.name))
    if connection.transport is Transport.DATABASE:
        return kind == "table"
    if connection.is_app:
        return kind in KINDS_IN_APPS or kind in connection.mappings.values()
    return next(kind in kinds for start, kinds in KINDS_NAMED.items() if tool.name.startswith(start))


async def _unknown_name(actor: Actor, rule: Rule) -> str | None:
    """A rule with a typing error protects nothing, and nobody would notice."""
    kind, name = rule.pattern.kind, rule.pattern.value.partition("/")[0]
    if "*" in name or kind not in ("connection", "automation", "project", "doc"):
        return None
    if kind == "connection":
        known = list(actor.policy.connections)
    elif kind == "automation":
        known = [each.name for each in actor.automations]
    else:
        seen = await actor.access.readable_projects() if actor.access else actor.policy.projects.values()
        kind, known = "project", [project.name for project in seen]
    if name in known:
        return None
    return f"You can see no {kind} called {name}, so check the spelling.{did_you_mean(name, known)}"


def _unknown_database(policy: Policy, pattern: Resource) -> str | None:
    if pattern.kind != "table":
        return None
    databases = {name: each for name, each in policy.connections.items() if each.transport is Transport.DATABASE}
    first, *rest = pattern.plain.value.split(".")
    if not rest and first in databases:
        return f"That is a table called {first}. For the whole database, write table:{first}.*"
    if not rest or "*" in first or first in databases:
        return None
    hint = did_you_mean(first, databases)
    could_be_a_schema = len(rest) == 1 and (first == "main" or not all(each.is_sqlite for each in databases.values()))
    if could_be_a_schema and not hint:
        return None
    return f"There is no database called {first}, so check the spelling.{hint}"


def _behind_a_link(actor: Actor, rule: Rule) -> str | None:
    twin = by_real_path(actor, rule)
    return f"That path goes through a link. The same files are file:{twin.pattern.value}" if twin else None


def by_real_path(actor: Actor, rule: Rule) -> Rule | None:
    """The same restriction on where its path really leads, if a program could reach the files that way too."""
    if rule.pattern.kind != "file" or rule.effect is Effect.ALLOW or not rule.pattern.value.startswith("/"):
        return None
    # To anyone but an admin, it would tell of the server's folders.
    if not actor.is_admin or all(each.transport is not Transport.PROGRAM for each in actor.policy.connections.values()):
        return None
    real = resource("file", os.path.realpath(rule.pattern.value))
    return None if real == rule.pattern else replace(rule, pattern=real)


def _matches_nothing(catalog: Catalog, rule: Rule, tools: list[ToolFacts]) -> str | None:
    kind, name = rule.pattern.kind, rule.pattern.value
    if tools:
        return None
    if rule.action in catalog:
        return f"It matches nothing for now, since no argument of {rule.action} is mapped to {kind}."
    tool = {"read": "tool that reads", "write": "tool that changes anything", "any": "tool"}[rule.action]
    if kind != "connection":
        return f"It matches nothing for now, since no {tool} names any {kind}."
    # An app lists its tools only once someone has connected an account.
    is_unlisted = "*" not in name and name not in catalog.by_connection
    return None if is_unlisted else f"It matches nothing for now, since {name} has no {tool}."


def _allows_nothing(rule: Rule, tools: list[ToolFacts]) -> str | None:
    if rule.effect is not Effect.ALLOW or not tools:
        return None
    if all(tool.kind is Kind.BINDING for tool in tools):
        return "I never pay or accept legal terms, whatever a rule allows."
    if rule.pattern.kind == "email" and any(tool.sends_email for tool in tools):
        return "Sending email will still ask every time."
    if all(tool.always_asks or tool.kind is Kind.BINDING for tool in tools):
        return f"{some([tool.name for tool in tools if tool.always_asks], at_most=5)} will still ask every time."
    return None


def _does_not_count(actor: Actor, rule: Rule) -> str | None:
    if not rule.personal or rule.effect is not Effect.ALLOW:
        return None
    agent = actor.policy.agent(chosen_agent(actor.require_person(), None))
    if own_rules_count(agent.mode, agent.named_approvers):
        return None
    return f"It doesn't count with the agent {agent.name}, for which an admin requires approvals."


async def _wider(actor: Actor, who: Who) -> set[Who]:
    kind, person_id = principals.split(who)
    if kind != "user":
        return {who, ANYONE}
    audiences, person = Audiences(actor.directory), await actor.directory.people.get(person_id)
    groups = [each for each in actor.policy.named_groups if person_id in (await audiences.members(each) or ())]
    return {who, ANYONE, *groups, *([EVERYONE] if person and person.is_member else [])}


async def _narrower(actor: Actor, who: Who) -> set[Who]:
    is_listed = principals.split(who)[0] in ("group", "channel")
    members = await Audiences(actor.directory).members(who) if is_listed else None
    return {who, *map(principals.user, members or ())}


def _might_overlap(rule: Rule) -> list[Condition]:
    """A rough filter, so that few of many thousand rules are loaded. It leaves out other people's own rules."""
    is_theirs = ~StoredRule.personal | (StoredRule.who == rule.who) if rule.personal else ~StoredRule.personal
    if rule.pattern.kind == "connection":
        return [is_theirs]
    kinds = ("project", "doc") if rule.pattern.kind in ("project", "doc") else (rule.pattern.kind,)
    value, stored = sa.literal(rule.pattern.value, sa.Text), StoredRule.value.expression
    gaps = f"*{SEPARATORS.get(rule.pattern.kind, '')}"
    alike = _holds_the_pieces(stored, value, gaps) | _holds_the_pieces(value, stored, gaps)
    return [is_theirs, (StoredRule.kind == "connection") | (StoredRule.kind.in_(kinds) & alike)]


def _holds_the_pieces(inner: sa.ColumnElement[str], outer: sa.ColumnElement[str], gaps: str) -> sa.ColumnElement[bool]:
    """One pattern includes another only if its text between the gaps is in the other, in order."""
    pieces = reduce(lambda text, gap: sa.func.replace(text, gap, "%", type_=sa.Text), gaps, outer)
    # No `*` is left in the pieces, so as the escape character it switches escaping off.
    return inner.contains(pieces, escape="*")
