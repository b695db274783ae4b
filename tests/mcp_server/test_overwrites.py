from tests.automations.scenes import program, start, step, turn_on
from tests.product.test_overwrites import saves, versions


async def test_an_outside_tool_an_automation_and_a_typed_command_are_held_to_it(office, wire):
    key, plan = await wire.key(office.priya), {"project": "general", "title": "Plan"}
    await turn_on(office, office.priya, program(step("docs_write", **plan, content="Nightly")))
    for _ in range(2):
        assert not (await start(office, office.priya)).cards
    await wire.call(key, "docs_read", **plan)
    await saves(office, office.ravi, "Ravi's notes")

    assert "changed since you read it" in (await wire.call(key, "docs_write", **plan, content="Tool")).text
    assert "- Ravi's notes" in (await start(office, office.priya)).cards[0].plain
    typed = await office.dm(office.priya, "docs_write project=general title=Plan content=Typed")
    assert "- Ravi's notes" in typed.cards.only.plain

    await wire.call(key, "docs_read", **plan)
    await wire.call(key, "docs_write", **plan, content="Tool")
    assert versions(office) == ["Nightly", "Nightly", "Ravi's notes", "Tool"]
