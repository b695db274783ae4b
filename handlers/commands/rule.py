from bot.admin import rules
from bot.admin.mistakes import Mistake, as_seen, quoted
from bot.slack import blocks
from handlers.commands.command import Invocation, Reply, command
from policy.facts import Effect
from policy.resources import fold

LONG_LIST = 50


@command("rule add never|ask|allow read|write|any|TOOL RESOURCE [for WHO]", for_admins=True)
async def add(call: Invocation) -> Reply:
    """Protect a thing, such as project:hr or email:*@rival.example."""
    return await _add(call, personal=False)


@command("rule remove NUMBER", for_admins=True)
async def remove(call: Invocation) -> Reply:
    """Remove a rule."""
    return await _remove(call, personal=False)


@command("rule list [TEXT]", for_admins=True)
async def list_rules(call: Invocation) -> Reply:
    """The admins' rules, with their numbers."""
    return await _list(call, personal=False)


@command("my rule add never|ask|allow read|write|any|TOOL RESOURCE")
async def add_mine(call: Invocation) -> Reply:
    """A rule for yourself. It can't loosen an admin's."""
    return await _add(call, personal=True)


@command("my rule remove NUMBER")
async def remove_mine(call: Invocation) -> Reply:
    """Remove a rule of yours."""
    return await _remove(call, personal=True)


@command("my rule list [TEXT]")
async def list_mine(call: Invocation) -> Reply:
    """Your own rules, with their numbers."""
    return await _list(call, personal=True)


async def _add(call: Invocation, *, personal: bool) -> Reply:
    return await call.commit(await rules.add(call.actor, call.core.catalog, await _draft(call, personal)))


async def _remove(call: Invocation, *, personal: bool) -> Reply:
    """By its number, or by the words that added it."""
    if len(call.words.left) > 1:
        number = await rules.number_of(call.actor, call.core.catalog, await _draft(call, personal))
    else:
        typed = call.words.take("NUMBER").strip("#.")
        if not typed.isdecimal() or len(typed) > 15:
            raise Mistake("Give the rule's number, which the list shows.")
        number = int(typed)
    return await call.commit(await rules.remove(call.actor, number, personal=personal))


async def _list(call: Invocation, *, personal: bool) -> Reply:
    wanted = " ".join(call.words.left)
    shown = rules.visible(call.actor, personal=personal)
    lines = [f"{rule.id}. {await rules.described(call.core.directory, rule)}" for rule in shown]
    lines = [line for line in lines if fold(as_seen(wanted)) in fold(line)]
    if len(lines) > LONG_LIST:
        lines.insert(0, f"{len(lines):,} rules. Add a word after list to see only those that hold it.")
    return blocks.paragraph(
        "\n".join(lines) or (f"No rule holds {quoted(wanted)}." if wanted else "There are no rules.")
    )


async def _draft(call: Invocation, personal: bool) -> rules.Draft:
    if personal and call.words.after_for():
        raise Mistake("Your own rule is always for you. If “for” is part of a title, put the resource in quotes.")
    who = await call.for_who()
    effect = Effect(call.words.choose(list(Effect)))
    action = call.words.take("read, write, any or a tool").lower()
    return rules.Draft(effect, action, call.words.rest("RESOURCE"), who, personal)
