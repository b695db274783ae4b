"""Finds a task's assignee, and tells them of the task if they may read it."""

from dataclasses import dataclass, replace

from bot.access.policies import SharedProject
from bot.slack import blocks
from bot.slack.identity import Person
from bot.slack.names import one_person
from bot.slack.outbox import Address
from bot.tools.dates import written
from bot.tools.people import visible_people
from bot.tools.projects import project_source
from bot.tools.tool import Caller, Result
from storage.tasks import Task
from storage.transaction import Transaction

NONE = "none"


@dataclass(frozen=True)
class Assignment:
    caller: Caller
    person: Person | None = None
    can_read: bool = False

    @property
    def user_id(self) -> str | None:
        return self.person.id if self.person else None

    @property
    def shown(self) -> dict[str, str]:
        return {"assignee": str(self.person)} if self.person else {}

    def announce(self, tx: Transaction, task: Task, result: Result) -> Result:
        """Tell the assignee, or add a warning for the asker to the result."""
        asker = self.caller.access.person
        if self.person is None or self.person.id == asker.id:
            return result
        if not self.can_read:
            warning = (
                f"{self.person.name} has no access to {task.project}, so can't see {task.name} and wasn't told. "
                f"Its owner can run /behalf project share {task.project} @{self.person.handle} read"
            )
            # The warning says who can read the project, which a channel may not be allowed to know.
            about = [] if self.caller.is_private else [project_source(task.project)]
            return replace(result, warning=warning, sources=result.sources.union(about))
        due = f", due {written(task.due)}" if task.due else ""
        content = blocks.paragraph(f"{asker.name} assigned you ", blocks.bold(task.name), f": {task.title}{due}")
        sources = frozenset([project_source(task.project, task.mark)])
        self.caller.services.outbox.post(tx, Address(self.person.id), content, sources=sources)
        return result


async def find_assignee(caller: Caller, typed: str) -> Person | None:
    if typed.lower() in ("", NONE, "nobody", "unassigned"):
        return None
    asker = caller.access.person
    if typed.lower() in ("me", "myself", "@me"):
        return asker
    return await one_person(caller.access.directory, typed, await visible_people(caller))


async def assignment(caller: Caller, typed: str, project: SharedProject) -> Assignment:
    person = await find_assignee(caller, typed)
    if person is None:
        return Assignment(caller)
    theirs = await caller.services.people.access(person.id, policy=caller.access.policy)
    return Assignment(caller, person, await theirs.may_read([project_source(project.name)]))
