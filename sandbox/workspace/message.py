"""A message, and what a person would make of it."""

from copy import deepcopy
from dataclasses import dataclass, field, replace

from sandbox.content.tree import Node
from sandbox.wire import Json
from sandbox.workspace.channel import Channel
from sandbox.workspace.entries import Entries
from sandbox.workspace.file import File
from sandbox.workspace.people import Person
from sandbox.workspace.shown import Shown

SESSION_STATUSES = ("active", "processing", "suspended", "closed")


@dataclass
class AgentSession:
    """The title that an app declared as an agent gives to a thread, and every status that it has set, in order."""

    title: str | None = None
    statuses: list[str] = field(default_factory=list)

    @property
    def status(self) -> str:
        return self.statuses[-1]


@dataclass(eq=False, repr=False)
class Message(Shown):
    """Edits change it in place. `pings` and `unfurled` cover every version, as neither can be taken back."""

    channel: Channel
    ts: str
    user: str
    thread_ts: str | None = None
    visible_to: str | None = None
    text: str = ""
    blocks: list[Json] = field(default_factory=list)
    content: Node = field(default_factory=lambda: Node("blocks"))
    files: list[File | Json] = field(default_factory=list)
    extra_fields: Json = field(default_factory=dict)
    reactions: dict[str, list[str]] = field(default_factory=dict)  # Who gave each emoji, by id.
    pings: set[str] = field(default_factory=set)
    unfurled: list[str] = field(default_factory=list)
    edits: int = 0
    edited_ts: str | None = None
    deleted: bool = False
    session: AgentSession | None = None
    entries: dict[Person, Entries] = field(default_factory=dict)

    def entries_of(self, person: Person) -> Entries:
        return self.entries.setdefault(person, Entries())

    def attach(self, file: File | Json) -> None:
        self.files.append(file)
        if isinstance(file, File):
            file.shared_in.add(self.channel)

    def add_reaction(self, person: Person, emoji: str) -> bool:
        """False if that person has already given it."""
        givers = self.reactions.setdefault(emoji, [])
        if person.id in givers:
            return False
        givers.append(person.id)
        return True

    def remove_reaction(self, person: Person, emoji: str) -> bool:
        """False if that person has not given it."""
        if person.id not in self.reactions.get(emoji, ()):
            return False
        self.reactions[emoji].remove(person.id)
        if not self.reactions[emoji]:
            del self.reactions[emoji]
        return True

    def snapshot(self) -> "Message":
        """The message as a screen that has not been refreshed would still show it."""
        return replace(
            self,
            blocks=deepcopy(self.blocks),
            entries={person: deepcopy(entries) for person, entries in self.entries.items()},
            reactions=deepcopy(self.reactions),
            pings=set(self.pings),
            unfurled=list(self.unfurled),
        )

    def to_wire(self) -> Json:
        fields: Json = {"type": "message", "user": self.user, "ts": self.ts, "text": self.text}
        if self.blocks:
            fields["blocks"] = self.blocks
        if self.files:
            fields["subtype"] = "file_share"
            fields["files"] = [file.to_wire() if isinstance(file, File) else file for file in self.files]
        if self.thread_ts:
            fields["thread_ts"] = self.thread_ts
        if self.edited_ts:
            fields["edited"] = {"user": self.user, "ts": self.edited_ts}
        if self.reactions:
            fields["reactions"] = [
                {"name": emoji, "users": list(givers), "count": len(givers)} for emoji, givers in self.reactions.items()
            ]
        return fields | self.extra_fields

    def __repr__(self) -> str:
        notes = [
            f"#{self.channel.name}",
            "in a thread" if self.thread_ts else "",
            f"only for {self.visible_to}" if self.visible_to else "",
            repr(self.plain),
            *(f"[{label}]" for label in self.buttons),
        ]
        return f"<Message {' '.join(filter(None, notes))}>"
