"""What the earlier calls of a model turn mean for a later one, so that the turn needs only one card."""

from dataclasses import dataclass, replace

from bot.access.access import Access, project_name
from bot.access.policies import SharedProject
from bot.errors import Problem
from bot.tools.tool import Plan
from policy.sources import Sources
from storage.approvals import Card
from storage.content import sources_of
from storage.runs import Call, CallState
from storage.transaction import Transaction

CREATES_A_PROJECT = "projects_create"


@dataclass(frozen=True)
class Ahead:
    new_projects: dict[str, Call]
    """The calls that create a project, by its name."""
    unseen: Sources
    """The sources that came only with the results of approved changes. The later call's input was fixed before."""

    @classmethod
    def of(cls, call: Call, tx: Transaction) -> "Ahead":
        bears = (Call.tool == CREATES_A_PROJECT) | (Call.is_change & (Call.state == CallState.DONE))
        calls = tx.all(Call, Call.run == call.run, Call.turn == call.turn, Call.id < call.id, bears, order_by=[Call.id])
        creating = {project_name(str(each.input.get("name"))): each for each in calls if each.tool == CREATES_A_PROJECT}
        if not (approved := [each for each in calls if each.approval]):
            return cls(creating, frozenset())
        brought = sources_of(part for each in approved for part in each.parts)
        return cls(creating, brought - tx.one(Card, approved[0].approval or "").sources)

    def foreseen(self, access: Access) -> Access | None:
        """The person's access once the projects that wait have been made, if any do. Nothing may run on it."""
        coming = {
            name: SharedProject(name, access.person.id, {})
            for name, call in self.new_projects.items()
            if (call.is_open or call.needs_dm) and name not in access.policy.projects
        }
        return (
            replace(access, policy=replace(access.policy, projects=access.policy.projects | coming)) if coming else None
        )

    def require_own(self, access: Access, plan: Plan) -> None:
        """Raises `Problem` if a project that the card showed as new is someone else's, who took the name first."""
        for name in {each.value.partition("/")[0] for each in plan.targets if each.kind in ("project", "doc")}:
            project = access.policy.projects.get(name)
            if name in self.new_projects and project and project.owner != access.person.id:
                raise Problem(f"Not run, since it was meant for a new project, and the name {name} is taken.")
