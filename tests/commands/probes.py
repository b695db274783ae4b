"""What a person can really do, found by having them try it."""

from tests.harness.office import email

EMAIL = email(to="bo@rival.example")


async def level(office, person, project):
    """`edit`, `read` or `None`."""
    if "Created" in (await office.dm(person, f"tasks_create project={project} title=Probe")).text:
        return "edit"
    listed = (await office.dm(person, f"tasks_list project={project}")).text
    return "read" if "Probe" in listed or "No tasks match" in listed else None


async def outcome(office, person, typed):
    """`asks`, `runs` or `refused`. A card is denied, so that nothing is left waiting."""
    replies = await office.dm(person, typed)
    if replies.cards:
        await office.press(person, replies.cards.only, "Deny")
        return "asks"
    ((state,),) = office.query("SELECT state FROM calls ORDER BY id DESC LIMIT 1")
    return "runs" if state == "done" else state
