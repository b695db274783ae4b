"""A call of an app's tool in words. They come from the tool's name, since its description could say anything."""

from bot.slack.blocks import revealed
from bot.tools.tool import MASK
from bot.wording import quotation, words_of
from storage.base import Json

# The fields that best say what a call is about, best first, by the last word of their names.
MAIN_FIELDS = ("title", "subject", "path", "name", "id", "number", "key", "url", "query")


def sentence(tool: str, app: str, account: str, given: Json) -> str:
    """`given` has its secrets masked."""
    words = words_of(tool) or ["run"]
    words = words[1:] if words[0] == app and words[1:] else words
    return " ".join([" ".join(words).capitalize(), *_main_argument(given), f"in {app}, with {account}"])


def _main_argument(given: Json) -> list[str]:
    for wanted in MAIN_FIELDS:
        found = [value for name, value in given.items() if words_of(name)[-1:] == [wanted]]
        # Of two ids or two paths, naming one could mislead.
        if len(found) == 1 and type(found[0]) in (str, int) and found[0] not in ("", MASK):
            return [revealed(quotation(str(found[0])))]
    return []
