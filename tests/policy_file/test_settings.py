"""Whatever is declared as a setting can be set and read by command, in App Home and in YAML."""

import yaml

from bot.admin.agent_settings import DRAFT, MODEL, SETTINGS, Choice
from bot.admin.limits import LIMITS
from storage.policies import Agent
from tests.home.tab import Tab

EVERY = [*SETTINGS, *LIMITS]


def two_samples(setting):
    """As they are typed. The first is not what a new agent has, and the second is not the first."""
    if isinstance(setting, Choice):
        usual = setting.shown(setting.value_of(Agent(name="")))
        return next(word for word in setting.options if word != usual), usual
    if setting in LIMITS:
        return ("$1.50", "$2.50") if setting.dollars_for else ("7", "8")
    return ("scripted", "") if setting is MODEL else (f"First {setting.name}", f"Second {setting.name}")


async def test_every_setting_goes_through_the_command_the_form_and_the_file(operator, unstarted):
    async def stored():
        agent = (await operator.actor()).policy.agents["support"]
        return {each.name: each.shown(each.value_of(agent)) for each in EVERY}

    first, second = ({each.name: two_samples(each)[at] for each in EVERY} for at in (0, 1))
    await operator.admin("agent create support", "price set scripted 1 1")
    for each in EVERY:
        await operator.admin(
            f"{'limit' if each in LIMITS else 'agent'} set {each.name} {first[each.name]} --agent support"
        )
    assert await stored() == first
    exported = await operator.export()
    written = yaml.safe_load(exported)["agents"]["support"]
    assert {each.name: each.shown((written | written["limits"])[each.name]) for each in EVERY} == first

    await unstarted.start()
    home = await Tab.admins(unstarted, "Agents")
    await home.press("Manage", near="support")
    await home.press("Release")
    for row, settings in (("Instructions, model and mode", SETTINGS), ("Limits", LIMITS)):
        in_form = [each for each in settings if each is not DRAFT]
        await home.open("Edit", near=row)
        for each in in_form:
            assert isinstance(each, Choice) or first[each.name] in str(home.modal.blocks)
        typed = {each.label: second[each.name] or None for each in in_form}
        await home.save(
            typed | {each.label: typed[each.label].capitalize() for each in in_form if isinstance(each, Choice)}
        )
    assert await stored() == second

    await operator.apply(exported)
    assert await stored() == first
