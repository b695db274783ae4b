"""The files that go with an answer: those that its calls hand back, and the answer itself if it is very long."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import sqlalchemy as sa

from bot import parts
from bot.slack import blocks
from bot.slack.blocks import Block
from bot.slack.identity import Person
from bot.slack.markup import with_names
from bot.slack.uploads import beginning_of, file_name
from bot.tools.workspace.documents import docs_read
from storage.attachments import Attachment, free_name
from storage.content import Excerpt, Text, Upload
from storage.runs import Call, Run
from storage.transaction import Transaction

IN_MESSAGES_CHARACTERS = 50_000
"""That is five messages. A longer answer is a file, and only its beginning is in the message."""
BEGINNING_CHARACTERS = 2000


@dataclass(frozen=True)
class Contents:
    """An answer as Slack shows it, wherever it is posted."""

    run: Run
    text: str
    calls: list[Call]
    people: Mapping[str, Person]
    is_markdown: bool
    earlier: tuple["Contents", ...] = ()
    """Earlier answers to the same request, whose files and charts go along."""

    @classmethod
    def of_ended(cls, run: Run, calls: list[Call], people: Mapping[str, Person]) -> "Contents":
        return cls(run, run.answer or "", calls, people, is_markdown=not run.is_command)

    @property
    def body(self) -> list[Block]:
        long = self._long_result or self._long_text
        text = beginning_of(self.text, BEGINNING_CHARACTERS) if long else self.text
        made = parts.handed_back(self._all_calls)
        shown = parts.as_blocks([Text(text), *made], self.people, is_markdown=self.is_markdown)
        return [*shown, blocks.small_print(f"This is the beginning. All of it is in “{long}”.")] if long else shown

    @property
    def file_names(self) -> list[str]:
        names = [self._long_result or self._long_text, *(file.name for file in sent_by(self._all_calls))]
        return [file_name(name) for name in names if name]

    @property
    def calls_as_shown(self) -> list[Call]:
        """The calls without the note that a result was cut, if its file has the rest."""
        return [self._uncut(call) for call in self.calls] if self._long_result else self.calls

    def files(self, tx: Transaction) -> list[Upload]:
        sent = (file for each in (*self.earlier, self) for file in newest_files(tx, each.run, each.calls))
        run, files = self.run, list({file.name: file for file in sent}.values())
        if name := self._long_result:
            return [*newest_files(tx, run, [], Upload("", name, run.sources)), *files]
        if not (name := self._long_text):
            return files
        # It has its run's id, so that Share finds it again.
        if not tx.count(Attachment, Attachment.id == run.id):
            text = with_names(self.text, self.people) if self.is_markdown else self.text
            kept_as = free_name(tx, run, name)
            tx.insert(
                Attachment(id=run.id, run=run.id, name=kept_as, label=f"“{name}”", text=text, sources=run.sources)
            )
        return [Upload(run.id, name, run.sources), *files]

    @property
    def _all_calls(self) -> list[Call]:
        return [call for each in (*self.earlier, self) for call in each.calls]

    @property
    def _long_text(self) -> str | None:
        """The name of the file that holds the answer, if it needs one."""
        if len(self.text) <= IN_MESSAGES_CHARACTERS:
            return None
        is_document = self.run.is_command and [call.tool for call in self.calls] == [docs_read.name]
        return file_name(f"{self.calls[0].input.get('title', 'document') if is_document else 'answer'}.md")

    @property
    def _long_result(self) -> str | None:
        """The name of the attachment that keeps a typed command's whole result, if it was too long to show."""
        if not self.run.is_command or len(self.calls) != 1:
            return None
        (call,) = self.calls
        cut = (part for part in call.parts if isinstance(part, Excerpt) and part.end < part.size)
        return next((part.name for part in cut if part.name.startswith(f"{call.file_stem}.")), None)

    def _uncut(self, call: Call) -> Call:
        return replace(call, parts=tuple(part for part in call.parts if not isinstance(part, Excerpt)))


def sent_by(calls: list[Call]) -> list[Upload]:
    """A name that is sent twice is one file."""
    return list({part.name: part for part in parts.handed_back(calls) if isinstance(part, Upload)}.values())


def newest_files(tx: Transaction, run: Run, calls: list[Call], *more: Upload) -> list[Upload]:
    """If the run made a file again after sending it, the person gets the later one."""
    files = []
    for file in [*sent_by(calls), *more]:
        is_remade = (Attachment.run == run.id, Attachment.name == file.name, Attachment.slack_file.is_(None))
        made = tx.connection.scalars(sa.select(Attachment.id).where(*is_remade))
        files.append(replace(file, attachment=max([file.attachment, *made]), name=file_name(file.name)))
    return files


def files_as_text(tx: Transaction, run: Run, calls: list[Call], room: int) -> list[str]:
    """A program's answer is one text, so it holds as much of each file's text as there is room for."""
    files, pieces = newest_files(tx, run, calls), []
    for file in files:
        whole = tx.one(Attachment, file.attachment).text
        shown = beginning_of(whole, room // len(files))
        cut = "" if shown == whole else f", cut to {len(shown):,} of {len(whole):,} characters. Ask in Slack for it all"
        pieces.append(f"\nThe file {file.name}, as text{cut}:\n{shown}")
    return pieces
