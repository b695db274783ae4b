"""All that the sandbox remembers, in one value that its other parts share."""

from sandbox.changes import Changes
from sandbox.installation import Installation
from sandbox.settings import Settings
from sandbox.wire import Json
from sandbox.workspace.directory import Directory
from sandbox.workspace.files import Files
from sandbox.workspace.history import History
from sandbox.workspace.huddle import Huddle
from sandbox.workspace.modals import Modals


class Workspace:
    def __init__(self, manifest: Json, settings: Settings) -> None:
        self.settings = settings
        self.changes = Changes()
        self.app = Installation(manifest)
        self.directory = Directory(self.app.name)
        self.history = History(self.directory, self.changes)
        self.files = Files(self.app)
        self.huddles: dict[str, Huddle] = {}  # By the ts of the root message.
        self.modals = Modals(self.directory, settings, self.changes)
        self.violations: list[str] = []

    def record_violation(self, where: str, problem: Exception) -> None:
        self.violations.append(f"{where}: {problem}")
        self.changes.announce()
