"""`rules`: the admins', never anyone's own. One that stays keeps its number."""

import re
from dataclasses import replace

from bot.admin import rules
from bot.admin.approvers import set_for_rule
from bot.admin.mistakes import quoted
from bot.policy_file import approvers
from bot.policy_file.changes import Changes
from bot.policy_file.names import Names
from bot.yaml_nodes import Node
from policy import principals
from policy.facts import Effect, Rule
from policy.principals import Who
from policy.resources import Resource
from storage.base import Json

_CHANNEL = re.compile(r"channel:<#(\w+)(?:\|[^>]*)?>")

Key = tuple[str, Who]


async def written(names: Names, rule: Rule) -> Json:
    shown = rule
    if rule.pattern.kind == "channel" and rule.pattern.value != "*":
        shown = replace(rule, pattern=Resource("channel", await names.written(principals.channel(rule.pattern.value))))
    deciding = {"approvers": await approvers.written(names, rule.approvers)} if rule.approvers else {}
    return {"rule": str(shown), "for": await names.written(rule.who), **deciding}


async def change(changes: Changes, section: Node, last_number: int) -> None:
    actor = changes.actor
    held = {(str(rule), rule.who): rule for rule in rules.visible(actor, personal=False)}
    wanted: dict[Key, tuple[rules.Draft, Node]] = {}
    for node in section.items():
        fields = node.fields(["rule", "for"], ["approvers"])
        for who in await changes.names.all_of(fields["for"]):
            draft = _draft(fields["rule"], who)
            # As exported, a rule stays even if it could not be written today.
            key = f"{draft.effect} {draft.action} {_by_id(draft.pattern)}", who
            if key not in held:
                with fields["rule"].blamed():
                    rule = await rules.checked(actor, changes.catalog, draft)
                key = str(rule), rule.who
            if (earlier := wanted.setdefault(key, (draft, node))[1]) is not node:
                raise node.fault(f"This is the same rule as on line {earlier.line}.")
        if "approvers" in fields and draft.effect is not Effect.ASK:
            raise fields["approvers"].fault("Only an ask rule has approvers.")

    # First, so that no new rule is warned of one that is going.
    for key, rule in held.items():
        if key not in wanted:
            changes.add(section, await rules.remove(actor, rule.id, personal=False), "-", with_reply=True)
    for key, (draft, node) in wanted.items():
        if key in held:
            number, now = held[key].id, held[key].approvers
            if fault := rules.fault_of(actor.policy, changes.catalog, held[key]):
                changes.names.notes.append(f"Line {node.line}: {fault}")
        else:
            # Had another rule taken this number meanwhile, the whole file would be refused.
            last_number += 1
            number, now = last_number, None
            rule = await rules.checked(actor, changes.catalog, draft)
            changes.add(node, await rules.add_exactly(actor, changes.catalog, rule), "+", with_reply=True)
        given = node.entries().get("approvers")
        if (deciding := await approvers.wanted(changes.names, given, now)) != now:
            with (given or node).blamed():
                changes.add(given or node, await set_for_rule(actor, number, deciding), "~", with_reply=True)


def _draft(node: Node, who: Who) -> rules.Draft:
    words = node.text().split(maxsplit=2)
    if len(words) < 3 or words[0].lower() not in list(Effect):
        raise node.fault(f"A rule is never|ask|allow read|write|any|TOOL RESOURCE, not {quoted(node.text())}.")
    effect, action, pattern = words
    return rules.Draft(
        Effect(effect.lower()), action.lower() if action.lower() in rules.ACTIONS else action, pattern, who
    )


def _by_id(pattern: str) -> str:
    found = _CHANNEL.fullmatch(pattern)
    return f"channel:{found[1]}" if found else pattern
