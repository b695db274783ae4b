"""How each kind of part is shown: as plain text to a model or a program, and as blocks in Slack."""

from collections.abc import Iterable, Mapping

from bot.slack import blocks, charts, markdown, monospace
from bot.slack.blocks import Block
from bot.slack.identity import Person
from bot.slack.markup import with_names
from storage.base import well_formed
from storage.content import Chart, Excerpt, Fleeting, Part, Picture, Text, Upload
from storage.runs import Call

NOT_KEPT = "(What this found is not kept. If it is needed, make the call again.)"


def as_text(parts: Iterable[Part]) -> str:
    def shown(part: Part) -> str:
        match part:
            case Text():
                return part.text
            case Fleeting():
                return part.text or NOT_KEPT
            case Picture() | Excerpt():
                return ""
            case Upload():
                return f"(The file {part.name} goes with the answer.)"
            case Chart():
                values = monospace.values(part.labels, {each.name: each.values for each in part.series})
                return f"```\n{part.title} ({part.form} chart)\n{values}\n```"

    return well_formed("\n".join(filter(None, map(shown, parts))))


def as_blocks(parts: Iterable[Part], people: Mapping[str, Person], *, is_markdown: bool) -> list[Block]:
    def shown(part: Part) -> list[Block]:
        match part:
            case Text() if is_markdown:
                return markdown.render(with_names(part.text, people), draws_tables=True)
            case Text():
                return blocks.paragraph(part.text)
            case Chart():
                return charts.as_blocks(part)
            case Fleeting() | Picture() | Excerpt() | Upload():
                return []

    return [block for part in parts for block in shown(part)]


def handed_back(calls: Iterable[Call]) -> list[Part]:
    """The parts that these calls made for the person, which go with the answer. The rest are only for the model."""
    return [part for call in calls for part in call.parts if isinstance(part, Upload | Chart)]
