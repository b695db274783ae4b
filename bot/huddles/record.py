"""The one door to what was said in a huddle: Slack's transcript, else the live feed, else one in its thread."""

from contextlib import suppress
from dataclasses import dataclass, replace

from bot import reading
from bot.access.speakers import transcript_in
from bot.errors import Problem
from bot.huddles.slack_transcript import NoTranscript, slack_transcript
from bot.huddles.talk import by_name
from bot.reading.transcripts import Said, could_be_transcript, parse_transcript, read_meeting
from bot.reading.transcripts.compact import compacted
from bot.runs.conversations import thread_conversation
from bot.slack.api import SlackApi
from bot.slack.directory import Directory
from bot.slack.files import described, download, file_info
from bot.slack.identity import Person
from bot.slack.rooms import Room
from bot.slack.threads import Message, read_thread
from policy.facts import Mark
from policy.sources import Source, Sources
from storage.content import SlackFile
from storage.database import Database
from storage.huddles import LiveLine, TranscriptKind

FILES_TRIED = 10
STILL_ON = "It is still going on, and Slack makes its transcript only afterwards."


@dataclass(frozen=True)
class Remark:
    at: float
    """Seconds from the start, or since midnight in Zoom's saved captions."""
    name: str
    """As the transcript writes it, or as Slack does if the speaker is proven."""
    text: str
    person: Person | None
    """Unless they are proven, this is only the one participant whom the name fits."""
    is_proven: bool

    @property
    def is_outside(self) -> bool:
        return not (self.is_proven and self.person and self.person.is_member)


@dataclass(frozen=True)
class Record:
    """All of a huddle's talk, in spoken order. Whoever shows it must first check that the reader may see `said_in`."""

    kind: TranscriptKind
    said_in: Source
    remarks: list[Remark]

    def sources_for(self, reader: str) -> Sources:
        """The channel is the audience of it all. The reader's own proven lines have no mark."""
        if self.kind is TranscriptKind.PASTED:
            return frozenset([transcript_in(self.said_in)])
        where = f"a huddle in {self.said_in.label}"
        theirs = [each for each in self.remarks if not (each.is_proven and each.person and each.person.id == reader)]
        marked = {
            False: replace(self.said_in, label=where, mark=Mark.COLLEAGUE),
            True: replace(self.said_in, label=f"a guest's or an unknown speaker's words in {where}", mark=Mark.OUTSIDE),
        }
        return frozenset([self.said_in, *(marked[each.is_outside] for each in theirs)])

    def as_text(self) -> str:
        return compacted(Said(self._label(each), each.text, each.at) for each in self.remarks)

    def _label(self, remark: Remark) -> str:
        if self.kind is TranscriptKind.PASTED or not remark.is_outside:
            return remark.name
        return f"({'guest or outsider' if remark.is_proven else 'name not proven'}) {remark.name}".strip()


async def record_of(db: Database, api: SlackApi, directory: Directory, channel: str, thread: str, room: Room) -> Record:
    """Raises `NoTranscript`, with the cause on Slack's side, if no source has any lines."""
    said_in = Source("channel", channel, await directory.label_of(channel))
    present = await directory.people_by_id(room.participants, thorough=True)

    def proven(user: str, text: str, at: float) -> Remark:
        person = present.get(user)
        return Remark(at, person.name if person else "", text, person, is_proven=True)

    def named(lines: list[Said]) -> list[Remark]:
        people = by_name((line.speaker for line in lines), present.values())
        return [Remark(line.at, line.speaker, line.text, people.get(line.speaker), is_proven=False) for line in lines]

    absence = NoTranscript(STILL_ON if room.ended is None else "Slack's transcript is empty.", settled=False)
    try:
        if room.ended is not None and (lines := await slack_transcript(api, channel, room, announced=False)):
            return Record(TranscriptKind.SLACK, said_in, [proven(each.speaker, each.text, each.at) for each in lines])
    except NoTranscript as cause:
        absence = cause

    is_here = (LiveLine.huddle == thread_conversation(channel, thread), LiveLine.text != "")
    live = await db.read(lambda tx: tx.all(LiveLine, *is_here, order_by=[LiveLine.at, LiveLine.received_at]))
    if live := [each for each in live if each.user is None or each.user in room.participants]:
        guesses = iter(named([Said(each.name, each.text, each.at) for each in live if not each.user]))
        remarks = [proven(each.user, each.text, each.at) if each.user else next(guesses) for each in live]
        return Record(TranscriptKind.LIVE, said_in, remarks)

    posted = [each for each in await read_thread(api, channel, thread) or () if each.by_person]
    if sent := await _uploaded(api, posted) or await _pasted(directory, posted):
        return Record(TranscriptKind.PASTED, said_in, named(sent))
    raise absence


async def _uploaded(api: SlackApi, messages: list[Message]) -> list[Said]:
    """The newest file that is a transcript. A forwarded one may not be the channel's to read."""
    files = [await described(api, file) for each in reversed(messages) for file in each.files if not file.is_borrowed]
    for file in [each for each in files if could_be_transcript(each.name, each.filetype)][:FILES_TRIED]:
        if lines := await _lines_in(api, file):
            return lines
    return []


async def _lines_in(api: SlackApi, file: SlackFile) -> list[Said]:
    try:
        data = await download(api, await file_info(api, file.id), reading.FILE_BYTES)
        meeting = await read_meeting(await reading.convert(data, name=file.name, media_type=file.media_type))
    except (Problem, reading.Unreadable):
        return []
    return meeting.as_written if meeting else []


async def _pasted(directory: Directory, messages: list[Message]) -> list[Said]:
    """A long transcript takes several messages, and two people may paste the same lines."""
    lines: list[Said] = []
    for message in messages:
        with suppress(Problem):
            if pasted := parse_transcript(await directory.as_typed(message.text)):
                known = set(lines)
                lines += (line for line in pasted.as_written if line not in known)
    return sorted(lines, key=lambda line: line.at)
