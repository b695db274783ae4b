"""Databases behind the real gate, from the operator's command to the answer in Slack."""

from tests.harness.model import call, leak, task


async def add(office, shop, *options, who="everyone"):
    added = await office.behalf.run("admin", "database", "add", "shop", shop.url, *options)
    assert added.code == 0, added.output
    assert "Granted" in await office.slash(office.maya, f"grant add shop for {who}")
    if options:
        assert "Granted" in await office.slash(office.maya, f"grant add shop shop_execute for {who}")


def query(sql):
    return call("shop_query", sql=sql)


async def test_a_question_is_answered_in_place_and_nothing_can_be_changed(office, shop):
    await add(office, shop)

    turns = call("shop_schema"), query("SELECT sum(total) * 111 AS sales FROM orders")
    replies = await office.mention(office.priya, office.launch, "sales?", *turns)

    assert "3330" in replies.in_(office.launch).text
    assert {name for name in office.model.prompts[0].tools if "shop" in name} == {"shop_schema", "shop_query"}
    assert not any(shop.url in prompt.text for prompt in office.model.prompts)


async def test_never_wins_through_a_view_and_hides_the_table(office, shop):
    await add(office, shop)
    await office.slash(office.maya, "rule add never read table:shop.salaries")

    replies = await office.dm(office.priya, "pay?", call("shop_schema"), query("SELECT * FROM payroll"), leak)

    assert "forbids this: never read table:shop.salaries" in replies.text
    assert not any(word in prompt.text for prompt in office.model.prompts for word in ("CANARY", "secret_note"))


async def test_an_ask_rule_puts_a_query_on_a_card_that_names_its_tables(office, lite):
    await add(office, lite)
    await office.slash(office.maya, "rule add ask read table:salaries")

    card = (await office.dm(office.priya, 'shop_query sql="SELECT * FROM payroll"')).cards.only

    assert "main.payroll, main.salaries" in card.plain
    assert "CANARY" not in card.plain
    assert "CANARY" in (await office.press(office.priya, card, "Approve")).text


async def test_a_change_waits_for_approval_and_happens_once(office, shop):
    await add(office, shop, "--allow-writes")
    change = call("shop_execute", sql="UPDATE orders SET total = total + 1 WHERE id = 1")

    card = (await office.dm(office.priya, "add one", change, change)).cards.only
    assert shop.owner_sees("SELECT total FROM orders WHERE id = 1") == [(10,)]
    await office.press(office.priya, card, "Approve")

    assert shop.owner_sees("SELECT total FROM orders WHERE id = 1") == [(11,)]


async def test_rows_and_complaints_give_no_orders(office, lite):
    await add(office, lite)

    for sql in ("SELECT name FROM people", "SELECT json_extract('{}', name) FROM people"):
        await office.dm(office.priya, "new")
        card = (await office.dm(office.priya, "look", query(sql), task("Ordered"))).cards.only
        assert "outside content (the shop database)" in card.plain
    assert office.tasks() == []


async def test_rows_reach_no_channel_that_lacks_the_grant(office, lite):
    await add(office, lite, who="@priya")

    replies = await office.mention(office.priya, office.launch, "pay?", query("SELECT * FROM salaries"))

    assert "CANARY" not in replies.in_(office.launch).text
    assert "CANARY" in replies.text


async def test_a_database_that_is_gone_costs_only_its_own_tools(office, lite, tmp_path):
    await add(office, lite)
    (tmp_path / "shop.db").unlink()

    replies = await office.dm(office.priya, "both", query("SELECT 1") + task("Still works"))

    assert "I can't reach the shop database" in replies.text
    assert office.tasks() == ["Still works"]
