"""All that the sandbox remembers, in one value that its other parts share."""

from sandbox.changes import ChangeSignal
from sandbox.installation import Installation
from sandbox.settings import Settings
from sandbox.wire import Json
from sandbox.workspace.choices import Choices
from sandbox.workspace.directory import Directory
from sandbox.workspace.files import Files
from sandbox.workspace.history import History
from sandbox.workspace.homes import Homes
from sandbox.workspace.huddle import Huddle
from sandbox.workspace.modals import Modals
from sandbox.workspace.people import Person


class Workspace:
    def __init__(self, manifest: Json, settings: Settings) -> None:
        self.settings = settings
        self.changes = ChangeSignal()
        self.app = Installation(manifest)
        self.directory = Directory(self.app.name)
        self.history = History(self.directory, self.changes)
        self.files = Files(self.app)
        self.huddles: dict[str, Huddle] = {}  # By the ts of the root message.
        self.modals = Modals(self.directory, settings, self.changes)
        self.homes = Homes(self.directory, self.changes)
        self.choices = Choices(self.directory)
        # Each lets the app search for the person whose message it came with.
        self.action_tokens: dict[str, Person] = {}
        self.violations: list[str] = []

    def check_access(self, person: Person) -> None:
        if self.app.is_agent and person.guest:
            raise LookupError(f"Guests cannot use {self.app.name}, as it is declared as an agent.")

    def record_violation(self, where: str, problem: Exception) -> None:
        self.violations.append(f"{where}: {problem}")
        self.changes.announce()
