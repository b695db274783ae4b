"""Set-ups that several promises share."""

from tests.harness.model import call

READ_BUDGET = call("docs_read", project="board", title="Budget")
"""Of the `secretive` office."""


async def approve_a_deletion_and_hold_its_decision(office):
    """The gate has read the policy, and waits for Slack to list a channel."""
    await office.project(office.maya, "board", "#leadership edit")
    await office.dm(office.priya, "tasks_create project=board title=Keep")
    card = (await office.dm(office.priya, "tasks_delete task=board-1")).only
    held = office.slack.hold("conversations.members")
    await office.slack.click(office.priya, card, "Approve")
    await office.slack.until(lambda: held.calls)
    return card, held
