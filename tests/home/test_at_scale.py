"""The sandbox refuses a view that is over any of Slack's limits, so it is enough to reach every item."""

import json
import re
from dataclasses import replace

import pytest

from storage.approvals import Card
from storage.base import new_id
from storage.policies import Agent, StoredRule, next_version
from tests.harness.office import email
from tests.home.tab import Tab

WIDE = "𝕨"  # Four bytes.


def numbers(pattern, lines):
    return {int(number) for line in lines for number in re.findall(pattern, line)}


@pytest.mark.slow
async def test_500_tools_1000_rules_and_120_agents_with_long_names(office, open_app):
    agent, app = "a" * 40, "c" * 24
    open_app.tools.clear()
    open_app.page_size = 500

    def offer(number, **more):
        """Those that come first by name fill a sheet with the longest descriptions."""
        description = WIDE * 3000 if number < 60 else "Short."
        usual = {"description": description, "read_only": number % 2 == 0, "destructive": False}
        open_app.offer(f"t{number:03}_{'x' * 80}", **usual | more)

    for number in range(500):
        offer(number)
    assert (await office.behalf.run("admin", "connection", "add", app, open_app.url)).code == 0

    def fill(tx):
        next_version(tx)
        tx.insert(Agent(name=agent, instructions=WIDE * 3000, skills={f"{n:s>40}": WIDE * 3000 for n in range(30)}))
        for number in range(120):
            tx.insert(Agent(name=f"{number:z>40}"))
        for number in range(1, 1001):
            rule = {"effect": "ask", "action": "any", "kind": "doc", "who": "anyone", "personal": False}
            tx.insert(StoredRule(id=number, value=f"p{number}x/{WIDE * 480}", **rule))

    await office.db.write(fill)
    home = await Tab.admins(office, "Rules")
    assert numbers(r"^Rule (\d+)", await home.all_sheets()) == set(range(1, 1001))
    await home.filter("P777x/")
    assert numbers(r"^Rule (\d+)", home.text.splitlines()) == {777}

    await home.to_admin("Agents")
    await home.press("Manage", near=agent)
    assert home.text.count("• s") == 30
    await home.fill_in("Edit", {"Mode": "Ask"}, near="Instructions, model and mode")
    await home.press("Open", near="Grants")
    await home.open("Add a grant")
    assert len(office.slack.menu(office.maya, home.modal, near="Agent").options) == 122
    await home.save({"Connection": app, "Or for a person or a channel": office.launch, "Start with": "Every tool"})
    await home.choose("Ask", near="Writes")
    assert numbers(rf"^{app}_t(\d+)_", await home.all_sheets()) == set(range(500))
    await home.press("‹ Grants")
    assert "250 of 250 reads · 250 of 250 writes · 250 ask" in home.text

    for number in range(30):
        offer(number, description="𝕧" * 3000, properties={WIDE * 200: "string"})
    await home.to_admin("Connections")
    await home.press("Manage", near=app)
    await home.press("Refresh")
    assert "Accept all 30" in home.view.buttons
    await home.filter("t029_")
    assert home.view.buttons.count("Accept") == 1


@pytest.mark.slow
async def test_200_waiting_approvals(mailing):
    office = mailing
    await office.dm(office.priya, email(to="n0@press.example"))

    def copy_the_card(tx):
        [card] = tx.all(Card)
        for number in range(1, 200):
            tx.insert(replace(card, id=new_id(), summary=f"Mail to n{number}@{WIDE * 3000}", approvers=WIDE * 3000))

    await office.db.write(copy_the_card)

    home = await Tab.opened(office, office.priya)
    await home.press("See all 200")
    assert numbers(r"to n(\d+)@", await home.all_sheets()) == set(range(200))

    admin = await Tab.admins(office, "Approvals")
    assert sum(line.startswith("email_send for") for line in await admin.all_sheets()) == 200
    await admin.filter("n17@")
    assert "Nothing matches" in admin.text


@pytest.mark.slow
async def test_an_automations_form_with_400_tools_and_one_of_80_fields(office, open_app):
    open_app.tools.clear()
    open_app.page_size = 500
    described = {f"f{number}": {"type": "string", "description": "Long. " * 20} for number in range(77)}
    typed = {"count": "integer", "urgent": "boolean", "tags": {"type": "array", "items": {"type": "string"}}}
    open_app.offer("a_search", properties=described | typed, required=list(typed), read_only=True)
    for number in range(400):
        open_app.offer(f"t{number:03}_{'x' * 80}", read_only=True)
    assert "Added" in await office.slash(office.maya, f"connection add app {open_app.url}")
    assert "Granted" in await office.slash(office.maya, "grant add app for everyone")

    home = await Tab.opened(office, office.priya)
    await home.open("New automation")
    await home.reshape({"Add a step": "app_a_search"})
    entered = {"Step 1: count": "3", "Step 1: urgent": "True", "Step 1: tags": "a, b"}
    await home.save({"Name": "job", **entered})
    await home.fill_in("Edit", {"Step 1: f0": "4"})

    [(stored,)] = office.query("SELECT program FROM automations")
    assert json.loads(stored)["steps"][0]["input"] == {"count": 3, "urgent": True, "tags": ["a", "b"], "f0": "4"}
