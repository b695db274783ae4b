"""What a conversation keeps whole, beside the model's context. It expires with the text of the run that brought it."""

from itertools import chain, count
from pathlib import PurePosixPath

import sqlalchemy as sa
from sqlalchemy.orm import Mapped, mapped_column

from policy.sources import Sources
from storage.base import Base, TypedJson, new_id
from storage.content import Picture
from storage.runs import Run
from storage.transaction import Transaction


class Attachment(Base):
    """An uploaded file, a result that is too long for the context, or a file that a tool made."""

    __tablename__ = "attachments"
    id: Mapped[str] = mapped_column(primary_key=True, default_factory=new_id)
    run: Mapped[str] = mapped_column(sa.ForeignKey(Run.id, ondelete="CASCADE"), index=True)
    name: Mapped[str]
    """Tools know it by this. If a tool makes a file of the same name again, the name means the newest."""
    label: Mapped[str]
    """What people are told that it is."""
    shape: Mapped[str] = mapped_column(default="text")
    caveat: Mapped[str] = mapped_column(default="")
    """What reading it left out. Like `shape`, this quotes nothing of it."""
    sources: Mapped[Sources]
    slack_file: Mapped[str | None] = mapped_column(default=None)
    version: Mapped[str] = mapped_column(default="")
    """It changes when the Slack file is edited."""
    blob: Mapped[str | None] = mapped_column(default=None)
    """The bytes of a file that a tool made, unless they are just its text."""
    pictures: Mapped[tuple[Picture, ...]] = mapped_column(TypedJson(tuple[Picture, ...]), default=())
    text: Mapped[str]


class Blob(Base):
    """The bytes of a picture or a file. They are kept apart, since most reads do not need them."""

    __tablename__ = "blobs"
    id: Mapped[str] = mapped_column(primary_key=True, default_factory=new_id)
    run: Mapped[str] = mapped_column(sa.ForeignKey(Run.id, ondelete="CASCADE"), index=True)
    media_type: Mapped[str]
    data: Mapped[bytes] = mapped_column(repr=False)


def within_reach_of(run: Run) -> sa.ColumnElement[bool]:
    """The attachments of this person's runs in the conversation, and of the runs that those continue."""
    theirs = (Run.conversation == run.conversation, Run.principal == run.principal)
    in_reach = Attachment.run.in_(sa.union(sa.select(Run.id).where(*theirs), sa.select(Run.parent).where(*theirs)))
    return in_reach | Attachment.run.in_(run.lineage)


def names_for(tx: Transaction, run: Run) -> list[str]:
    query = sa.select(Attachment.name).where(within_reach_of(run)).order_by(Attachment.id)
    return list(tx.connection.scalars(query))


def attachment_named(tx: Transaction, run: Run, name: str) -> Attachment | None:
    """A request under another conversation's answer is shown that answer's results, and can read on in them."""
    reach = within_reach_of(run)
    if name in run.context:
        theirs = sa.select(Run.id).where(Run.principal == run.principal, ~Run.expired)
        reach |= Attachment.slack_file.is_(None) & Attachment.run.in_(theirs)
    return tx.first(Attachment, reach, Attachment.name == name, order_by=[Attachment.id.desc()])


def attachment_from(tx: Transaction, run: Run, slack_file: str) -> Attachment | None:
    return tx.first(Attachment, within_reach_of(run), Attachment.slack_file == slack_file)


def free_name(tx: Transaction, run: Run, wanted: str) -> str:
    return name_outside(set(names_for(tx, run)), wanted)


def name_outside(taken: set[str], wanted: str) -> str:
    """A name that is taken gets a number, as `notes-2.txt`."""
    path = PurePosixPath(wanted)
    numbered = (f"{path.stem}-{number}{path.suffix}" for number in count(2))
    return next(name for name in chain([wanted], numbered) if name not in taken)
