"""A rule, and what it would change, in sentences. The slash commands show the words that would be typed."""

from bot.insight.replay import FINDS_LESS, REVIEW, ChangedDecision
from bot.slack.directory import Directory
from bot.slack.names import handle_of, name_of
from policy.decision import Verdict
from policy.facts import Effect, Rule
from policy.principals import ANYONE, EVERYONE
from policy.resources import PERSON, TREE, Resource

SENTENCES = {
    Effect.NEVER: "I will never {do} for {whom}.",
    Effect.ASK: "I need approval to {do} for {whom}.",
    Effect.ALLOW: "I may {do} for {whom} without asking.",
}
VERBS = {"any": "do anything with", "read": "read", "write": "change"}
# Nobody would say that an address or a colleague is changed.
VERBS_BY_KIND = {
    ("write", "email"): "write to",
    ("write", PERSON): "write to",
    ("write", "channel"): "post or change anything in",
    ("write", "connection"): "change anything through",
    ("read", "connection"): "read anything through",
    ("any", "channel"): "do anything in",
}
NOUNS = {"doc": "document", "email": "email address"}
OUTCOMES: dict[str, str] = {
    Verdict.RUN: "run without asking",
    Verdict.ASK: "asked for approval",
    Verdict.REFUSE: "been refused",
    REVIEW: "gone to the reviewer",
    FINDS_LESS: "found less",
}
PAST: dict[str, str] = {Verdict.RUN: "ran", Verdict.ASK: "asked for approval", Verdict.REFUSE: "was refused"}


async def sentence(directory: Directory, rule: Rule) -> str:
    verb = VERBS_BY_KIND.get((rule.action, rule.pattern.kind)) or VERBS.get(rule.action, f"use {rule.action} on")
    whom = "you" if rule.personal else await name_of(directory, rule.who)
    if not rule.personal:
        whom = {ANYONE: "anyone", EVERYONE: "any full member"}.get(rule.who, whom)
    return SENTENCES[rule.effect].format(do=f"{verb} {await _thing(directory, rule.pattern, rule.exact)}", whom=whom)


def difference(change: ChangedDecision) -> str:
    return f"{change.tool} {PAST[change.before]}, and would have {OUTCOMES[change.after]}"


async def _thing(directory: Directory, pattern: Resource, is_exact: bool) -> str:
    kind, value, noun = pattern.kind, pattern.value, NOUNS.get(pattern.kind, pattern.kind)
    if is_exact and kind != "channel" and not pattern.user_id:
        return f"exactly the {noun} {value}"
    if value == "*":
        return f"any {noun}"
    if kind == "channel":
        return await directory.label_of(value)
    if pattern.user_id:
        return await handle_of(directory, pattern.user_id)
    if kind == "email" and value.startswith("*@") and "*" not in value[1:]:
        return f"any address at {value[2:]}"
    if pattern.is_whole_folder and "*" not in (folder := value.removesuffix(TREE)):
        return f"any file in {folder or '/'}"
    return f"any {noun} that matches {value}" if "*" in value else f"the {noun} {value}"
