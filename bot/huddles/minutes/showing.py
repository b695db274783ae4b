"""The minutes as they stand in the huddle's thread. All of it is plain text, so it notifies nobody."""

from collections import Counter
from collections.abc import Mapping, Sequence

from bot.huddles.minutes.summarising import MOST_OF_A_KIND, Entry, Said, Summary, Topic
from bot.slack import blocks, markdown
from bot.slack.blocks import Block, Span
from bot.slack.outbox import Outbox
from bot.tools.dates import written
from bot.wording import clip, counted, one_line, some
from storage.minutes import ActionItem, Minutes
from storage.notices import Notice
from storage.transaction import Transaction

HEADINGS = {Topic.DECISIONS: "Decisions", Topic.OPEN_QUESTIONS: "Open questions", Topic.ACTION_ITEMS: "Action items"}
QUOTE_CHARACTERS = 100
UNCHECKED = "The model wrote this freely, so I haven't checked its names and times, or sent anyone an action item."
NO_MODEL = "No model is set up, so I can't pick out decisions, open questions or action items."

Fates = Mapping[Entry, ActionItem | str]
"""For each action item, its offer, or else the reason why it was sent to nobody."""


def shown(summary: Summary, fates: Fates, lines: Sequence[Said]) -> list[Block]:
    content: list[Block] = []
    for topic in Topic if summary.entries else ():
        entries, heading = summary.about(topic), blocks.bold(HEADINGS[topic])
        if topic is Topic.ACTION_ITEMS and entries:
            content += [*blocks.paragraph(heading), *(_action_item(each, fates[each]) for each in entries)]
        else:
            bullets = [span for each in entries for span in ("\n", *_bullet(each))]
            content += blocks.paragraph(heading, *bullets or ["\nNone."])
    for text in summary.prose:
        content += markdown.render(text)
    if not content and not summary.uncited:
        content = blocks.paragraph("I found no decisions, open questions or action items.")
    return [*content, *map(blocks.small_print, _caveats(summary, lines))]


def without_model(lines: Sequence[Said]) -> list[Block]:
    """What code alone can tell of a meeting."""
    spoke = Counter(_speaker(line) for line in lines)
    speakers = some(f"{name} ({counted(count, 'line')})" for name, count in spoke.most_common())
    return [*blocks.paragraph(blocks.bold("Who spoke"), f"\n{speakers}"), blocks.small_print(NO_MODEL)]


def who_and_when(said: Said) -> str:
    return f"{_speaker(said)} at {said.time}" if said.time else _speaker(said)


def show_status(tx: Transaction, outbox: Outbox, item: ActionItem, status: str) -> None:
    for notice in tx.all(Notice, Notice.run == tx.one(Minutes, item.minutes).run):
        for block in notice.blocks:
            if block.get("block_id") == item.id:
                block["elements"][0]["elements"][-1] = _status(status)
                outbox.revise(tx, notice.id, notice.blocks)


def _speaker(said: Said) -> str:
    return f"{said.name} (outside content)" if said.is_outside else said.name


def _bullet(entry: Entry) -> list[Span]:
    """The cited line's own words are shown, so that a reader can see whether it bears the entry out."""
    words = clip(one_line(entry.said.text), QUOTE_CHARACTERS)
    due = f", by {written(entry.due)}" if entry.due else ""
    return [f"• {entry.text}{due}", blocks.styled(f"\n    {who_and_when(entry.said)}: “{words}”", "italic")]


def _action_item(entry: Entry, fate: ActionItem | str) -> Block:
    """Its parts are all short, so it is one block, whose last span is its status."""
    if isinstance(fate, str):
        return blocks.paragraph(*_bullet(entry), _status(fate))[0]
    waiting = _status(f"Waiting for {fate.owner_name} to accept it.")
    return blocks.paragraph(*_bullet(entry), waiting)[0] | {"block_id": fate.id}


def _status(status: str) -> Block:
    return blocks.styled(f"\n    {status}")


def _caveats(summary: Summary, lines: Sequence[Said]) -> list[str]:
    last = lines[summary.lines_read - 1].time
    read = f"the first {summary.lines_read:,} of {counted(len(lines), 'line')}{f', up to {last}' if last else ''}"
    applies = {
        f"These notes are not whole: they cover {read}. {summary.stopped_by}": summary.stopped_by,
        UNCHECKED: summary.prose,
        f"I left out {counted(summary.uncited, 'point')} that the model couldn't trace to a line.": summary.uncited,
        f"I list at most {MOST_OF_A_KIND} of a kind, and left out {summary.surplus:,} more.": summary.surplus,
    }
    return [caveat for caveat, is_so in applies.items() if is_so]
