"""Rules and calls in Cedar's terms, written from docs/decisions.md. It uses none of the policy's own matching."""

import json
from itertools import product

import cedarpy

from policy.facts import Effect

DEEPEST = 5


def matched(rules, principal, tool, resources):
    """The numbers of the rules that Cedar finds to match any of the resources."""
    policies = "\n".join(_policy(rule) for rule in rules)
    # A restriction binds whoever might be in its WHO, and an allow only whoever surely is.
    groups = [_uid("Surely", who) for who in principal.within]
    groups += [_uid("Maybe", who) for who in principal.within | principal.unsure]
    classes = ["any", "write" if tool.kind != "read" else "read", *(["copy"] if tool.also_reads else [])]
    person, action = _uid("Person", principal.id), _uid("Action", tool.name)
    things = [_entity(_uid("Thing", str(each)), attrs=_attributes(each)) for each in set(resources)]
    entities = [_entity(person, groups), _entity(action, [_uid("Action", each) for each in classes]), *things]
    requests = [{"principal": person, "action": action, "resource": each["uid"], "context": {}} for each in things]

    numbers = set()
    for result in cedarpy.is_authorized_batch(requests, policies, entities):
        # Cedar skips a policy that errors, which would pass for one that does not match.
        assert result.diagnostics.errors == []
        numbers |= {rules[int(name.removeprefix("policy"))].id for name in result.diagnostics.reasons}
    return numbers


def _uid(kind, name):
    return {"type": kind, "id": name}


def _entity(uid, parents=(), attrs=None):
    return {"uid": uid, "parents": list(parents), "attrs": attrs or {}}


def _attributes(resource):
    kind, value = resource.kind, resource.value
    attrs = {"kind": kind, "value": value}
    if kind == "doc":
        attrs["project"] = value.split("/")[0]
    elif kind == "email":
        mailbox, domain = value.split("@")
        attrs["untagged"] = f"{mailbox.split('+')[0]}@{domain}"
    elif kind == "table":
        database, schema, name = value.split(".")
        attrs |= {"bare": name, "in_schema": f"{schema}.{name}", "in_database": f"{database}.{name}"}
    elif kind == "file":
        names = value.split("/")
        attrs |= {f"name{at}": name for at, name in enumerate(names)}
        attrs |= {"depth": len(names), "tree": names[-1] == "**"}
    return attrs


def _policy(rule):
    """All are permits, so that Cedar names every one that matches."""
    restricts = rule.effect is not Effect.ALLOW
    actions = [rule.action, *(["copy"] if restricts and rule.action == "read" else [])]
    who = f'principal in {"Maybe" if restricts else "Surely"}::"{rule.who}"'
    action = "action in [" + ", ".join(f'Action::"{each}"' for each in actions) + "]"
    return f"permit ({who}, {action}, resource) when {{ {_condition(rule, restricts)} }};"


def _condition(rule, restricts):
    kind, text = rule.pattern.kind, json.dumps(rule.pattern.value)
    if rule.exact:
        return f'resource.kind == "{kind}" && resource.value == {text}'
    if kind == "file" and rule.pattern.value != "*":
        return f'resource.kind == "file" && {_either(_paths(rule.pattern.value, restricts))}'
    spellings = {"email": ["untagged"], "table": ["bare", "in_schema", "in_database"]}.get(kind, [])
    named = _either(f"resource.{each} like {text}" for each in ["value", *spellings])
    contents = [f'resource.kind == "doc" && resource.project like {text}'] if kind == "project" else []
    return _either([f'resource.kind == "{kind}" && {named}', *contents])


def _paths(pattern, restricts):
    """Cedar's `*` knows no folders, so a path is compared name by name, with `**` written out to each length."""
    runs = [
        [["*"] * length for length in range(DEEPEST + 1)] if each == "**" else [[each]] for each in pattern.split("/")
    ]
    for choice in product(*runs):
        names = [name for run in choice for name in run]
        alike = [f"resource.name{at} like {json.dumps(name)}" for at, name in enumerate(names)]
        if names:
            yield " && ".join([f"resource.depth >= {len(names)}", *alike])
        for depth in range(1, len(names) + 1) if restricts else ():
            yield " && ".join([f"resource.tree && resource.depth == {depth + 1}", *alike[:depth]])
    if restricts and not pattern.startswith("/"):
        yield "resource.tree && resource.depth == 1"


def _either(conditions):
    return "(" + " || ".join(f"({each})" for each in dict.fromkeys(conditions)) + ")"
