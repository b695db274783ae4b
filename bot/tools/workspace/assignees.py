"""Finds a task's assignee, and tells them what happens to the task if they may read it."""

import time
from dataclasses import dataclass, replace

from bot.access.policies import SharedProject
from bot.errors import NoAccess
from bot.slack import blocks
from bot.slack.blocks import Span
from bot.slack.identity import Person
from bot.slack.names import one_person
from bot.slack.outbox import Address
from bot.tools.dates import written
from bot.tools.slack.people import visible_people
from bot.tools.tool import Caller, Result
from bot.tools.workspace.projects import project_source
from storage.notices import Notice
from storage.tasks import Task
from storage.transaction import Transaction

NONE = "none"
# An edited message notifies nobody, so news is added only to a recent one.
FOLD_SECONDS = 10 * 60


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
        self._send(
            tx, self.person, task, [f"{asker.name} assigned you ", blocks.bold(task.name), f": {task.title}{due}"]
        )
        return result

    def tell(self, tx: Transaction, task: Task, verb: str, ending: str = "") -> None:
        """Tell the assignee what the asker has done to their task."""
        asker = self.caller.access.person
        if self.person and self.person.id != asker.id and self.can_read:
            line: list[Span] = [f"{asker.name} {verb} your task ", blocks.bold(task.name), f" “{task.title}”{ending}."]
            self._send(tx, self.person, task, line)

    def _send(self, tx: Transaction, person: Person, task: Task, line: list[Span]) -> None:
        """One request's news for one person is one message, which grows for as long as it has room."""
        outbox, run = self.caller.services.outbox, self.caller.run
        sources, tag = frozenset([project_source(task.project, task.mark)]), f"tasks.{run and run.id}"

        def tagged(*spans: Span) -> list[blocks.Block]:
            first, *rest = blocks.paragraph(*spans)
            return [first | {"block_id": tag}, *rest]

        recent = (Notice.lane == person.id, Notice.created_at > time.time() - FOLD_SECONDS)
        notices = tx.all(Notice, *recent, order_by=[Notice.id.desc()], limit=10)
        if last := next((each for each in notices if each.blocks and each.blocks[0].get("block_id") == tag), None):
            so_far = (span for block in last.blocks for part in block["elements"] for span in part["elements"])
            longer = tagged(*so_far, "\n", *line)
            if len(blocks.batches(longer)) == 1:
                return outbox.revise(tx, last.id, longer, sources)
        return outbox.post(tx, Address(person.id), tagged(*line), sources=sources)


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


async def present_assignment(caller: Caller, task: Task) -> Assignment:
    """Whom a change to this task concerns. Someone who has left is told nothing."""
    if task.assignee is None:
        return Assignment(caller)
    try:
        theirs = await caller.services.people.access(task.assignee, policy=caller.access.policy)
    except NoAccess:
        return Assignment(caller)
    return Assignment(caller, theirs.person, await theirs.may_read([project_source(task.project)]))
