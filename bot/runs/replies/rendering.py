"""An answer's text as blocks."""

from bot.slack import blocks, markdown
from bot.slack.blocks import Block
from bot.slack.directory import Directory
from bot.slack.markup import with_names

# Above the largest document, so that one can be read whole.
ANSWER_CHARACTERS = 110_000


def rendered(text: str, directory: Directory, *, is_markdown: bool) -> list[Block]:
    return markdown.render(with_names(text, directory.staff.known)) if is_markdown else blocks.paragraph(text)
