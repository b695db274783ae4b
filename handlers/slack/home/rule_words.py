"""A rule as a phrase to read, where the slash command has words to type."""

from bot.admin import rules
from bot.slack.directory import Directory
from policy.facts import Effect, Rule

EFFECTS = {Effect.NEVER: "Never", Effect.ASK: "Ask first", Effect.ALLOW: "Allow"}
ACTIONS = {"any": "anything on", "read": "reading", "write": "changing"}


async def phrase(directory: Directory, rule: Rule) -> str:
    what = (await rules.described(directory, rule)).removeprefix(f"{rule.effect} {rule.action} ")
    action = ACTIONS.get(rule.action, f"{rule.action} on")
    return f"{EFFECTS[rule.effect]}: {action} {what.removesuffix(' for you') if rule.personal else what}"
